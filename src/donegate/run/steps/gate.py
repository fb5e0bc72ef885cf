"""The gate: a clean checkout of the very commit that would land, its hidden checks, and the repository's commands."""

import dataclasses
from collections.abc import Collection
from functools import partial

from msgspec.structs import replace

from donegate.core.attempt import Attempt
from donegate.core.claims import open_question
from donegate.core.decide import may_write_again
from donegate.core.events import Gated
from donegate.core.step import Step
from donegate.core.verdict import Evaluation, Finding, FindingKind
from donegate.criteria.project_indicators import judge_indicators, manual_indicators
from donegate.gate.base_failures import Excuses
from donegate.gate.baseline import observe_base, observe_base_anew
from donegate.gate.cannot_see import NoTestRan
from donegate.gate.change import Change
from donegate.gate.first_look import FirstLook
from donegate.gate.gate import Judgement, judge, setup_failed
from donegate.gate.hidden.earlier_tasks import judge_earlier_tasks
from donegate.gate.hidden.extraction import tampered
from donegate.gate.hidden.feedback import BuilderFeedback
from donegate.gate.hidden.green import GreenRun
from donegate.gate.hidden.red import red_by_chance
from donegate.gate.hidden.unbuilt import sparing_builds
from donegate.gate.hidden.untidy import errors_of_checks
from donegate.gate.hidden.users_checks import judge_users_checks
from donegate.gate.leave import subjects_of
from donegate.gate.observer import Observer, SetupFailed, note_in_log
from donegate.gate.outages import require_own_fault, says_unreachable
from donegate.languages.commands import STATIC
from donegate.languages.diagnostics import file_of
from donegate.languages.paths import is_covered
from donegate.languages.syntax.tests import compare_tests
from donegate.run.steps.commit import make_candidate, with_checks
from donegate.run.steps.context import StepContext
from donegate.run.steps.gate_evidence import with_evidence_apart, with_speed_judged
from donegate.run.steps.gate_part import for_the_queue, judge_in_part, suits_a_batch
from donegate.run.steps.gate_plan import with_plan_judged
from donegate.run.steps.resubmission import red_before, submission_of
from donegate.run.steps.secrets import judge_secrets, without_secrets
from donegate.run.steps.turns import TURNS, Turn

_READ_FROM_FILES: tuple[FindingKind, ...] = (
    "leaked-secret",
    "lint-failed",
    "typecheck-failed",
    "conflict-marker",
    "message-refused",
)
_EMPTY = "Your change is empty: the folder's files are as they were before the task."


def gate(context: StepContext, step: Step) -> Gated:
    gated = _gated(context, step)
    verdict = "The gate is green." if gated.is_green else "\n".join(["The gate is red:", *gated.feedback])
    note_in_log(context.log(step), verdict)
    return gated


def _gated(context: StepContext, step: Step) -> Gated:
    a = step.progress.attempt
    if a.hidden and tampered(context.store, a.hidden):
        issue = "the hidden checks were changed after their red run"
        fault = _fault("checks-tampered", issue, "Retry the task, with the sandbox on.")
        return Gated(step.key, a.work or a.base, fault, feedback=(issue,), rival=step.rival)
    files = with_checks(context, a)
    submission = submission_of(context.store, a, files)
    if earlier := red_before(a, submission, is_rival=bool(step.rival)):
        return replace(earlier, rival=step.rival)
    observe, backend = partial(_observed, context, step, files), context.workspaces.backend
    if backend and backend.abilities.own_network:
        gated = TURNS.isolated_or_undisturbed(observe, _may_be_a_clash, context.on_action)
    else:
        gated = TURNS.undisturbed(observe, _may_be_a_clash, context.on_action)
    if _lacked_a_server(gated):
        # The tests of the base have just passed, so an outage that spoiled this gate is over.
        gated = TURNS.undisturbed(observe, _may_be_a_clash, context.on_action, is_repeat=True)
    if a.builds and (question := open_question(a.builds[-1])):
        asks = Finding("builder-asks", "minor", "", question, "See whether your answer calls for another task.")
        gated = _with(gated, Evaluation(findings=(asks,)))
    return replace(
        gated,
        feedback=_feedback(context, a, gated) if gated.evaluation.verdict == "FAIL" else (),
        manifests=tuple(Change(context.store, a.base, gated.candidate).manifests),
        to_confirm_by_hand=manual_indicators(context.config),
        submission=submission,
        rival=step.rival,
    )


