"""The board, for the commands, the page and the MCP server."""

from pathlib import Path

from donegate.board.rows import Board


def read_board(file: Path | None = None, *, everywhere: bool = False) -> Board:
    """Of the swarm whose ledger is `file`, or else of the queues: this repository's, or those of `everywhere`."""
    if file:
        from donegate.board.swarm import swarm_board

        return swarm_board(file)
    return Board()
