"""What `tasks --import` says below the list of the new tasks."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from donegate.plans.importing.command import Imported
from donegate.plans.importing.task_text import uncovered_lines
from donegate.system.text import counted, one_line

_SHOWN_LINES = 40
_WIDTH = 120


def summary(document: Path, imported: Imported) -> Iterator[str]:
    if imported.uncovered:
        yield f"No task covers {counted(len(imported.uncovered), 'line')} of {document}, in whole or in part."
    else:
        yield f"The tasks quote all of {document}."
    lines = uncovered_lines(imported.uncovered)
    shown = lines[:_SHOWN_LINES] if imported.file else lines
    for line in shown:
        indent = len(line) - len(line.lstrip())
        yield " " * indent + one_line(line, _WIDTH)
    if len(shown) < len(lines):
        yield f"The rest is at the end of {imported.file}."
    yield ""
    yield from (f"The planner's concern: {concern}" for concern in imported.concerns)
    if imported.file:
        yield f"Nothing has run. Look {imported.file} over, then: donegate run {shlex.quote(str(imported.file))}"
    else:
        yield "The planner finds no open work in it, so no file was written."