def _may_be_a_clash(gated: Gated) -> bool:
    """Another job's tests may have had the port or the database. That must cost no round, and excuse no test."""
    if gated.evaluation.has("flaky-test"):
        return True
    blocking = {finding.kind for finding in gated.evaluation.findings if finding.blocks}
    is_read_from_files = bool(blocking) and blocking.issubset(_READ_FROM_FILES)
    return gated.evaluation.verdict == "FAIL" and not is_read_from_files


def _lacked_a_server(gated: Gated) -> bool:
    failures = [green.failure for green in gated.greens]
    failures += [finding.issue for finding in gated.evaluation.findings if finding.blocks]
    return any(map(says_unreachable, failures))


def _observed(context: StepContext, step: Step, files: str, turn: Turn) -> Gated:
    a = step.progress.attempt
    base = a.base
    in_doubt: Collection[int] = _failed_before(a)  # These checks have to pass twice.
    if turn.is_repeat:
        in_doubt = range(len(a.reds or ()))
    secrets = judge_secrets(context, base, files)
    with context.observer(step, base, files) as observer:
        # Against a base that was seen with no network, a test that skips itself for that would go unmissed.
        observer.isolates_tests = turn.is_isolated and observer.recall(base) is not None
        try:
            gated = _leaking(context, step, files, secrets)
            if gated is None:
                gated = _with(_judge(context, step, observer, files, in_doubt), secrets)
                gated = for_the_queue(context, step, observer, gated)
        except SetupFailed as failure:
            require_own_fault(observer, Change(context.store, base, files), failure)
            gated = Gated(step.key, files, setup_failed(failure))
        if turn.is_isolated and _may_be_a_clash(gated):
            observer.discard_results()
    return replace(gated, commands=gated.commands or observer.commands.by_name(*STATIC, "test"))


def _leaking(context: StepContext, step: Step, files: str, secrets: Evaluation) -> Gated | None:
    if secrets.verdict == "PASS":
        return None
    a, leak = step.progress.attempt, secrets.findings[0]
    candidate = without_secrets(context, a.base, files)  # Even a red one can be put on a branch.
    if (own := judge_secrets(context, a.base, a.work or a.base)).verdict == "FAIL":
        return Gated(step.key, candidate, own)
    fault = _fault("leaked-secret", "The hidden checks hold a secret value.", "They have to be written again.")
    return Gated(step.key, candidate, fault, bad_checks=f"{leak.location}: {leak.issue} {leak.remediation}")


def _judge(context: StepContext, step: Step, observer: Observer, files: str, in_doubt: Collection[int]) -> Gated:
    """First the hidden checks. Only once they pass is the candidate, which holds them, put to the rest."""
    a = step.progress.attempt
    work, baseline = Change(context.store, a.base, a.work or a.base), observe_base(observer, a.base)
    candidate, refusal = make_candidate(context, step.progress, observer, files) if work.paths else (files, None)
    if refusal and refusal.kind == "message-refused":  # Before any test, so that they run only once.
        return Gated(step.key, candidate, Evaluation(findings=(refusal,)))
    checks = GreenRun(observer, a.checks, a.reds, a.hidden, baseline) if a.checks and a.reds and a.hidden else None
    if checks:
        _get_past_leftovers(checks, candidate, a.base)
    greens = checks.confirmed(candidate, checks.on(candidate), in_doubt) if checks else ()
    item = step.progress.task.item
    met = checks.by_intent(greens) if checks else judge_users_checks(observer, item, a.base, baseline, candidate)
    gated = Gated(step.key, candidate, met, greens=greens)
    if not work.paths:
        return _with(gated, _fault("empty-diff", _EMPTY, "Make the change, and leave it in the files."))
    if gated.evaluation.verdict == "FAIL":
        return _with_more_to_tell(gated, a, observer, work)
    if refusal:
        gated = _with(gated, Evaluation(findings=(refusal,)))

    new_files = [path for path in (a.hidden.hashes if a.hidden else ()) if path not in work.old.paths]
    change = Change(context.store, a.base, candidate, also_tests=new_files)
    judgement = _judge_candidate(context, step, observer, work, change, checks)
    ran = (judgement.commands or observer.commands).by_name(*STATIC, "test")
    gated = replace(gated, failing=judgement.failing, commands=ran, is_partial=judgement.is_partial)
    gated = _with(gated, judgement.evaluation)
    gated = with_plan_judged(context, step, observer, gated)
    if gated.evaluation.verdict == "FAIL":
        return _with_other_causes(gated, a, work, change, checks)
    gated = _with_proof(gated, a, observer, change, checks)
    if checks is None:
        return gated
    return with_evidence_apart(context, step, with_speed_judged(gated, checks), checks, _may_change(a, work))


