"""The words of the cycle, for users and for agents. They may change at any time, so no code reads them back."""

from collections.abc import Iterable
from typing import assert_never

from donegate.core import reasons as why
from donegate.core.attempt import Attempt
from donegate.core.budget import Overrun
from donegate.core.events import Built

RETRYING_ALONE = "to try that again, with nothing else running"
NO_CHANGE = "the builder changes nothing"
DROPPED = "dropped by you"


def parking_text(reason: why.ParkingReason, attempt: Attempt) -> str:  # noqa: C901
    match reason:
        case why.DroppedByUser():
            return DROPPED
        case why.AwaitsDecision():
            return "it is tagged (decision), so it waits for your answer"
        case why.ManualStep():
            return "it is a manual step, so it is yours to do"
        case why.WriterDeclines("no-task", words):
            return f"the check-writer takes it for no task: {words}"
        case why.WriterDeclines(words=words):
            return f"the check-writer says that it takes a person: {words}"
        case why.BudgetUsedUp(overrun):
            advice = f"A retry goes on with as much again; see [budget] task_{overrun.unit}"
            return f"its budget is used up: {_overrun_text(overrun)}. {advice}"
        case why.Bug(words) | why.RefusedToStart(words) | why.ChecksTampered(words) | why.GitRefuses(words):
            return words
        case why.MayBeDone():
            return "may already be done: its checks pass without any change"
        case why.CheckDisputed(dispute):
            return f"the builder disputes a check: {dispute}"
        case why.DisputeOverruled(dispute):
            return f"the builder disputes a check, and the arbiter lets it stand: {dispute or 'no reason given'}"
        case why.StillFailing():
            return f"{still_failing_text(reason)}: {reason.fault}"
        case why.NoReadableReview():
            return "the gate is green, but the reviewer gave no readable review"
        case why.NeedsProofAfterAll():
            return "declared to need no proof, but the reviewer finds that it asks for behaviour"
        case why.ReviewerObjects(objection):
            return f"the gate is green, but the reviewer objects: {objection}"
        case why.ReviewerDoubtsChecks():
            return "the gate is green, but the reviewer finds fault with its checks, even after they were rewritten"
        case why.LacksIgnoredFiles(paths):
            return f"the gate is green, but {_lacks_text(paths)}"
        case why.NeedsConfirmation(indicators):
            return f"the gate is green; a person has to confirm: {', '.join(indicators)}"
        case why.UnprovenAndUnfinished():
            return f"nothing proves it, and the builder did not finish: {_unfinished_text(attempt.builds[-1])}"
        case why.Unproven():
            return f"built, but unproven: {why_unproven(attempt)}"
        case why.ConflictsWithBranch(paths):
            return f"it conflicts with the branch in {', '.join(paths)}"
        case why.FailsOnBranch(fault):
            return f"it fails on top of the branch as it is now: {fault}"
        case why.HookRefuses(refusal):
            return f"a git hook refuses the commit: {refusal}"
        case why.BranchKeptMoving():
            return "the branch kept moving while it was gated"
    return _dead_end_text(reason)


def still_failing_text(reason: why.StillFailing) -> str:
    """Return the reason without the failure that it quotes."""
    tried = "1 round" if reason.rounds == 1 else f"{reason.rounds} rounds"
    if reason.had_fork:
        tried += " and a fork"
    return f"still failing after {tried}"


def with_work_set_aside(reason: str, commits: Iterable[str]) -> str:
    names = ", ".join(commit[:10] for commit in commits)
    return f"{reason[:500]} (what it set aside is in store.git: {names})"


def _dead_end_text(reason: why.DeadEnd) -> str:
    match reason:
        case why.BuilderIsBlocked(words) | why.NoChangeTwice(words):
            return words
        case why.AsksForStrongerModel():
            return "the builder asks for a stronger model"
        case why.TooManyHandOffs(last_note):
            return f"three builders did not finish it: {last_note}"
        case why.KeepsSkipping(intents):
            return f"the builder keeps skipping {', '.join(intents)}"
    assert_never(reason)


def takeover_text(reason: why.Takeover) -> str:
    match reason:
        case why.HandedOff():
            return "hand-off to a fresh builder"
        case why.Escalated(cause):
            return f"escalated: {_escalation_text(cause)}"
        case why.TaggedFork():
            return "it is tagged (fork)"
        case why.Stuck(words):
            return f"the builder is stuck: {words}"
        case why.RedInRoundTwo():
            return "the gate was red in round 2"
    assert_never(reason)


