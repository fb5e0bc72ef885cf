"""`donegate report`: the end report, at any time."""

import click

from donegate.cli.output import json_option, print_json, print_text
from donegate.project import Project


@click.command("report")
@click.argument("file", required=False)
@json_option
def command(file: str | None, as_json: bool) -> int:
    """Show what became of each task of FILE (default: the file of the last run), and what needs you."""
    report = Project.find(file or Project.last_file()).report()
    if as_json:
        print_json(report)
    else:
        print_text(report.text())
    return 0