def _get_past_leftovers(checks: GreenRun, candidate: str, base: str) -> None:
    """A test run that broke off may have left a database behind, which the suite clears away and a check does not.

    So a check that now fails before its first test gets another try, after the suite has run on the base.
    """
    observer, stalled = checks.observer, set()
    checks.observe(candidate)
    for check, red in zip(checks.checks.checks, checks.reds, strict=True):
        run = observer.tests(candidate, check.run)
        if red.tests and run.exit_code and not (run.tests or run.load_errors or run.timed_out):
            stalled.add(check.run)
    if stalled:
        observe_base_anew(observer, base)
    for command in stalled:
        observer.tests(candidate, command, again=True)


def _failed_before(a: Attempt) -> set[int]:
    """The positions of the checks that an earlier submission failed."""
    earlier = [*a.rounds, *(rival.gated for rival in a.rivals if rival.gated)]
    positions = range(len(a.reds or ()))
    return {i for gated in earlier for i, green in zip(positions, gated.greens, strict=False) if not green.passed}


def _with_more_to_tell(gated: Gated, a: Attempt, observer: Observer, work: Change) -> Gated:
    """Where a check fails. The work alone is judged, so that no output can show that check.

    This also finds out whether it is the environment that has failed. Where that may be so, the whole suite runs.
    """
    look = None if _may_be_the_environment(gated, a) else FirstLook(_failed_tests(a), has_failed=True)
    try:
        judgement = judge(observer, work, may_change=_may_change(a, work), strict=True, look=look)
    except NoTestRan:  # The task is to make the suite run, and its check has just said that it does not.
        return gated
    return replace(_with(gated, judgement.evaluation), failing=judgement.failing)


def _may_be_the_environment(gated: Gated, a: Attempt) -> bool:
    """A server is missing, or other work has failed the checks in the very same words."""
    failures = [green.failure for green in gated.greens]
    is_repeat = any(failures == [green.failure for green in earlier.greens] for earlier in a.rounds[-1:])
    return is_repeat or _lacked_a_server(gated)


def _failed_tests(a: Attempt) -> set[str]:
    findings = (finding for gated in a.rounds for finding in gated.evaluation.findings if finding.blocks)
    return {test for finding in findings for test in finding.tests}


def _judge_candidate(
    context: StepContext, step: Step, observer: Observer, work: Change, change: Change, checks: GreenRun | None
) -> Judgement:
    a, evaluation = step.progress.attempt, Evaluation()
    may_change = _may_change(a, work)
    hidden_tests = {test for green in checks.on(change.head) for test in green.tests} if checks else set()
    if checks:
        # A project's first test settings are the builder's to write.
        own = may_change if a.has_runner else (*may_change, *work.settings("test"))
        evaluation += Evaluation(findings=tuple(checks.interference(work, change.head, own)))
    unseen = _unseen(work, change)
    look = FirstLook(_failed_tests(a))
    judge_whole = partial(
        judge, observer, change, may_change=may_change, strict=True, exempt=unseen, checks=hidden_tests, look=look
    )
    judge_whole = partial(judge_whole, lints_exempt=may_write_again(a) and not a.accepted)
    if step.may_be_partial and suits_a_batch(context, step):
        judgement = judge_in_part(observer, change, judge_whole)
    else:
        judgement = judge_whole()
    evaluation += judgement.evaluation
    if judgement.is_first_look:
        return Judgement(evaluation, commands=judgement.commands)
    evaluation += judge_indicators(observer, change, context.config)
    evaluation += _judge_earlier(step, observer, change, may_change, (judgement.commands or observer.commands).test)
    return dataclasses.replace(judgement, evaluation=evaluation)


def _judge_earlier(
    step: Step, observer: Observer, change: Change, may_change: Collection[str], suite: str | None
) -> Evaluation:
    """A review may outdate a test of its own pull request. The suite's judge says what may become of that."""
    follow_up = step.progress.task.follow_up
    if follow_up is None:
        return judge_earlier_tasks(observer, change, step.earlier, suite)
    outdated = Excuses(may_change, may_change) if follow_up.kind != "update" else Excuses()
    binding = [(task, check, tests) for task, check, tests in step.earlier if not any(map(outdated.covers, tests))]
    return judge_earlier_tasks(observer, change, binding, suite, follow_up.head)


