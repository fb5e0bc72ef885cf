"""The whole cycle: given what is known, which step comes next.

    prepare ─ write-checks ─ red-run ─ build ─ gate ─ review ─ batch ─ land ─ deliver ─ log ─ tick
                 ▲ ▲                     ▲───────┴───────┤       │
                 │ └───── arbitrate ─────┘               │     rebase
                 └───── narrow intents, a bad check ─────┘

A builder that is stuck hands off to a fresh one, escalates from the fast tier, or forks into two. Every loop here
has a limit, so every run ends. A step that cannot go on parks the task, which is logged and ticked like one that
landed.

A task whose gate has run the whole suite on the branch's tip lands at once. Any other goes through a batch, which
`batches.py` describes. One that gets a pull request of its own first finds its base on the remote, and lands there
alone. `follow.py` goes on from that.

The functions follow the order of the cycle. They give their reasons as data, which `wording.py` puts into words.
"""

from msgspec.structs import replace

from donegate.core import events as e
from donegate.core import reasons as why
from donegate.core.attempt import Attempt, gate_notes, review_notes
from donegate.core.batches import TaskCheck, checks_of, has_company, landing_members
from donegate.core.budget import Overrun, used_up
from donegate.core.claims import is_technical
from donegate.core.dispatch import dispatch
from donegate.core.fork import continue_fork, start_fork
from donegate.core.stacks import beneath
from donegate.core.state import Progress, State
from donegate.core.step import Decision, Step

ROUNDS = 3  # Submissions that the gate judges. A fork's two count as one.
CHECK_WRITES = 2  # A bad set of checks goes back once.
REWRITES = 1  # Of intents or checks that the reviewer sends back.
HANDOFFS = 2  # So three builders of a tier in all.
SEND_BACKS = 2  # For intents that the builder's own checklist leaves open, and as many for ignored files.
REBASES = 5


def decide(state: State, now: float) -> Decision:
    """Return the steps to start now. With none to start, none in flight and nothing to wait for, the run is over."""
    if state.run is None:
        return Decision()
    return dispatch(state, now, _next_step)


def _next_step(state: State, progress: Progress, policy: e.Policy) -> Step:
    """Return the next step of one task. Whether it may start yet is for `dispatch` to say."""
    fault = state.faults.get(progress.task.key)
    if progress.has_unsaved_work:
        return _block(progress, why.DroppedByUser())
    if progress.outcome:
        return _record(progress, may_deliver=fault is None)
    if fault and fault.parks_task:
        return _interrupt(progress, why.Bug(fault.event.message))

    step = _through_the_queue(state, _advance(progress, _land_unproven(progress, policy)))
    if policy.pull_target and step.name != "park" and (first := _before_building_apart(state, progress)):
        return first
    overrun = used_up(progress.spent, policy.task_budget)
    if overrun and step.role:
        return _out_of_budget(progress, overrun)
    if step.name == "build":
        return replace(step, checks_land=progress.attempt.checks_land)
    if step.name == "gate":
        earlier = _checks_landed_meanwhile(state, progress.attempt) + _checks_of_pull_request(state, progress)
        return replace(step, earlier=earlier, may_be_partial=_may_leave_suite_to_batch(state, step))
    return step


def _land_unproven(progress: Progress, policy: e.Policy) -> e.LandUnproven:
    follow_up = progress.task.follow_up
    if follow_up and follow_up.was_unproven:
        return "always"
    return policy.land_unproven


def _before_building_apart(state: State, progress: Progress) -> Step | None:
    footing = progress.attempt.footing
    if footing is None:
        return Step("find-base", progress, members=beneath(state, progress))
    if footing.refusal:
        return _block(progress, why.RefusedToStart(footing.refusal))
    return None


