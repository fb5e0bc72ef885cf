"""Where a task stands in its file. The headings and the prose above a box may say that it is not meant to be built."""

from bisect import bisect_left
from collections.abc import Iterable

from msgspec.structs import replace

from donegate.core.events import Task
from donegate.errors import UserError
from donegate.system.text import clipped, read_file
from donegate.taskfiles.checkboxes import Checkboxes, TaskMarkdown
from donegate.taskfiles.contents import MAX_BYTES
from donegate.taskfiles.queue import Queue

_MARKDOWN = (".md", ".markdown", ".txt", "")
_LINES = 8  # Of a long stretch of prose, so many from its start and from its end.
_MAX_PLACE = 3000  # Characters for one task,
_MAX_PLACES = 4_000_000  # and for all, since the journal keeps them.


def with_places(queue: Queue, tasks: Iterable[Task]) -> list[Task]:
    tasks = list(tasks)
    if not tasks or queue.is_plan or queue.path.suffix.lower() not in _MARKDOWN or not queue.path.is_file():
        return tasks
    try:
        places = _Places(read_file(queue.path, limit=MAX_BYTES).text)
    except UserError:  # It is being edited. The run sees that before it begins a task.
        return tasks
    limit = min(_MAX_PLACE, _MAX_PLACES // len(tasks))
    return [replace(task, item=replace(task.item, place=clipped(places.of(task.item.line), limit))) for task in tasks]


class _Places:
    def __init__(self, text: str) -> None:
        markdown = TaskMarkdown(text)
        self._lines = markdown.lines
        self._sections = markdown.sections
        self._starts = [section.start for section in self._sections]
        in_boxes = {index for box in Checkboxes(markdown, "").boxes for index in range(box.line - 1, box.end)}
        self._prose = [index for index, line in enumerate(self._lines) if line.strip() and index not in in_boxes]

        self._above: list[tuple[int, ...]] = []  # For each section: its own number, after those of the ones around it.
        around: tuple[int, ...] = ()
        for number, section in enumerate(self._sections):
            around = (*(outer for outer in around if section.start in self._sections[outer]), number)
            self._above.append(around)

    def of(self, line: int) -> str:
        """The top of the file, and each heading above that line with its own prose. Other boxes are left out."""
        index = line - 1
        ends = [*self._starts[:1], index]
        shown = self._prose_between(0, min(ends))
        latest = bisect_left(self._starts, index) - 1
        for number in self._above[latest] if latest >= 0 else ():
            if index in self._sections[number]:
                ends = [*self._starts[number + 1 : number + 2], index]
                shown += self._prose_between(self._starts[number], min(ends))
        return "\n".join(shown)

    def _prose_between(self, start: int, end: int) -> list[str]:
        first, last = bisect_left(self._prose, start), bisect_left(self._prose, end)
        if last - first <= 2 * _LINES:
            return self._text(first, last)
        return [*self._text(first, first + _LINES), "[…]", *self._text(last - _LINES, last)]

    def _text(self, first: int, last: int) -> list[str]:
        return [self._lines[index][:_MAX_PLACE] for index in self._prose[first:last]]
