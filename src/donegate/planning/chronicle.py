"""Keeping a subtask's documents in step with the journal of the run that builds it. No hidden check gets into them."""

from pathlib import Path

from donegate.core import events as e
from donegate.core.state import Progress
from donegate.core.verdict import Evaluation, Finding
from donegate.home import state_folder
from donegate.journal.database import read_state
from donegate.judging.hidden.feedback import Feedback
from donegate.planning.desk import Desk, files_of, identity
from donegate.planning.subtask import Subtask
from donegate.repo.git import Git
from donegate.text import one_line


def chronicle(desk: Desk, subtask: Subtask, event: e.Event, progress: Progress) -> None:
    match event:
        case e.Built(has_diff=True, status="ready" | None, rival=0 | 1):
            subtask.tick_phases([phase.number for phase in subtask.read().phases])
            subtask.log(f"The builder is ready, by its own word: {event.fields.get('SUMMARY') or 'no summary'}")
            for name in ("RECORD-CORRECTIONS", "DEFERRED"):
                if (said := event.fields.get(name, "")).strip(" .").lower() not in ("", "none", "not stated"):
                    desk.finding(subtask, f"the builder says ({name.lower()}): {said}")
        case e.Gated(rival=0) | e.Picked() if progress.attempt.gated:
            _gated(desk, subtask, progress.attempt.gated)
        case e.Reviewed() if any(finding.blocks for finding in event.findings):
            subtask.add_phase("What the reviewer found", event.feedback)
        case e.Landed() | e.Parked() | e.Dropped():
            _settle(desk, subtask, progress)


def catch_up(desk: Desk, subtask: Subtask) -> bool:
    """After a crash, an `accept` or a `drop`. Whether the task is over."""
    progress = read_state(state_folder(desk.folder)).tasks.get(subtask.ledger.task)
    if progress and not subtask.is_archived:
        _settle(desk, subtask, progress)
    return progress is not None and progress.state in ("done", "dropped")


def catch_up_in(root: Path) -> None:
    desk = Desk(root)
    for subtask in (subtask for subtask in desk.active() if subtask.ledger.task):
        catch_up(desk, subtask)


def _gated(desk: Desk, subtask: Subtask, gated: e.Gated) -> None:
    """The gate's own findings may quote a hidden check, so only what the builder was told is written."""
    assert desk.store
    tree, passed = identity(files_of(desk.store, gated.candidate), subtask.ledger), gated.evaluation.verdict == "PASS"
    told = () if passed else gated.feedback or ("The gate failed.",)
    if passed:
        subtask.tick_phases([phase.number for phase in subtask.read().phases])
    subtask.record_results(tree)
    findings = tuple(Finding("gate", "major", "", note, "") for note in told)
    subtask.record_gate(Evaluation(gated.evaluation.results, findings), tree)
    desk.progress(subtask, "the gate passed" if passed else "the gate failed")
    if told:
        desk.finding(subtask, f"the gate found: {' '.join(told)}")


def _settle(desk: Desk, subtask: Subtask, progress: Progress) -> None:
    ledger, attempt = subtask.ledger, progress.attempt
    earlier, ledger.parked = ledger.parked, ""
    match progress.outcome:
        case e.Landed(commit=commit):
            if attempt.gated and attempt.green and not (ledger.gate and ledger.gate.passed):
                _gated(desk, subtask, attempt.gated)
            how = f"landed as {commit[:7]}, {attempt.proof}" + (", on the user's word" if attempt.accepted else "")
            # The user's untracked files were no part of what was judged.
            ledger.litter = Git(desk.folder).fields("ls-files", "-z", "--others", "--exclude-standard")
            subtask.log(how)
            desk.complete(subtask, how)
            desk.archive(subtask)
        case e.Dropped():
            subtask.set_status("paused")
            subtask.release()
            desk.progress(subtask, "dropped")
        case e.Parked(reason=reason):
            reason = _discreet(desk, progress, reason)
            ledger.parked = one_line(reason, 300)
            if ledger.parked != earlier:
                subtask.log(f"It waits for the user: {reason}")
                desk.progress(subtask, f"waits for the user: {reason}")
                if notes := ["\n".join(gated.feedback) for gated in attempt.rounds if gated.feedback]:
                    desk.debug_log(subtask, notes)
    subtask.save()


def _discreet(desk: Desk, progress: Progress, reason: str) -> str:
    """A reason is written for the user, and may quote an agent that has read the hidden checks."""
    attempt = progress.attempt
    if not (desk.store and attempt.hidden):
        return reason
    feedback = Feedback(desk.store, attempt.base, attempt.checks, attempt.hidden)
    (note,) = feedback.on_review([Finding("parked", "major", "", reason, "")], progress.task.item.text)
    return note.partition(": ")[2].strip()