def _advance(progress: Progress, land_unproven: e.LandUnproven) -> Step:
    """Go on from the result of the task's latest step."""
    attempt = progress.attempt
    if attempt.accepted:
        return _land_accepted(progress)
    if attempt.is_forking:
        return continue_fork(progress)
    match attempt.last:
        case None | e.Reopened():
            return _begin(progress)
        case e.Prepared():
            return _after_preparing(progress, attempt.last)
        case e.ChecksWritten():
            return Step("red-run", progress)
        case e.ChecksRejected() | e.Declined():
            return _without_checks(progress, attempt.last)
        case e.RedSeen():
            return _after_checks_are_settled(progress)
        case e.Built():
            return _after_build(progress, attempt.last)
        case e.Picked():
            return _after_fork(progress, land_unproven)
        case e.Gated() if attempt.gated:
            return _after_gate(progress, attempt.gated, land_unproven)
        case e.Arbitrated():
            return _after_ruling(progress, attempt.last)
        case e.Reviewed() | e.Gated() if attempt.review:
            return _after_review(progress, attempt.review, land_unproven)
        case e.Rebased():
            return _after_rebase(progress)
    return _land(progress)


# The checks


def _begin(progress: Progress) -> Step:
    if isinstance(progress.attempt.last, e.Reopened):
        return Step("prepare", progress)  # The user has had their say.
    tags = progress.task.item.tags
    if "decision" in tags:
        return _block(progress, why.AwaitsDecision())
    if "manual" in tags:
        return _block(progress, why.ManualStep())
    return Step("prepare", progress)


def _after_preparing(progress: Progress, prepared: e.Prepared) -> Step:
    if prepared.refusal:
        return _block(progress, why.RefusedToStart(prepared.refusal))
    return Step("write-checks", progress)


def _without_checks(progress: Progress, result: e.ChecksRejected | e.Declined) -> Step:
    if isinstance(result, e.Declined):
        return _block(progress, why.WriterDeclines(result.unfit, result.reason))
    rejections = progress.attempt.rejections
    if len(rejections) < CHECK_WRITES:
        return Step("write-checks", progress, (result.reason,))
    if all(each.already_green for each in rejections) and not progress.attempt.rewrites:
        return _block(progress, why.MayBeDone())
    # The task goes on with no checks but the user's own, so it cannot be proven.
    return _after_checks_are_settled(progress)


def _after_checks_are_settled(progress: Progress) -> Step:
    """Start the builder. After a rewrite of the checks or a rebase, work that was submitted is judged again."""
    attempt = progress.attempt
    if attempt.conflicts:
        return _send_back(progress, *attempt.feedback)
    if not attempt.builds:
        if "fork" in progress.task.item.tags:
            return start_fork(progress, why.TaggedFork())
        return _fresh_builder(progress)
    if _has_objections_to_pass_on(attempt):
        return _send_back(progress, *review_notes(attempt.reviews[-1]))
    if attempt.builds[-1].status == "check-dispute" and not attempt.disputes_finished_work:
        return _fresh_builder(progress, why.DisputeUpheld())
    return Step("gate", progress)


def _has_objections_to_pass_on(attempt: Attempt) -> bool:
    """Tell whether the review that sent the checks back has faulted the work too, and no builder has heard of it."""
    if not attempt.reviews or attempt.builds_reviewed < len(attempt.builds):
        return False
    review = attempt.reviews[-1]
    return bool(review.on_checks) and review.faults_work


def may_write_again(attempt: Attempt) -> bool:
    return attempt.writes < CHECK_WRITES + attempt.rewrites


# The builder


def _after_build(progress: Progress, built: e.Built) -> Step:
    attempt = progress.attempt
    if built.status == "check-dispute":
        return _after_dispute(progress, built)
    if attempt.fork_lost and isinstance(attempt.last, e.Picked):
        return _block(progress, why.BuilderIsBlocked(built.blocker))
    if built.status == "escalate" and "BLOCKED-ON" not in built.fields:
        return _give_up(progress, why.AsksForStrongerModel())
    if built.status in ("blocked", "escalate"):
        return _after_blocker(progress, built)
    if built.status == "handoff":
        return _after_hand_off(progress, built)
    if built.is_empty:
        return _after_empty_build(progress, built)
    return _after_submission(progress, built)


def _after_dispute(progress: Progress, built: e.Built) -> Step:
    attempt = progress.attempt
    if attempt.reds and not attempt.rulings_on_checks:
        return Step("arbitrate", progress)
    return _block(progress, why.CheckDisputed(built.fields.get("DISPUTE") or built.blocker))


