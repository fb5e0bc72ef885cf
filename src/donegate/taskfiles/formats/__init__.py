"""One module per format. Each has the members of `contents.Format`."""

from donegate.errors import UserError, did_you_mean
from donegate.taskfiles.contents import Format, TaskDocument
from donegate.taskfiles.doubts import import_advice
from donegate.taskfiles.formats import (
    backlog,
    beads,
    bmad,
    conductor,
    fix_plan,
    gsd,
    kiro,
    loop,
    openspec,
    plain,
    prd,
    spec_kit,
    steps,
    taskmaster,
    tracker_csv,
)

_JSON: tuple[Format, ...] = (taskmaster, prd, beads)
_MARKDOWN: tuple[Format, ...] = (backlog, bmad, gsd, conductor, kiro, openspec, spec_kit, loop, fix_plan, steps, plain)
ALL: tuple[Format, ...] = (*_MARKDOWN, *_JSON, tracker_csv)
_TOLD_BY_CONTENT_ONLY = (backlog, bmad, gsd)  # Other documents lie beside theirs.


def named(name: str) -> Format:
    by_name = {format.NAME: format for format in ALL}
    if name not in by_name:
        raise UserError(f"There is no format {name}.{did_you_mean(name, by_name)} There are: {', '.join(by_name)}.")
    return by_name[name]


def of(document: TaskDocument) -> Format:
    """What a file says decides its format. If that leaves it open, the place where it lies does."""
    if document.is_at(loop.PLACES):
        return loop
    formats: tuple[Format, ...] = (tracker_csv, *_MARKDOWN)
    if document.is_json:
        formats = _JSON
    for format in formats:
        if format.recognises(document):
            return format
    for format in formats:
        if format not in _TOLD_BY_CONTENT_ONLY and document.is_at(format.PLACES):
            return format
    if document.is_json and document.text.strip():
        raise UserError(
            f"{document.name}:1: this is JSON, but it holds no Task Master `tasks`, no `userStories` and no beads "
            f"issues. Name a task file. {import_advice(document.name)}"
        )
    return plain
