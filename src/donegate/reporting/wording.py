"""Phrases that the display, the run log and the end report share."""

from collections.abc import Collection

from donegate.core.decide import why_unproven
from donegate.core.events import AgentCall, total_cost
from donegate.core.state import Attempt, Progress
from donegate.text import counted, one_line


def proof_text(a: Attempt) -> str:
    if a.proof != "proven":
        return f"unproven: {one_line(why_unproven(a), 120)}"
    if not a.reds or not a.gated:
        return "proven, by its receipt"
    turned = [green for red, green in zip(a.reds, a.gated.greens, strict=True) if red.cause != "guard"]
    weaker = "" if all(green.tests for green in turned) else ", by exit code alone"
    failed = next((gated for gated in a.rounds if gated.feedback), None)
    if failed is None or len(a.rounds) < 2:
        return f"proven: {counted(len(turned), 'check')} red → green{weaker}"
    fault = one_line(failed.feedback[0].splitlines()[0].rstrip(":"), 90)
    return f"proven in round {len(a.rounds)}{weaker}; round {a.rounds.index(failed) + 1} failed: {fault}"


def first_pass(a: Attempt) -> bool | None:
    """Whether the checks passed on the first submission, with no escalation. None where there were none."""
    if not (a.reds and a.rounds):
        return None
    return a.rounds[0].evaluation.verdict == "PASS" and all(built.tier == a.tier for built in a.builds)


def course_text(progress: Progress) -> str:
    """Such as: 2 checks, 3 rounds, not first pass · standard tier (opus), escalated, review fix · $1.20"""
    a = progress.attempt
    passed = {True: ", first pass", False: ", not first pass", None: ""}[first_pass(a)]
    model = next((call.model for call in reversed(progress.calls) if call.role == "builder"), None)
    checks = f"{counted(len(a.reds or ()), 'check')}, {counted(len(a.rounds), 'round')}{passed}"
    builder = ", ".join([f"{a.tier} tier" + (f" ({model})" if model else ""), *turns_of(a)])
    return f"{checks} · {builder} · {cost_text(progress.calls)}"


def turns_of(a: Attempt) -> tuple[str, ...]:
    turns = {
        "escalated": any(built.why.startswith("escalated") for built in a.builds),
        "hand-off": any(built.why.startswith("hand-off") for built in a.builds),
        "fork": bool(a.rivals),
        "review fix": any(review.feedback for review in a.reviews[:-1]),
    }
    return tuple(words for words, happened in turns.items() if happened)


def cost_text(calls: Collection[AgentCall]) -> str:
    total = total_cost(calls)
    if total is None:
        return "cost unknown" if calls else "no cost"
    return f"${total:.2f}" if all(call.cost is not None for call in calls) else f"at least ${total:.2f}"


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"
