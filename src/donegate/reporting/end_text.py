"""The end report as a document, and as text: in full, or cut down to one screen."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from donegate.core import events as e
from donegate.reporting.rows import Row
from donegate.text import counted, one_line

LINES, COLUMNS = 24, 80
_MARKS = {"done": "✓", "held": "!", "blocked": "?", "dropped": "-", "open": "·"}


class EndReport(Struct, frozen=True, kw_only=True):
    tasks: tuple[Row, ...]
    manual_steps: tuple[str, ...]  # The urgent ones first.
    you_next: tuple[str, ...]
    stopped: e.Stop | None = None
    earlier: tuple[str, ...] = ()  # The ids of the tasks that were settled before the latest run.
    notes: tuple[str, ...] = ()
    deferred: tuple[str, ...] = ()
    not_tried: tuple[str, ...] = ()
    corrections: tuple[str, ...] = ()
    memory_fixes: tuple[str, ...] = ()

    def text(self, spent: str = "") -> str:
        lines = [self._headline(spent), "", *self._table(self.tasks, courses=True), *self.notes]
        for heading, _, entries in self._claims():
            lines += ["", heading, *(f"{number}. {entry}" for number, entry in enumerate(entries, 1))]
        return "\n".join([*lines, *self._for_the_user()])

    def brief(self, spent: str) -> str:
        """As much as fits on a screen. What the user has to do is never left out."""
        earlier = set(self.earlier)
        rows = [row for row in self.tasks if row.id not in earlier or row.state not in ("done", "dropped")]
        proven = [row for row in rows if row.state == "done" and row.proof == "proven" and not row.changed_tests]
        listed = [*self._table(rows, courses=False)]
        folded = [*_folded(proven), *self._table([row for row in rows if row not in proven], courses=False)]
        more = ", ".join(counted(len(entries), noun) for _, noun, entries in self._claims())
        notes = [re.sub(r"(change notes?) in .*", r"\1", note) for note in self.notes]
        rest = [*notes, "Details: donegate report" + (f" ({more})" if more else ""), *self._for_the_user()]
        texts = [
            self.text(spent),
            *("\n".join([self._headline(spent), "", *table, *rest]) for table in (listed, folded)),
        ]
        return next((text for text in texts if _height(text) < LINES), texts[-1])

    def _claims(self) -> list[tuple[str, str, tuple[str, ...]]]:
        sections = [
            ("Not tried by the builders, so yours to try", "untried check", self.not_tried),
            ("Follow-ups that the builders deferred", "follow-up", self.deferred),
            ("Corrections to the task file", "correction", self.corrections),
            ("Memory to correct (donegate memory --apply)", "memory correction", self.memory_fixes),
        ]
        return [section for section in sections if section[2]]

    def _for_the_user(self) -> Iterator[str]:
        if self.manual_steps:
            yield from ("", "Manual steps, by the builders' own reports")
            yield from (f"- {step}".replace("\n", "\n  ") for step in self.manual_steps)
        yield from ("", "You next", *(f"{number}. {action}" for number, action in enumerate(self.you_next, 1)))
        if not self.you_next:
            rest = "The manual steps above." if self.manual_steps else "Nothing needs you."
            yield rest + ("" if self.memory_fixes else " No memory correction is needed.")

    def _headline(self, spent: str) -> str:
        counts, earlier = Counter(row.state for row in self.tasks), set(self.earlier)
        needing = counts["held"] + counts["blocked"]
        before = sum(row.state == "done" for row in self.tasks if row.id in earlier)
        done = f"{counts['done']} done" + (f" ({before} before this run)" if before else "")
        parts = {done: True, f"{needing} need{'s' * (needing == 1)} you": needing}
        parts |= {f"{counts[state]} {state}": counts[state] for state in ("open", "dropped")}
        parts["stopped early"] = bool(self.stopped and counts["open"])
        return ", ".join(part for part, shown in parts.items() if shown) + (f" · {spent}" if spent else "")

    def _table(self, rows: Sequence[Row], *, courses: bool) -> Iterator[str]:
        id_width = max((len(row.id) for row in rows), default=0)
        title_width = min(max((len(row.title) for row in rows), default=0), 36)
        repo_width = max(len(row.repo) for row in rows) if len({row.repo for row in self.tasks}) > 1 and rows else 0
        earlier, told = set(self.earlier), set()
        for row in rows:
            columns = [row.id.ljust(id_width), row.repo.ljust(repo_width) if repo_width else ""]
            columns += [one_line(row.title, title_width).ljust(title_width)]
            columns += [row.commit[:7] if row.commit and row.state == "done" else ""]
            start = f"{_MARKS[row.state]} {'  '.join(filter(None, columns))}"
            if row.unit and (row.unit, row.detail) in told:
                yield f"{start}  with {row.unit}"
                continue
            told.add((row.unit, row.detail))
            remarks = ["before this run"] if row.id in earlier and row.proof else []
            yield " · ".join([f"{start}  {row.detail}", *remarks, *(() if courses else row.turns)])
            below = [*row.changed_tests, *([row.course] if courses and row.course else [])]
            yield from (f"  {'':<{id_width}}  {line}" for line in below)


def _folded(rows: Sequence[Row]) -> list[str]:
    units = {row.unit or row.id: row for row in rows}
    words = (
        " ".join(filter(None, [name, (row.commit or "")[:7], f"({', '.join(row.turns)})" * bool(row.turns)]))
        for name, row in units.items()
    )
    # Each task stays on one line.
    whole = ", ".join(entry.replace(" ", "\0") for entry in words)
    lines = textwrap.wrap(whole, COLUMNS, initial_indent="✓ proven: ", subsequent_indent="  ", break_on_hyphens=False)
    return [line.replace("\0", " ") for line in lines]


def _height(text: str) -> int:
    return sum(max(len(line) - 1, 0) // COLUMNS + 1 for line in text.split("\n"))
