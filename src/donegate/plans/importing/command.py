"""One import, from the document to the new file. Nothing is run, and no file is replaced."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from donegate.criteria.working_tree import WorkingTree
from donegate.errors import UserError
from donegate.plans.importing.checks import entries_of
from donegate.plans.importing.reply import Reading
from donegate.plans.importing.source import Source, Uncovered
from donegate.plans.importing.task_text import task_file_text
from donegate.plans.planner import Planner
from donegate.prompts import render
from donegate.system import disk
from donegate.system.text import one_line, read_file

MAX_BYTES = 2**17  # The reply quotes the document, and has to fit into one answer of a model.
_ADVICE = "Nothing was written. Try again, or import the document in parts."


class Imported(NamedTuple):
    file: Path | None  # None: the document asks for no work.
    uncovered: list[Uncovered]
    concerns: list[str]


def import_document(document: Path, say: Callable[[str], None]) -> Imported:
    """The task file is made in the current folder, and named after the document."""
    source = Source(read_file(document, limit=MAX_BYTES).text)
    if source.is_empty:
        raise UserError(f"{document} is empty. Write the plan in it, or name another file.")
    file = Path(f"{document.stem}-tasks.md")
    if os.path.lexists(file):
        raise UserError(f"{file} is there already, and is never overwritten. Move or delete it, then import again.")
    if not os.access(".", os.W_OK):
        raise UserError(f"{file} cannot be written here. Import from a folder that you may write to.")

    def written(reading: Reading) -> tuple[str, list[Uncovered]]:
        entries = entries_of(reading, source)
        uncovered = source.uncovered((passage for entry in entries for passage in entry.passages), reading.left_out)
        if not entries:
            return "", uncovered
        return task_file_text(entries, uncovered, document.name, file.absolute()), uncovered

    planner = Planner.of(WorkingTree(Path.cwd()), "import", say, _ADVICE)
    prompt = render("import", document=one_line(document.name), numbered=source.numbered())
    text, uncovered = planner.ask_for(Reading, prompt, written)
    concerns = [concern.text for concern in planner.concerns]
    if not text:
        return Imported(None, uncovered, concerns)
    disk.create(file, text.encode())
    return Imported(file, uncovered, concerns)
