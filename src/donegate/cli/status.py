"""`donegate status`: the board."""

from pathlib import Path

import click

from donegate.board.read import read_board
from donegate.board.terminal import board_lines
from donegate.cli.output import json_option, print_json


@click.command("status")
@click.argument("file", required=False, type=click.Path(path_type=Path, readable=False))
@json_option
def command(file: Path | None, as_json: bool) -> int:
    """Show the children under `## Swarm` in FILE, or else this repository's queues, and what needs you."""
    board = read_board(file)
    if as_json:
        print_json(board)
    else:
        click.echo("\n".join(board_lines(board)))
    return 0