def _after_blocker(progress: Progress, built: e.Built) -> Step:
    """Another approach may get round a technical blocker. Any other is a question for the user."""
    is_stuck = built.status == "blocked" and is_technical(built.blocker)
    if is_stuck and _may_fork(progress.attempt):
        return start_fork(progress, why.Stuck(built.blocker))
    return _give_up(progress, why.BuilderIsBlocked(built.blocker))


def _after_hand_off(progress: Progress, built: e.Built) -> Step:
    attempt = progress.attempt
    note = built.fields.get("HANDOFF") or built.blocker
    hand_offs = sum(each.status == "handoff" for each in attempt.builds_of_tier)
    if hand_offs > HANDOFFS:
        return _give_up(progress, why.TooManyHandOffs(note))
    step = _fresh_builder(progress, *attempt.feedback, why.HandOffNote(note))
    return replace(step, takeover=why.HandedOff())


def _after_empty_build(progress: Progress, built: e.Built) -> Step:
    attempt = progress.attempt
    empty_builds = sum(each.is_empty for each in attempt.builds_of_tier)
    if empty_builds > 1:
        return _give_up(progress, why.NoChangeTwice(built.blocker))
    return _fresh_builder(progress, *attempt.feedback, why.NoChangeNoReport())


def _after_submission(progress: Progress, built: e.Built) -> Step:
    """Send back what is plainly incomplete, which costs no round. All else goes to the gate."""
    attempt = progress.attempt
    times_sent_back = sum(bool(each.open_intents) for each in attempt.builds_of_tier) - 1
    if built.skipped and times_sent_back >= SEND_BACKS:
        return _give_up(progress, why.KeepsSkipping(built.skipped))
    if built.skipped:
        return _send_back(progress, why.IntentsOpen(built.open_intents))
    if built.missing and times_sent_back == 0:
        return _send_back(progress, why.IntentsOpen(built.open_intents))
    if _lacks_new_ignored_file(attempt) or _may_lack_ignored_file(built):
        return _send_back(progress, why.IgnoredFilesNotAdded())

    # Each of the rest is said once. A build with open intents went back for those, so its builder was not told.
    earlier = [each for each in attempt.builds[:-1] if not each.open_intents]
    if built.aside and not any(each.aside for each in earlier):
        return _send_back(progress, why.WorkLeftInGit(built.has_diff))
    if built.drift and not any(each.drift for each in earlier):
        return _send_back(progress, why.DocsDrift(built.drift))
    return Step("gate", progress)


def _lacks_new_ignored_file(attempt: Attempt) -> bool:
    """Tell whether the work lacks an ignored file of which no builder has been told yet."""
    told = [built.unadded for built in attempt.builds[:-1] if built.unadded]
    if len(told) >= SEND_BACKS:
        return False
    return bool(set(attempt.unadded).difference(*told))


def _may_lack_ignored_file(built: e.Built) -> bool:
    return built.omitted is not None and bool(built.omitted.in_doubt)


def _after_fork(progress: Progress, land_unproven: e.LandUnproven) -> Step:
    attempt = progress.attempt
    built = attempt.builds[-1]
    if attempt.gated is None:
        return _after_build(progress, built)
    # A rival is gated whatever its report says, so what that leaves open is taken up only now.
    if attempt.green and _is_in_doubt(attempt, built):
        return _after_build(progress, built)
    return _after_gate(progress, attempt.gated, land_unproven)


def _is_in_doubt(attempt: Attempt, built: e.Built) -> bool:
    if built.skipped or _may_lack_ignored_file(built):
        return True
    if attempt.proof == "proven":
        return False
    return bool(built.aside) or not built.is_finished


# The gate and the arbiter


def _checks_landed_meanwhile(state: State, attempt: Attempt) -> tuple[TaskCheck, ...]:
    return checks_of(state.tasks[key] for key in attempt.overtaken_by if key in state.tasks)


def _checks_of_pull_request(state: State, progress: Progress) -> tuple[TaskCheck, ...]:
    """A follow-up has to keep all that its pull request has proven so far."""
    follow_up = progress.task.follow_up
    pull = state.tasks[follow_up.of].pull if follow_up else None
    return pull.checks if pull else ()


