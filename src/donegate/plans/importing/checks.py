"""Holding the planner's tasks to the document: each has to quote it, and they have to fit into an order."""

from collections.abc import Iterator, Mapping

from donegate.core.task import Item
from donegate.gate.secrets.scanner import masked
from donegate.plans.importing.reply import Proposed, Reading
from donegate.plans.importing.source import Source
from donegate.plans.importing.task_text import Entry
from donegate.plans.planner import BadReply
from donegate.system.text import one_line, plain
from donegate.taskfiles.graph import find_cycle

MAX_TASKS = 200


def entries_of(reading: Reading, source: Source) -> list[Entry]:
    """The tasks under ids of donegate's own making. Raises BadReply with all that is wrong."""
    if len(reading.tasks) > MAX_TASKS:
        raise BadReply(f"There are over {MAX_TASKS} tasks. Join those that belong into one commit.")
    ids = {task.id: f"T{number}" for number, task in enumerate(reading.tasks, 1)}
    if len(ids) < len(reading.tasks):
        raise BadReply("Two tasks have the same id.")
    problems = [f"{task.id} {problem}" for task in reading.tasks for problem in _problems(task, source, ids)]
    if cycle := find_cycle({task.id: Item(id=task.id, title="", needs=task.needs) for task in reading.tasks}):
        problems.append(f"These tasks need each other in a cycle: {' → '.join(cycle)}.")
    if problems:
        raise BadReply(*problems)
    return [_entry(task, source, ids) for task in reading.tasks]


def _problems(task: Proposed, source: Source, ids: Mapping[str, str]) -> Iterator[str]:
    if not any(map(str.isalnum, _words(task.title))):
        yield "has no title."
    for need in task.needs:
        if need not in ids:
            yield f"needs {need}, which is not in the list."
    if not task.quotes:
        yield "quotes nothing. If the document does not ask for it, take it out."
    passages = []
    for quote in task.quotes:
        passage = source.find(quote)
        if passage is None:
            yield f"has a quote that is not in the document, character for character: {one_line(quote.text, 120)}"
        else:
            passages.append(passage)
    if passages and all(map(source.is_too_short, passages)):
        yield "quotes too little to show where it comes from. Quote the whole sentence, item or row."
    if passages and all(map(source.is_ticked, passages)):
        yield "quotes only ticked boxes, and what is done is no task."


def _entry(task: Proposed, source: Source, ids: Mapping[str, str]) -> Entry:
    return Entry(
        id=ids[task.id],
        title=_words(task.title),
        details=_words(task.details),
        criteria=tuple(filter(None, map(_words, task.criteria))),
        needs=tuple(dict.fromkeys(ids[need] for need in task.needs)),
        is_manual=task.manual,
        passages=tuple(sorted(set(filter(None, map(source.find, task.quotes))))),
    )


def _words(text: str) -> str:
    return " ".join(masked(plain(text)).split())
