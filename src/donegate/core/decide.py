"""The whole cycle: given what is known, which step comes next.

    prepare ─ write-checks ─ red-run ─ build ─ gate ─ review ─ land ─ log ─ tick
                   ▲                     ▲───────┴───────┘      │
                   └───── arbitrate ─────┘                    rebase

Every loop here has a limit, so every run ends. A step that cannot go on parks the task, which is logged and
ticked like one that landed.
"""

from msgspec import Struct

from donegate.core import events as e
from donegate.core.schedule import next_task
from donegate.core.state import Attempt, Progress, State

ROUNDS = 3  # Submissions that the gate judges.
CHECK_WRITES = 2  # A bad set of checks goes back once.
HANDOFFS = 2  # So three builders in all.
SEND_BACKS = 2  # For intents that the builder's own checklist leaves open.
REBASES = 5
OUTAGE_WAITS = (30.0, 120.0, 600.0)
LIMIT_WAITS = 48
LIMIT_WAIT = 900.0  # Where the agent does not say when its limit ends.


class Step(Struct, frozen=True):
    name: e.StepName
    progress: Progress
    notes: tuple[str, ...] = ()  # What the agent is told besides the task; for `park`, the reason.
    question: e.Question = "check"
    parking: e.Parking = "blocked"
    by_git: bool = False
    until: float = 0.0


def decide(state: State) -> tuple[Step, ...]:
    """The steps to take now. None: the run is over."""
    if state.unavailable:
        return _wait(state, state.unavailable)
    progress = next_task(state)
    if progress is None or state.run is None:
        return ()
    if progress.outcome:
        return (Step("tick" if progress.logged else "log", progress),)
    if progress.attempt.accepted:
        return (_land_accepted(progress),)
    return (_advance(progress, state.run.land_unproven),)


def _wait(state: State, setback: e.AgentUnavailable) -> tuple[Step, ...]:
    if setback.kind == "limit" and state.setbacks <= LIMIT_WAITS:
        seconds = LIMIT_WAIT if setback.retry_after is None else setback.retry_after
    elif setback.kind == "outage" and state.setbacks <= len(OUTAGE_WAITS):
        seconds = OUTAGE_WAITS[state.setbacks - 1]
    else:
        return ()
    return (Step("wait", state.tasks[setback.key], (setback.message,), until=setback.at + seconds),)


def _advance(p: Progress, land_unproven: e.LandUnproven) -> Step:
    a = p.attempt
    match a.last:
        case None if "decision" in p.task.item.tags:
            return _park(p, "blocked", "it is tagged (decision), so it waits for your answer")
        case None | e.Reopened():
            return Step("prepare", p)
        case e.Prepared():
            return Step("write-checks", p)
        case e.ChecksWritten():
            return Step("red-run", p)
        case e.ChecksRejected():
            return _after_bad_checks(p, a.last)
        case e.RedSeen():
            return _build_or_gate(p)
        case e.Built():
            return _after_build(p, a.last)
        case e.Gated():
            return _after_green(p, a.last, land_unproven) if a.green else _after_red(p, a.last)
        case e.Arbitrated():
            return _after_ruling(p, a.last)
        case e.Reviewed():
            return _after_review(p, a.last, land_unproven)
        case e.Rebased():
            return Step("red-run", p) if a.reds is not None else _build_or_gate(p)
    return _landing(p)


def _after_bad_checks(p: Progress, rejection: e.ChecksRejected) -> Step:
    rejections = p.attempt.rejections
    if len(rejections) < CHECK_WRITES:
        return Step("write-checks", p, (rejection.reason,))
    if all(r.already_green for r in rejections):
        return _park(p, "blocked", "may already be done: its checks pass without any change")
    return _build_or_gate(p)  # With no checks, so it cannot be proven.


def _build_or_gate(p: Progress) -> Step:
    """Once the checks are settled. After a rewrite or a rebase, work that was already submitted is judged again."""
    a = p.attempt
    if a.conflicts:
        files = ", ".join(a.conflicts)
        return Step("build", p, (f"The branch has moved on, and your change conflicts with it in: {files}.",))
    if not a.builds:
        return Step("build", p)
    if a.builds[-1].status == "check-dispute":
        return Step("build", p, ("Your dispute was upheld and the checks were rewritten. Read the intents again.",))
    return Step("gate", p)


def _after_build(p: Progress, built: e.Built) -> Step:
    a = p.attempt
    said = built.fields.get("BLOCKED-ON") or built.last_words
    match built.status:
        case "blocked" | "escalate":
            return _park(p, "blocked", said)
        case "check-dispute" if not _rulings_on_checks(a) and a.reds:
            return Step("arbitrate", p)
        case "check-dispute":
            return _park(p, "blocked", f"the builder disputes a check: {built.fields.get('DISPUTE') or said}")
        case "handoff" if sum(b.status == "handoff" for b in a.builds) <= HANDOFFS:
            note = built.fields.get("HANDOFF") or said
            return Step("build", p, (*_open_feedback(a), f"The builder before you left this note: {note}"))
        case "handoff":
            return _park(p, "blocked", f"three builders did not finish it: {built.fields.get('HANDOFF') or said}")
        case None if not built.has_diff:
            if sum(b.status is None and not b.has_diff for b in a.builds) > 1:
                return _park(p, "blocked", said)
            return Step("build", p, (*_open_feedback(a), "The last try ended with no change and no report."))
    sent_back = sum(bool(b.skipped or b.missing) for b in a.builds) - 1
    if (built.skipped and sent_back < SEND_BACKS) or (built.missing and not sent_back):
        left = ", ".join(built.skipped + built.missing)
        return Step("build", p, (f"Your checklist does not show these intents as done: {left}. Finish just those.",))
    if built.skipped:
        return _park(p, "blocked", f"the builder keeps skipping {', '.join(built.skipped)}")
    return Step("gate", p)


