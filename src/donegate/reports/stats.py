"""First-pass rate, rounds and cost, by tier, agent and model."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest

from msgspec import Struct

from donegate.core import events as e
from donegate.core.state import State
from donegate.reports.task_view import TaskView
from donegate.system.text import one_line


class Figures(Struct, frozen=True, kw_only=True):
    """A task counts for the tier, agent and model of its first builder, with all that followed. None is unknown."""

    name: str
    tasks: int
    tasks_with_checks: int
    first_passes: int
    first_pass_rate: float | None
    rounds_per_task: float | None
    cost_per_task: float | None  # Of the tasks whose every call has a known cost.
    cost: float | None  # Of its own calls, in any role.
    calls_without_cost: int

    def cells(self) -> dict[str, str]:
        """Return the figures as text, by column."""
        first_pass = rounds = cost_per_task = "–"
        if self.first_pass_rate is not None:
            first_pass = f"{self.first_pass_rate:.0%} ({self.first_passes}/{self.tasks_with_checks})"
        if self.rounds_per_task is not None:
            rounds = f"{self.rounds_per_task:.1f}"
        if self.tasks:
            cost_per_task = _dollars(self.cost_per_task)
        spent = _dollars(self.cost)
        if self.cost is not None and self.calls_without_cost:
            spent = f"at least {spent}"
        return {
            "Tasks": str(self.tasks),
            "First gate green": first_pass,
            "Rounds": rounds,
            "Cost per task": cost_per_task,
            "Spent": spent,
        }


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
        total = self.total.cells()
        rows = [["", *total], ["All", *total.values()]]
        for heading, groups in self.tables.items():
            rows += [[""], [heading]]
            rows += ([f"  {one_line(group.name, 50)}", *group.cells().values()] for group in groups)
        first, *widths = (max(map(len, column)) for column in zip_longest(*rows, fillvalue=""))
        lines = ("   ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)
        return "\n".join(line.rstrip() for line in lines)


def stats_of(states: Iterable[State]) -> Stats:
    known = (progress for state in states for progress in state.tasks.values())
    views = [TaskView(progress) for progress in known if not progress.task.follow_up]  # Their calls are their task's.
    calls = [call for view in views for call in view.calls]
    judged = [view for view in views if view.rounds_of_all_attempts]

    def by(name_of: Callable[[e.AgentCall], str]) -> tuple[Figures, ...]:
        calls_by_name: dict[str, list[e.AgentCall]] = defaultdict(list)
        for call in calls:
            calls_by_name[name_of(call)].append(call)
        tasks_by_name: dict[str, list[TaskView]] = defaultdict(list)
        for view in judged:
            if builders := view.builder_calls:
                tasks_by_name[name_of(builders[0])].append(view)
        return tuple(_figures(name, tasks_by_name[name], calls_by_name[name]) for name in sorted(calls_by_name))

    return Stats(
        total=_figures("all", judged, calls),
        tiers=by(lambda call: call.tier),
        agents=by(lambda call: call.agent),
        models=by(lambda call: call.model or f"default of {call.agent}"),
    )


def _figures(name: str, tasks: Sequence[TaskView], calls: Sequence[e.AgentCall]) -> Figures:
    passes = [view.first_pass for view in tasks if view.first_pass is not None]
    priced = [view for view in tasks if view.calls and all(call.cost is not None for call in view.calls)]
    return Figures(
        name=name,
        tasks=len(tasks),
        tasks_with_checks=len(passes),
        first_passes=sum(passes),
        first_pass_rate=_mean(passes),
        rounds_per_task=_mean([view.rounds_of_all_attempts for view in tasks]),
        cost_per_task=_mean([e.total_cost(view.calls) or 0 for view in priced]),
        cost=e.total_cost(calls),
        calls_without_cost=sum(call.cost is None for call in calls),
    )


def _mean(values: Sequence[float]) -> float | None:
    return round(sum(values) / len(values), 6) if values else None


def _dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 0.005:
        return "<$0.01"
    return f"${amount:,.2f}"