def _after_gate(progress: Progress, gated: e.Gated, land_unproven: e.LandUnproven) -> Step:
    attempt = progress.attempt
    if attempt.disputes_finished_work and attempt.proof != "proven":
        return _fresh_builder(progress, why.DisputeUpheld(), *gate_notes(gated))
    if not attempt.green:
        return _after_red_gate(progress, gated)
    if gated.bad_checks and may_write_again(attempt):
        return Step("write-checks", progress, (gated.bad_checks,))
    if attempt.builds[-1].skipped:  # A fork's winner, whose gate has turned green since it was picked.
        return _after_submission(progress, attempt.builds[-1])
    if attempt.review:
        return _after_review(progress, attempt.review, land_unproven)
    return Step("review", progress)


def _after_red_gate(progress: Progress, gated: e.Gated) -> Step:
    attempt = progress.attempt
    if gated.evaluation.has("checks-tampered"):
        return _block(progress, why.ChecksTampered(gated.feedback[0]))
    if attempt.needs_other_message:
        return _after_refused_message(progress, gated)
    if gated.bad_checks and may_write_again(attempt):
        return Step("write-checks", progress, (gated.bad_checks,))
    if gated.test_edits_to_allow and not attempt.has_ruling_on_test_edits:
        return Step("arbitrate", progress, question=e.Question.TEST_EDITS)
    if _has_round_left(attempt) and not attempt.fork_lost:
        return _another_round(progress, gated)
    if _may_be_the_checks_fault(attempt):
        return Step("arbitrate", progress)
    return _still_failing(progress, gated)


def _after_refused_message(progress: Progress, gated: e.Gated) -> Step:
    """Its author is asked for another, which costs no round. Each round may bring a new message, so it adds a try."""
    attempt = progress.attempt
    if attempt.refused_messages > SEND_BACKS + len(attempt.rounds):
        return _block(progress, why.HookRefuses(gated.feedback[0]))
    return replace(_send_back(progress, *gated.feedback), asks_report=True)


def _another_round(progress: Progress, gated: e.Gated) -> Step:
    attempt = progress.attempt
    red_rounds = sum(not each.is_green for each in attempt.rounds)
    if attempt.tier == "fast" and red_rounds > 1:
        return _escalate(progress, why.RedTwice(), *gate_notes(gated))
    is_round_two = len(attempt.rounds) == 2 and gated == attempt.rounds[-1]
    if is_round_two and attempt.work and _may_fork(attempt):
        return start_fork(progress, why.RedInRoundTwo())
    return _send_back(progress, *gate_notes(gated))


def _may_be_the_checks_fault(attempt: Attempt) -> bool:
    if not attempt.work:
        return False
    if attempt.rulings_on_checks:
        return False
    return bool(attempt.checks_never_passed)


def _after_ruling(progress: Progress, ruling: e.Arbitrated) -> Step:
    attempt = progress.attempt
    if ruling.question == e.Question.TEST_EDITS and attempt.gated:
        if ruling.upheld:
            return Step("gate", progress)
        return _after_red_gate(progress, attempt.gated)
    if ruling.upheld:
        return Step("write-checks", progress, (why.CheckFoundWrong(ruling.reason),))
    if attempt.gated:
        return _still_failing(progress, attempt.gated)
    return _block(progress, why.DisputeOverruled(attempt.builds[-1].fields.get("DISPUTE")))


def _still_failing(progress: Progress, gated: e.Gated) -> Step:
    attempt = progress.attempt
    return _block(progress, why.StillFailing(len(attempt.rounds), bool(attempt.rivals), gated.feedback[0]))


def _has_round_left(attempt: Attempt) -> bool:
    """Wrong checks and each move of the branch may have cost the builder a round, so each gives it one more."""
    allowed = ROUNDS + attempt.rebases + attempt.rewrites
    if any(ruling.upheld for ruling in attempt.rulings_on_checks):
        allowed += 1
    return len(attempt.rounds) < allowed


def _may_fork(attempt: Attempt) -> bool:
    return attempt.tier == "standard" and not attempt.rivals


# The reviewer


