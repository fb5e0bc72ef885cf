"""`donegate status`: the board."""

import contextlib
import gc
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from donegate.board.read import read_board
from donegate.board.rows import Board
from donegate.board.terminal import screen_of
from donegate.cli.output import PATH, json_option, print_json
from donegate.errors import UserError

file_argument = click.argument("file", required=False, type=PATH)
all_option = click.option("--all", "everywhere", is_flag=True, help="Show the queues of every repository.")
_PAUSE = 1.0  # Seconds between two looks, at the least.


@click.command("status")
@file_argument
@all_option
@click.option("--watch", is_flag=True, help="Follow the board until Ctrl-C.")
@json_option
def command(file: Path | None, everywhere: bool, watch: bool, as_json: bool) -> int:
    """Show the children under `## Swarm` in FILE, or else this repository's queues, and what needs you."""
    if watch and as_json:
        raise UserError("--json prints one document, so it cannot go with --watch. Leave one of them out.")
    if not watch:
        gc.disable()  # With thousands of tasks, a third of the time went on looking for garbage.
    board = read_board(file, everywhere=everywhere)
    if as_json:
        print_json(board)
    elif watch:
        with contextlib.suppress(KeyboardInterrupt):
            frames = _frames(board, lambda: read_board(file, everywhere=everywhere))
            (_redraw if sys.stdout.isatty() else _append)(frames)
    else:
        click.echo("\n".join(screen_of(board).lines))
    return 0


def _frames(first: Board, look: Callable[[], Board]) -> Iterator[Board]:
    board, took = first, 0.0
    while True:
        yield board
        time.sleep(max(_PAUSE, 3 * took))  # A large board must not take a core from the run.
        began = time.monotonic()
        try:
            board = look()
        except UserError as error:  # The file may be half-way through a save.
            board = Board(notes=(str(error),))
        took = time.monotonic() - began


def _append(frames: Iterator[Board]) -> None:
    """That a step has taken another second is no reason to print the board again."""
    shown = None
    for board in frames:
        if board != shown:
            click.echo("\n" * bool(shown) + "\n".join(screen_of(board).lines))
        shown = board


def _redraw(frames: Iterator[Board]) -> None:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.text import Text

    console = Console()
    with Live(console=console, auto_refresh=False, vertical_overflow="crop") as live:
        for board in frames:
            shown = screen_of(board).fitted(console.height - 1)
            live.update(Group(*(Text.from_ansi(s, no_wrap=True, overflow="ellipsis") for s in shown)), refresh=True)
