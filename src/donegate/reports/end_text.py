"""The end report as a document, and as text: in full, or cut down to one screen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from donegate.core import events as e
from donegate.core.times import Times
from donegate.reports.result import Result
from donegate.reports.table import COLUMNS, folded_lines, is_routine, shown_state, table_lines
from donegate.reports.task_view import OpenPoint
from donegate.reports.trust import tally
from donegate.reports.wording import duration, first_actions, numbered
from donegate.system.text import counted, one_line

LINES = 24


class _ClaimList(NamedTuple):
    heading: str
    noun: str  # For one entry.
    entries: tuple[str, ...]


class EndReport(Struct, frozen=True, kw_only=True):
    """The JSON of `run` and `report`: add fields, and rename none."""

    tasks: tuple[Result, ...]
    manual_steps: tuple[str, ...]  # The urgent ones first.
    you_next: tuple[str, ...]
    open_points: tuple[OpenPoint, ...] = ()  # The concerns and findings that the user has yet to see to.
    stopped: e.Stop | None = None
    earlier: tuple[str, ...] = ()  # The ids of the tasks that were settled before the latest run.
    notes: tuple[str, ...] = ()
    known_failures: tuple[str, ...] = ()  # The ids of the tests that fail on the branch, and are allowed to.
    follow_ups: tuple[str, ...] = ()
    not_tried: tuple[str, ...] = ()
    corrections: tuple[str, ...] = ()
    memory_fixes: tuple[str, ...] = ()
    seconds: Times = Times()  # Of the latest run.

    def text(self, spent: str = "") -> str:
        lines = [*self._opening(spent), *self._table(self.tasks, in_full=True), *self.notes, *self._times()]
        if self.known_failures:
            lines += ["", "Tests that are allowed to fail, and so guard nothing"]
            lines += (f"- {one_line(test, 300)}" for test in self.known_failures)
        for claims in self._claims():
            lines += ["", claims.heading, *numbered(claims.entries)]
        return "\n".join([*lines, *self._open_points(), *self._for_the_user(numbered(self.you_next))])

    def brief(self, spent: str, short_notes: Sequence[str]) -> str:
        """Return as much as fits on a screen. It says how much it leaves out of what the user has to do."""
        in_full = self.text(spent)
        if _fits(in_full):
            return in_full

        earlier = set(self.earlier)
        rows = [row for row in self.tasks if row.id not in earlier or not _is_over(row)]
        start = list(self._opening(spent))
        actions = first_actions(self.you_next, "donegate report")
        end = [*short_notes, *self._pointers(), *self._for_the_user(actions)]
        listed = "\n".join([*start, *self._table(rows, in_full=False), *end])
        if _fits(listed):
            return listed

        routine = [row for row in rows if is_routine(row)]
        others = [row for row in rows if not is_routine(row)]
        return "\n".join([*start, *folded_lines(routine), *self._table(others, in_full=False), *end])

    def _times(self) -> Iterator[str]:
        times = self.seconds
        if times.agents or times.gate:
            agents, gate, waiting = map(duration, (times.agents, times.gate, times.waiting))
            yield f"Time over all tasks: agents {agents}, gate {gate}, waiting {waiting}"

    def _pointers(self) -> Iterator[str]:
        """Yield the lines that stand for what the brief text leaves out."""
        if self.known_failures:
            yield f"Allowed to fail, and so no guard: {one_line(', '.join(self.known_failures), 120)}"
        details = "Details: donegate report"
        if counts := [counted(len(claims.entries), claims.noun) for claims in self._claims()]:
            details += f" ({', '.join(counts)})"
        yield details

    def _claims(self) -> list[_ClaimList]:
        lists = [
            _ClaimList("Not tried by the builders, so yours to try", "untried check", self.not_tried),
            _ClaimList("Follow-ups that the builders deferred", "follow-up", self.follow_ups),
            _ClaimList("Corrections to the task file", "correction", self.corrections),
            _ClaimList("Memory to correct (donegate memory --apply)", "memory correction", self.memory_fixes),
        ]
        return [claims for claims in lists if claims.entries]

    def _open_points(self) -> Iterator[str]:
        """What several tasks have in the same words is said once."""
        by_text: dict[str, list[OpenPoint]] = {}
        for point in self.open_points:
            by_text.setdefault(point.text, []).append(point)
        if by_text:
            yield from ("", "Concerns and open findings, in the agents' own words")
        for text, points in by_text.items():
            yield f"- {', '.join(point.label for point in points)}, {points[0].source}: {text}"

    def _for_the_user(self, actions: Sequence[str]) -> Iterator[str]:
        if self.manual_steps:
            yield from ("", "Manual steps, by the builders' own reports")
            yield from (f"- {step}".replace("\n", "\n  ") for step in self.manual_steps)
        yield from ("", "You next")
        if actions:
            yield from actions
        elif self.memory_fixes:
            yield "Nothing needs you."
        else:
            yield "Nothing needs you. No memory correction is needed."

    def _opening(self, spent: str) -> Iterator[str]:
        yield self._headline(spent)
        if kinds := tally(row.trust for row in self.tasks):
            yield kinds
        yield ""

    def _headline(self, spent: str) -> str:
        counts = Counter(shown_state(row) for row in self.tasks if not row.not_run)
        earlier = set(self.earlier)
        done_earlier = sum(shown_state(row) == "done" for row in self.tasks if row.id in earlier)
        needing = counts["held"] + counts["blocked"]

        headline = f"{counts['done']} done"
        if done_earlier:
            headline += f" ({done_earlier} before this run)"
        if needing:
            headline += ", 1 needs you" if needing == 1 else f", {needing} need you"
        if counts["open"]:
            headline += f", {counts['open']} open"
        if counts["dropped"]:
            headline += f", {counts['dropped']} dropped"
        if not_run := sum(row.not_run for row in self.tasks):
            headline += f", {not_run} not run"
        if self.stopped and counts["open"]:
            headline += ", stopped early"
        if spent:
            headline += f" · {spent}"
        return headline

    def _table(self, rows: Sequence[Result], *, in_full: bool) -> Iterator[str]:
        has_several = len({row.repository for row in self.tasks}) > 1
        return table_lines(rows, set(self.earlier), in_full=in_full, names_repositories=has_several)


def _is_over(row: Result) -> bool:
    if row.pull_request and row.pull_request.state not in ("merged", "closed"):
        return False
    return shown_state(row) in ("done", "dropped")


def _fits(text: str) -> bool:
    """A long line takes up several of the screen's."""
    height = sum(max(len(line) - 1, 0) // COLUMNS + 1 for line in text.split("\n"))
    return height < LINES
