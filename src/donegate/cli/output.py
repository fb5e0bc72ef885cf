"""Results go to stdout and all else to stderr. Neither ever carries a control character from someone's text."""

import json

import click
import msgspec

from donegate.text import plain

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def print_json(document: object) -> None:
    click.echo(json.dumps(msgspec.to_builtins(document), indent=2))


def print_text(text: str) -> None:
    click.echo(plain(text))


def say(text: str) -> None:
    click.echo(plain(text), err=True)