def _with_other_causes(gated: Gated, a: Attempt, work: Change, change: Change, checks: GreenRun | None) -> Gated:
    """A red gate may be the check-writer's to mend, or the arbiter's to excuse."""
    blocking, unseen = [finding for finding in gated.evaluation.findings if finding.blocks], _unseen(work, change)
    if checks:
        failing = [f.test for f in blocking if f.kind == "new-test-fails" and f.test and file_of(f.test) in unseen]
        faults = (checks.outside_checks(change.head, failing), errors_of_checks(checks.observer, work, blocking))
        gated = replace(gated, bad_checks="\n".join(filter(None, faults)))
    if not _must_keep_tests(a, work) and all(finding.is_open for finding in blocking):
        subjects = (subject for finding in blocking for subject in subjects_of(finding))
        gated = replace(gated, test_edits_to_allow=tuple(dict.fromkeys(subjects)))
    return gated


def _with_proof(gated: Gated, a: Attempt, observer: Observer, change: Change, checks: GreenRun | None) -> Gated:
    """How much a green gate proves."""
    if checks and (doubt := _doubt_of_checks(gated, observer, change, checks)):
        return replace(gated, proof="unproven", bad_checks=doubt)
    for finding in gated.evaluation.findings:
        if checks and finding.kind == "weak-proof" and finding.test:
            return replace(gated, proof="unproven", bad_checks=f"{finding.issue} {finding.remediation}")
    is_doubtful = change.unswappable or gated.evaluation.has("runner-lies")
    return replace(gated, proof="proven" if checks and not (a.no_proof or is_doubtful) else "unproven")


def _doubt_of_checks(gated: Gated, observer: Observer, change: Change, checks: GreenRun) -> str:
    """Red, green and red again: a service that was down for the red run has proven nothing."""
    with sparing_builds(observer, change.head, checks.red_commands):
        vacuous = checks.why_vacuous(change, gated.greens)
        return vacuous or red_by_chance(observer, checks.hidden, checks.checks, checks.reds, change.head)


def _feedback(context: StepContext, a: Attempt, gated: Gated) -> tuple[str, ...]:
    feedback = BuilderFeedback(context.store, a.base, a.checks, a.hidden)
    blocking = [finding for finding in gated.evaluation.findings if finding.blocks]
    if empty := [finding for finding in blocking if finding.kind == "empty-diff"]:
        return tuple(feedback.on_findings(empty))  # That the checks fail as they did on the base is no news.
    if not gated.greens:
        return tuple(feedback.on_findings(blocking))
    return (*feedback.on_checks(gated.greens), *feedback.on_findings(f for f in blocking if f.kind != "check-failed"))


def _must_keep_tests(a: Attempt, work: Change) -> bool:
    """A change to source that is declared to need no proof must leave every old test as it is, and passing."""
    return bool(a.no_proof and work.source)


def _may_change(a: Attempt, work: Change) -> tuple[str, ...]:
    if _must_keep_tests(a, work):
        return ()
    return (*a.may_change, *a.allowed_test_edits, *_rewritten_by_check_writer(a, work))


def _rewritten_by_check_writer(a: Attempt, work: Change) -> list[str]:
    """To rewrite or remove a test, in a file that it has listed, is to name that test."""
    if a.hidden is None:
        return []
    written, tests = work.store.tree(a.hidden.commit), list[str]()
    for path in a.hidden.hashes:
        edit = compare_tests(path, work.old.read(path), written.read(path)) if is_covered(path, a.may_change) else None
        if edit:
            tests += (f"{path}::{name}" for name in sorted(edit.changed | edit.removed))
    return tests


def _unseen(work: Change, change: Change) -> set[str]:
    """The candidate's changed files that the builder has had no hand in."""
    return set(change.paths) - set(work.paths)


def _with(gated: Gated, more: Evaluation) -> Gated:
    return replace(gated, evaluation=gated.evaluation + more)


def _fault(kind: FindingKind, issue: str, remedy: str) -> Evaluation:
    return Evaluation(findings=(Finding(kind, "critical", "", issue, remedy),))
