"""A fork: two builders try different approaches to one task, and the gate picks."""

from msgspec.structs import replace

from donegate.core.attempt import Rival
from donegate.core.state import Progress
from donegate.core.step import Step


def fork_step(p: Progress, why: str = "") -> Step:
    """The second builder comes after the first, so that it can be told which approach is taken."""
    a = p.attempt
    latest = a.rivals[-1] if a.rivals else None
    if latest and not latest.gated and latest.built.has_diff and latest.built.status in ("ready", "handoff", None):
        as_submitted = replace(a, work=latest.built.work, builds=(*a.builds, latest.built))
        return Step("gate", replace(p, attempt=as_submitted), rival=len(a.rivals))
    if len(a.rivals) == 2:
        return Step("pick", p, rival=min((1, 2), key=lambda number: _rank(a.rivals[number - 1])))
    notes = a.feedback
    if a.builds and a.builds[-1].status == "blocked":
        notes += (f"The builder before you gave up: {a.builds[-1].fields.get('BLOCKED-ON', '')}",)
    if latest is None:
        return Step("build", p, notes, why=why, rival=1)
    return Step("build", replace(p, attempt=replace(a, work=None)), notes, why=latest.built.why, rival=2)


def _rank(rival: Rival) -> tuple[int, ...]:
    """Green first, and of two that are finished the smaller diff. Otherwise the one that got further is kept."""
    built, gated = rival.built, rival.gated
    passed = sum(green.passed for green in gated.greens) if gated else -1
    is_proven = gated is not None and gated.proof == "proven"
    return not rival.green, not is_proven, -passed, not built.has_diff, bool(built.unfinished), built.size
