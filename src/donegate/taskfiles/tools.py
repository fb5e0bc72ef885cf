"""Calling the program that owns a list of tasks."""

from collections.abc import Sequence
from pathlib import Path

from donegate import process
from donegate.errors import UserError
from donegate.text import one_line

_SECONDS = 120


def run_tool(argv: Sequence[str], folder: Path, otherwise: str) -> str:
    """Its stdout. `otherwise` says what a failure means."""
    lines: list[str] = []
    result = process.run(argv, folder, process.user_environment(), _SECONDS, on_line=lines.append, merge_stderr=False)
    if not result.ok:
        said = "it ran out of time" if result.timed_out else one_line(result.output, 400)
        raise UserError(f"{otherwise}, since `{' '.join(argv[:2])}` fails: {said}\nMend that, then run this again.")
    return "\n".join(lines)
