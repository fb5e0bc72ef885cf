"""A numbered note on each change, for the people who use the product: what is new, and how to test it."""

import re
import textwrap
import threading
import time
from pathlib import Path

from donegate.core.claims import stated
from donegate.core.state import Progress
from donegate.run.delivery.landed_files import LandedFiles
from donegate.run.delivery.repository import Repository
from donegate.system import disk
from donegate.system.text import one_line, plain

_NUMBERING = threading.Lock()


def write_note(repository: Repository, progress: Progress) -> Path | None:
    """A note that is there already is not written again."""
    configured = repository.config.deliver.notes
    if configured == "":
        return None
    folder = repository.root / Path(configured).expanduser() if configured else repository.state / "notes"
    is_english = repository.rules.note_language.value.casefold() in ("english", "en")
    text = _text(progress, LandedFiles.of(repository.target.git, progress), is_english=is_english)
    slug = "-".join(re.findall(r"[^\W_]+", progress.task.item.title.lower()))[:50].rstrip("-") or "change"
    with _NUMBERING:
        for path in folder.glob(f"[0-9]*-{slug}.md"):
            if path.read_bytes() == text.encode():
                return path
        numbers = (
            int(found[0]) for path in folder.glob("*") if (found := re.match(r"[0-9]{1,4}(?=-(?!\d\d-))", path.name))
        )
        path = folder / f"{max(numbers, default=0) + 1:02}-{slug}.md"
        disk.write(path, text.encode())
    return path


def _text(progress: Progress, files: LandedFiles, *, is_english: bool) -> str:
    builds, title = progress.attempt.builds, one_line(progress.task.item.title)
    day = time.strftime("%Y-%m-%d", time.localtime(progress.outcome.at if progress.outcome else None))
    # The first report on finished work is of the task. Later ones are of a repair.
    ready = [*builds, *(built for built in reversed(builds) if built.status == "ready")]
    note, summary = (files.true_part(_dedented(stated(ready, field))) for field in ("CHANGE-NOTE", "SUMMARY"))
    steps = _dedented(stated(builds, "HOW-TO-TEST"))
    if files.needs_one_left_out(steps):  # With a step missing, the others could not be followed.
        steps = ""
    if note and not is_english:  # Only the builder writes that language.
        parts = [f"*{day}*", note, *(["---", steps] if steps else [])]
    else:
        intents = progress.attempt.checks.intents if progress.attempt.checks else ()
        body = note or summary or "\n".join(f"- {one_line(intent.text, 1000)}" for intent in intents)
        parts = [f"*Update delivered on {day}: {title}*", body, *(["How to test it:", steps] if steps else [])]
    return plain("\n\n".join(part for part in parts if part)) + "\n"


def _dedented(field: str) -> str:
    """A report indents the further lines of a field."""
    first, _, rest = field.partition("\n")
    return f"{first}\n{textwrap.dedent(rest)}".strip()
