"""Phrases that the display, the run log, the end report and the board share."""

from collections.abc import Collection, Sequence

from donegate.core.events import AgentCall, Postponement, StepName, total_cost

POSTPONED: dict[Postponement, str] = {
    "changed": "its text changed during the run",
    "gone": "it is no longer in the file",
    "busy": "a rebase, merge or the like is under way in the task file's checkout",
    "switched": "the task file's checkout is on another branch",
    "undone": "its commit is no longer on the branch",
    "needs": "the work of a task that it needs is not on the branch",
}
MOST_ACTIONS = 7  # Under `You next`, where that has to fit on a screen.
_STEPS: dict[StepName, str] = {
    "survey": "running the tests before any change",
    "prepare": "preparing",
    "write-checks": "writing checks",
    "red-run": "running the checks on the old code",
    "build": "building",
    "arbitrate": "arbiter",
    "batch": "the whole suite, in the merge queue",
    "land": "landing",
    "rebase": "rebasing",
    "find-base": "fetching its base",
    "publish": "pushing",
    "look": "looking at its pull request",
    "triage": "sorting the comments",
}


def step_text(step: StepName, round: int = 0, rival: int = 0) -> str:
    """Return words such as "building, round 2, builder 1 of 2"."""
    text = _STEPS.get(step, step)
    if round:
        text += f", round {round}"
    if rival:
        text += f", builder {rival} of 2"
    return text


def numbered(entries: Sequence[str]) -> list[str]:
    return [f"{number}. {entry}" for number, entry in enumerate(entries, 1)]


def first_actions(actions: Sequence[str], all_are: str) -> list[str]:
    """Return the first few of `You next`, numbered. `all_are` is the command that lists the others."""
    lines = numbered(actions[:MOST_ACTIONS])
    if len(actions) > MOST_ACTIONS:
        lines.append(f"and {len(actions) - MOST_ACTIONS} more, less urgent: {all_are}")
    return lines


def some_of(names: Sequence[str], most: int = 8) -> str:
    if len(names) <= most:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most} more"


def cost_text(calls: Collection[AgentCall]) -> str:
    return spent_text(total_cost(calls), sum(call.cost is None for call in calls))


def spent_text(cost: float | None, calls_without_cost: int) -> str:
    if cost is None:
        return "cost unknown" if calls_without_cost else "no cost"
    if calls_without_cost:
        return f"at least ${cost:.2f}"
    return f"${cost:.2f}"


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 90:
        return f"{seconds:.0f} s"
    if minutes < 90:
        return f"{minutes} min"
    return f"{minutes // 60} h {minutes % 60} min"