def _after_review(progress: Progress, review: e.Reviewed, land_unproven: e.LandUnproven) -> Step:
    attempt = progress.attempt
    if attempt.gated is None:
        # The reviewer has had files left out, or they were put back. Either tree lands only through the gate.
        return Step("gate", progress)
    if not review.readable:
        return _after_unreadable_review(progress)
    if review.needs_checks and attempt.proof != "proven":
        return _hold(progress, why.NeedsProofAfterAll())
    if review.on_checks and attempt.rewrites < REWRITES:
        notes = (why.ReviewerFaultsChecks(f.location, f.issue, f.remediation) for f in review.on_checks)
        return Step("write-checks", progress, tuple(notes))
    if review.on_checks and not review.objections:
        return _hold(progress, why.ReviewerDoubtsChecks())
    if any(finding.blocks for finding in review.findings):
        return _after_objection(progress, review)
    if attempt.unadded:
        return _hold(progress, why.LacksIgnoredFiles(attempt.unadded))
    if attempt.gated.to_confirm_by_hand and not progress.task.follow_up:  # A person has yet to merge that.
        return _hold(progress, why.NeedsConfirmation(attempt.gated.to_confirm_by_hand))
    if attempt.proof == "proven":
        return Step("land", progress)
    return _without_proof(progress, land_unproven)


def _after_unreadable_review(progress: Progress) -> Step:
    reviews = progress.attempt.reviews
    was_asked_again = len(reviews) > 1 and not reviews[-2].readable
    if was_asked_again:
        return _hold(progress, why.NoReadableReview())
    return Step("review", progress)


def _after_objection(progress: Progress, review: e.Reviewed) -> Step:
    attempt = progress.attempt
    if not _has_round_left(attempt):
        # The reason is written to the task file, so it is not the finding itself, which may quote a hidden check.
        return _hold(progress, why.ReviewerObjects(review.first_objection))
    critical_reviews = sum(each.is_critical for each in attempt.reviews)
    if attempt.tier == "fast" and critical_reviews > 1:
        return _escalate(progress, why.CriticalAgain(), *review_notes(review))
    return _send_back(progress, *review_notes(review))


def _without_proof(progress: Progress, land_unproven: e.LandUnproven) -> Step:
    """Unproven work lands only where the setting allows that, and only on its builder's plain STATUS line."""
    built = progress.attempt.builds[-1]
    may_land = _may_land_unproven(progress.attempt, land_unproven)
    lacks_status = built.status is None or bool(built.unclear_status)
    if may_land and lacks_status and not built.was_asked:
        return replace(_send_back(progress), asks_report=True)
    if not built.is_finished:
        return _hold(progress, why.UnprovenAndUnfinished())
    if may_land:
        return Step("land", progress)
    return _hold(progress, why.Unproven())


def _may_land_unproven(attempt: Attempt, land_unproven: e.LandUnproven) -> bool:
    if land_unproven == "declared":
        return bool(attempt.no_proof) or not attempt.has_runner
    return land_unproven == "always"


# Landing


def _through_the_queue(state: State, step: Step) -> Step:
    """Nothing lands, or is held as ready to land, before the whole suite has run on it."""
    progress, attempt = step.progress, step.progress.attempt
    if step.name == "land" and attempt.batch:
        return replace(step, members=landing_members(state, attempt.batch))
    lands_in_part = step.name == "land" and attempt.awaits_suite
    if attempt.may_join_batch and (lands_in_part or step.name == "rebase"):
        return Step("batch", progress)
    is_held = step.parking is not None and step.parking[0] == "held"
    if lands_in_part or (is_held and attempt.awaits_suite):
        return Step("gate", progress)
    return step


def _may_leave_suite_to_batch(state: State, step: Step) -> bool:
    attempt = step.progress.attempt
    if step.rival or attempt.accepted or attempt.goes_alone or attempt.overtaken_by:
        return False
    if attempt.merging or attempt.awaits_suite or attempt.footing:
        return False
    return has_company(state, step.progress)