def _after_red(p: Progress, gated: e.Gated) -> Step:
    a = p.attempt
    if any(f.kind == "checks-tampered" for f in gated.evaluation.findings):
        return _park(p, "blocked", gated.feedback[0])
    if gated.bad_checks and a.writes < CHECK_WRITES:
        return Step("write-checks", p, (gated.bad_checks,))
    if gated.needs_leave and not a.leave_asked:
        return Step("arbitrate", p, question="leave")
    if len(a.rounds) < _rounds_allowed(a):
        return Step("build", p, gated.feedback)
    if a.work and not _rulings_on_checks(a) and failed_in_every_round(a):
        return Step("arbitrate", p)
    return _park(p, "blocked", _still_failing(a, gated))


def _after_ruling(p: Progress, ruling: e.Arbitrated) -> Step:
    a = p.attempt
    if ruling.question == "leave" and a.gated:
        return Step("gate", p) if ruling.check_is_wrong else _after_red(p, a.gated)
    if ruling.check_is_wrong:
        return Step("write-checks", p, (f"An arbiter found a check wrong: {ruling.reason}",))
    if a.gated:
        return _park(p, "blocked", _still_failing(a, a.gated))
    dispute = a.builds[-1].fields.get("DISPUTE", "no reason given")
    return _park(p, "blocked", f"the builder disputes a check, and the arbiter lets it stand: {dispute}")


def _after_green(p: Progress, gated: e.Gated, land_unproven: e.LandUnproven) -> Step:
    a = p.attempt
    if gated.bad_checks and a.writes < CHECK_WRITES:
        return Step("write-checks", p, (gated.bad_checks,))
    return _after_review(p, a.review, land_unproven) if a.review else Step("review", p)


def _after_review(p: Progress, review: e.Reviewed, land_unproven: e.LandUnproven) -> Step:
    a = p.attempt
    serious = next((f for f in review.findings if f.blocks), None)
    if not review.readable:
        return _park(p, "held", "the gate is green, but the reviewer gave no readable review")
    if review.needs_checks and a.proof != "proven":
        return _park(p, "held", "declared to need no proof, but the reviewer finds that it asks for behaviour")
    if serious and len(a.rounds) < _rounds_allowed(a):
        return Step("build", p, review.feedback)
    if serious:
        return _park(p, "held", f"the gate is green, but the reviewer objects: {serious.issue}")
    if a.gated and a.gated.unattested:
        return _park(p, "held", f"the gate is green; a person has to confirm: {', '.join(a.gated.unattested)}")
    if a.proof == "proven" or land_unproven == "always":
        return Step("land", p)
    if land_unproven == "declared" and (a.no_proof or not a.has_runner):
        return Step("land", p)
    return _park(p, "held", f"built, but unproven: {why_unproven(a)}")


def _land_accepted(p: Progress) -> Step:
    """The user's word replaces the gate's, but a commit is still called proven only if it was gated as it lands."""
    a = p.attempt
    match a.last:
        case e.Rebased() if a.conflicts:
            return _park(p, "held", f"it conflicts with the branch in {', '.join(a.conflicts)}")
        case e.Rebased():
            return Step("gate" if a.reds else "commit", p)
        case e.Gated() if not a.green:
            return _park(p, "held", f"it fails on top of the branch as it is now: {a.last.feedback[0]}")
        case e.Committed(refusal=str(refusal)):
            return _park(p, "held", f"a git hook refuses the commit: {refusal}")
        case e.Accepted() if not a.candidate:
            return Step("commit", p)
    return _landing(p)


def _landing(p: Progress) -> Step:
    match p.attempt.last:
        case e.BranchMoved() if p.attempt.rebases < REBASES:
            return Step("rebase", p)
        case e.BranchMoved():
            return Step("park", p, ("the branch kept moving while it was gated",), parking="held", by_git=True)
        case e.LandRefused(reason=reason):
            return Step("park", p, (reason,), parking="held", by_git=True)
    return Step("land", p)


def _park(p: Progress, parking: e.Parking, reason: str) -> Step:
    return Step("park", p, (reason,), parking=parking)


def _rulings_on_checks(a: Attempt) -> list[e.Arbitrated]:
    return [ruling for ruling in a.rulings if ruling.question == "check"]


def _rounds_allowed(a: Attempt) -> int:
    """One more where a wrong check, or a branch that moved, may have cost the builder a round."""
    return ROUNDS + any(r.check_is_wrong for r in _rulings_on_checks(a)) + bool(a.rebases)


def _open_feedback(a: Attempt) -> tuple[str, ...]:
    return a.rounds[-1].feedback if a.rounds else ()


def _still_failing(a: Attempt, gated: e.Gated) -> str:
    return f"still failing after {len(a.rounds)} rounds: {gated.feedback[0]}"


def failed_in_every_round(a: Attempt) -> list[int]:
    """The positions of the checks that no submission passed."""
    positions = range(len(a.reds or ()))
    return [i for i in positions if a.rounds and all(i < len(r.greens) and not r.greens[i].passed for r in a.rounds)]


def why_unproven(a: Attempt) -> str:
    if a.no_proof:
        return a.no_proof
    if a.green and a.gated and a.gated.bad_checks:
        return "its checks pass even with the new code stubbed out"
    if a.accepted:
        return "accepted by you"
    if a.reds:
        return "its tests could not be fully observed; see its findings"
    if not a.has_runner:
        return "the repository has no test runner"
    return "the check-writer gave no usable checks" if a.rejections else "no receipt says that it was proven"