def _escalation_text(reason: why.DeadEnd | why.RedTwice | why.CriticalAgain) -> str:
    match reason:
        case why.RedTwice():
            return "the gate was red twice"
        case why.CriticalAgain():
            return "a critical finding came back"
    return _dead_end_text(reason)


def note_text(note: why.Note) -> str:  # noqa: C901
    """Return what an agent is told."""
    match note:
        case str():
            return note
        case why.CheckFoundWrong(ruling):
            return f"An arbiter found a check wrong: {ruling}"
        case why.ReviewerFaultsChecks(location, issue, remediation):
            where = f" at {location}" if location else ""
            return f"The task has been built, and your checks passed. A reviewer found{where}: {issue}\n{remediation}"
        case why.DisputeUpheld():
            return "Your dispute was upheld and the checks were rewritten. Read the intents again."
        case why.HandOffNote(words):
            return f"The builder before you left this note: {words}"
        case why.FastBuilderStopped(reason, plan):
            stopped = f"A builder with a smaller model stopped here: {_dead_end_text(reason)}"
            return f"{stopped}\nIts plan: {plan}" if plan else stopped
        case why.EarlierBuilderGaveUp(words):
            return f"The builder before you gave up: {words}"
        case why.NoChangeNoReport():
            return "The last try ended with no change and no report."
        case why.IntentsOpen(intents):
            return f"Your checklist does not show these intents as done: {', '.join(intents)}. Finish just those."
        case why.IgnoredFilesNotAdded():
            return "Your change may lack files that git ignores. Add or delete each, and then give your report again."
        case why.WorkLeftInGit(has_diff):
            state = "Your change may lack a part" if has_diff else "Your change is empty"
            return f"{state}: you left work in git that is not in the folder's files."
        case why.DocsDrift(places):
            listed = "".join(f"- {place}\n" for place in places)
            return (
                f"For your information, docs name what you removed or renamed:\n{listed}"
                "Correct those that are now wrong, leave the others, and say which under DRIFT. Either way it can land."
            )
        case why.SameFiles():
            return "You sent the same files as before, so they were not run again: a pass would only have been chance."
        case why.ReviewerFound(objection):
            return f"The reviewer found: {objection}"
        case why.ConflictsWithBranch(paths):
            return f"The branch has moved on, and your change conflicts with it in: {', '.join(paths)}."
    assert_never(note)


def why_unproven(attempt: Attempt) -> str:
    if attempt.accepted and attempt.red_gate:
        return "accepted by you, though its last gate was red"
    if attempt.unadded:
        return _lacks_text(attempt.unadded)
    if attempt.no_proof:
        return attempt.no_proof
    if attempt.green and attempt.gated and attempt.gated.bad_checks:
        return "its checks also pass without the new code, or with it stubbed out"
    if attempt.is_gain_unclear:
        return "its gain in speed could not be told from noise"
    if attempt.accepted:
        return "accepted by you"
    if attempt.reds:
        return "its tests could not be fully observed; see its findings"
    if not attempt.has_runner:
        return "the repository has no test runner"
    if attempt.rejections:
        return "the check-writer gave no usable checks"
    return "no receipt says that it was proven"


def _lacks_text(paths: Iterable[str]) -> str:
    return f"it lacks files that git ignores and that the task or the change refers to: {', '.join(paths)}"


def _unfinished_text(built: Built) -> str:
    """Say why the builder's word does not vouch for this work."""
    if built.open_intents:
        return f"its checklist does not show {', '.join(built.open_intents)} as done"
    if built.status == "handoff":
        return "it handed the task off"
    if built.unclear_status:
        return f"it never plainly said that it was ready: {built.unclear_status}"
    if built.calls and built.calls[-1].failure:
        return built.calls[-1].failure
    return f"it never said that it was ready: {built.last_words}"


def urgent_stop_text(task_ids: Iterable[str]) -> str:
    return f"{', '.join(task_ids)} left an urgent manual step."


def budget_stop_text(overrun: Overrun) -> str:
    setting = "--budget" if overrun.unit == "usd" else f"[budget] run_{overrun.unit} in donegate.toml"
    return f"The run's budget is used up: {_overrun_text(overrun)}. Raise {setting} to go on."


def same_cause_stop_text(tasks: int, cause: str) -> str:
    return f"{tasks} tasks in a row failed for one cause: {cause}"


def _overrun_text(overrun: Overrun) -> str:
    spent, allowed = overrun.spent, overrun.allowed
    match overrun.unit:
        case "usd":
            return f"${spent:.2f} of ${allowed:.2f}"
        case "tokens":
            return f"{spent:,.0f} of {allowed:,.0f} tokens"
        case "minutes":
            return f"{spent:.3g} of {allowed:g} minutes"