def _land(progress: Progress) -> Step:
    attempt = progress.attempt
    match attempt.last:
        case e.Batched() if attempt.goes_alone:
            return Step("rebase", progress)
        case e.BranchMoved() if attempt.rebases < REBASES:
            return Step("rebase", progress)
        case e.BranchMoved():
            return _hold(progress, why.BranchKeptMoving())
        case e.LandRefused(reason=refusal):
            return _hold(progress, why.GitRefuses(refusal))
    return Step("land", progress)


def _after_rebase(progress: Progress) -> Step:
    """Checks that are in force have to be seen red on the new base too."""
    if progress.attempt.reds is not None:
        return Step("red-run", progress)
    return _after_checks_are_settled(progress)


def _land_accepted(progress: Progress) -> Step:
    """The user's word replaces the gate's, but a commit is still called proven only if it was gated as it lands."""
    attempt = progress.attempt
    match attempt.last:
        case e.Rebased() if attempt.conflicts:
            return _hold(progress, why.ConflictsWithBranch(attempt.conflicts))
        case e.Rebased() if attempt.reds:
            return Step("gate", progress)
        case e.Rebased():
            return Step("commit", progress)
        case e.Gated(feedback=feedback) if not attempt.green:
            return _hold(progress, why.FailsOnBranch(feedback[0]))
        case e.Committed(refusal=str(refusal)):
            return _hold(progress, why.HookRefuses(refusal))
        case e.Accepted(anyway=False) if _is_verdict_lost(progress.parked):
            return Step("gate", progress)
        case e.Accepted() if not attempt.candidate:
            return Step("commit", progress)
    return _land(progress)


def _is_verdict_lost(parked: e.Parked | None) -> bool:
    """Blocked work that is known only from its branch may have had a red gate."""
    if parked is None:
        return False
    return parked.is_found and parked.state == "blocked"


def _record(progress: Progress, *, may_deliver: bool) -> Step:
    """Deliver what a builder has landed. Then write the outcome to the run log, and last to the task file."""
    if progress.logged:
        return Step("tick", progress)
    has_landed_work = isinstance(progress.outcome, e.Landed) and bool(progress.attempt.builds)
    is_undelivered = has_landed_work and progress.delivery is None
    if is_undelivered and may_deliver:
        return Step("deliver", progress)
    return Step("log", progress)


# The ways back to a builder, and out of the cycle


def _send_back(progress: Progress, *notes: why.Note) -> Step:
    """Go back to the same builder, in its own conversation where it has one."""
    attempt = progress.attempt
    session = attempt.builds[-1].session if attempt.builds else None
    return Step("build", progress, notes, tier=attempt.tier, session=session)


def _fresh_builder(progress: Progress, *notes: why.Note) -> Step:
    return Step("build", progress, notes, tier=progress.attempt.tier)


def _escalate(progress: Progress, reason: why.DeadEnd | why.RedTwice | why.CriticalAgain, *notes: why.Note) -> Step:
    return Step("build", progress, notes, tier="standard", takeover=why.Escalated(reason))


def _give_up(progress: Progress, reason: why.DeadEnd) -> Step:
    """Block the task. On the fast tier, a standard builder has its try first."""
    attempt = progress.attempt
    if attempt.tier == "standard":
        return _block(progress, reason)
    plan = attempt.builds[-1].fields.get("PLAN", "")
    return _escalate(progress, reason, *attempt.feedback, why.FastBuilderStopped(reason, plan))


def _out_of_budget(progress: Progress, overrun: Overrun) -> Step:
    if progress.attempt.is_forking:
        return Step("pick", progress, rival=1)  # The first rival's work is kept.
    return _interrupt(progress, why.BudgetUsedUp(overrun))


def _interrupt(progress: Progress, reason: why.Bug | why.BudgetUsedUp) -> Step:
    """Park an attempt with which nothing is wrong. A retry goes on with it."""
    if progress.attempt.green and not progress.attempt.awaits_suite:
        return _hold(progress, reason)
    return _block(progress, reason)


def _hold(progress: Progress, reason: why.ParkingReason) -> Step:
    """Park work that could land as it is."""
    return Step("park", progress, parking=("held", reason))


def _block(progress: Progress, reason: why.ParkingReason) -> Step:
    """Park a task whose work is not finished."""
    return Step("park", progress, parking=("blocked", reason))
