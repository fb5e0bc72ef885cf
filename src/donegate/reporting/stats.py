"""First-pass rate, rounds and cost, by tier, agent and model, from the events."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from donegate.core import events as e
from donegate.text import one_line

UNKNOWN = "unknown"
COLUMNS = ("Tasks", "First pass", "Rounds", "Cost per task", "Spent")


class Figures(Struct, frozen=True, kw_only=True):
    """A task counts for the tier, agent and model of its first builder, with all that followed. None is unknown."""

    name: str
    tasks: int
    checked: int  # Those of them that had checks.
    first_passes: int
    first_pass_rate: float | None
    rounds: float | None  # Per task.
    cost_per_task: float | None  # Of the tasks whose every call has a known cost.
    cost: float | None  # Of its own calls, in any role.
    calls_without_cost: int

    def cells(self) -> tuple[str, ...]:
        rate = (
            "–" if self.first_pass_rate is None else f"{self.first_pass_rate:.0%} ({self.first_passes}/{self.checked})"
        )
        spent = "at least " * bool(self.cost is not None and self.calls_without_cost) + _dollars(self.cost)
        rounds, each = ("–", "–") if self.rounds is None else (f"{self.rounds:.1f}", _dollars(self.cost_per_task))
        return str(self.tasks), rate, rounds, each, spent


class Stats(Struct, frozen=True):
    total: Figures
    tiers: tuple[Figures, ...]
    agents: tuple[Figures, ...]
    models: tuple[Figures, ...]

    @property
    def tables(self) -> dict[str, tuple[Figures, ...]]:
        return {"Tier": self.tiers, "Agent": self.agents, "Model": self.models}

    def text(self) -> str:
        if not self.tiers:
            return "No agent has worked on a task here yet. `donegate run` starts one."
        blocks = [[("", *COLUMNS), ("All", *self.total.cells())]]
        for heading, groups in self.tables.items():
            blocks.append([(heading,), *((f"  {one_line(group.name, 50)}", *group.cells()) for group in groups)])
        widths = [
            max(len(row[n]) for block in blocks for row in block if n < len(row)) for n in range(len(COLUMNS) + 1)
        ]

        def line(row: tuple[str, ...]) -> str:
            figures = (cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=False))
            return "   ".join([row[0].ljust(widths[0]), *figures]).rstrip()

        return "\n\n".join("\n".join(map(line, block)) for block in blocks)


@dataclass
class _Course:
    """One task, through all its attempts."""

    calls: list[e.AgentCall] = field(default_factory=list)
    builder: e.AgentCall | None = None  # The first.
    has_checks: bool = False
    first_pass: bool | None = None  # None: not judged yet.
    rounds: int = 0
    is_submitted: bool = False

    def follow(self, event: e.TaskFact) -> None:
        if isinstance(event, e.Paid):
            self.calls += event.calls
        match event:
            case e.RedSeen() if self.first_pass is None:
                self.has_checks = bool(event.reds)
            case e.Built():
                self.builder = self.builder or next((call for call in event.calls if call.role == "builder"), None)
                self.is_submitted = event.rival < 2 or self.is_submitted  # A fork is one round.
                if self.first_pass is None and self.builder and self.builder.tier != event.tier:
                    self.first_pass = False  # It escalated.
            case e.Gated():
                self.rounds, self.is_submitted = self.rounds + self.is_submitted, False
                if self.first_pass is None:
                    self.first_pass = event.evaluation.verdict == "PASS"


def stats_of(journals: Iterable[Iterable[e.Event]]) -> Stats:
    courses: dict[tuple[int, str], _Course] = defaultdict(_Course)
    for number, events in enumerate(journals):
        for event in events:
            if isinstance(event, e.TaskFact):
                courses[number, event.key].follow(event)
    judged = [course for course in courses.values() if course.first_pass is not None]
    calls = [call for course in courses.values() for call in course.calls]

    def by(attribute: str) -> tuple[Figures, ...]:
        def name_of(call: e.AgentCall) -> str:
            return str(getattr(call, attribute) or f"default of {call.agent}")

        return tuple(
            _figures(
                name,
                [course for course in judged if course.builder and name_of(course.builder) == name],
                [call for call in calls if name_of(call) == name],
            )
            for name in sorted(set(map(name_of, calls)))
        )

    return Stats(_figures("all", judged, calls), by("tier"), by("agent"), by("model"))


def _figures(name: str, courses: Sequence[_Course], calls: Sequence[e.AgentCall]) -> Figures:
    checked = [bool(course.first_pass) for course in courses if course.has_checks]
    priced = [c.calls for c in courses if c.calls and all(call.cost is not None for call in c.calls)]
    return Figures(
        name=name,
        tasks=len(courses),
        checked=len(checked),
        first_passes=sum(checked),
        first_pass_rate=_mean(checked),
        rounds=_mean([course.rounds for course in courses]),
        cost_per_task=_mean([e.total_cost(own) or 0 for own in priced]),
        cost=e.total_cost(calls),
        calls_without_cost=sum(call.cost is None for call in calls),
    )


def _mean(values: Sequence[float]) -> float | None:
    return round(sum(values) / len(values), 6) if values else None


def _dollars(amount: float | None) -> str:
    return UNKNOWN if amount is None else "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"
