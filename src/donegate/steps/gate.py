"""The gate: a clean checkout of the very commit that would land, its hidden checks, and the repository's commands."""

import shlex
from collections.abc import Sequence

from msgspec.structs import replace

from donegate.core.checks import Checks, Green
from donegate.core.decide import Step
from donegate.core.events import Gated
from donegate.core.state import Attempt
from donegate.core.verdict import Evaluation, Finding, IndicatorResult, Verdict
from donegate.judging.baseline import observe_base
from donegate.judging.change import Change
from donegate.judging.gate import judge, setup_failed, subject
from donegate.judging.hidden.extraction import tampered
from donegate.judging.hidden.feedback import Feedback
from donegate.judging.hidden.green import GreenRun
from donegate.judging.lab import Lab, SetupFailed
from donegate.judging.mutation import Probe, judge_mutants
from donegate.judging.output import first_errors
from donegate.judging.project_indicators import judge_indicators, manual_indicators
from donegate.judging.runners.results import SuiteRun
from donegate.steps.commit import make_candidate, with_checks
from donegate.steps.site import Site
from donegate.text import counted
from donegate.upkeep.keys import leaked_keys

_NEED_LEAVE = ("behaviour-change", "checks-need-test-edits")


def gate(site: Site, step: Step) -> Gated:
    key, a = step.progress.task.key, step.progress.attempt
    work = a.work or a.base
    if a.hidden and tampered(site.store, a.hidden):
        issue = "the hidden checks were changed after their red run"
        finding = Finding("checks-tampered", "critical", "", issue, "Retry the task, with the sandbox on.")
        return Gated(key, work, Evaluation(findings=(finding,)), feedback=(issue,), rival=step.rival)
    files = with_checks(site, a)
    with site.lab(step, a.base, files) as lab:
        try:
            gated = _leaking(site, step, files) or _judge(site, step, lab, files)
        except SetupFailed as failure:
            gated = Gated(key, files, setup_failed(failure))
    notes = []
    if gated.evaluation.verdict == "FAIL":
        feedback = Feedback(site.store, a.base, a.checks, a.hidden)
        others = [f for f in gated.evaluation.findings if f.blocks and f.kind != "check-failed"]
        notes = (feedback.on_checks(gated.greens) if gated.greens else []) + feedback.on_findings(others)
    commands = site.commands(a.base) | ({"test": lab.commands.test} if lab.commands.test else {})
    manifests = tuple(Change(site.store, a.base, gated.candidate).manifests)
    gated = replace(gated, manifests=manifests, rival=step.rival)
    return replace(gated, feedback=tuple(notes), commands=commands, unattested=manual_indicators(site.config))


def _leaking(site: Site, step: Step, files: str) -> Gated | None:
    a = step.progress.attempt
    if not (leaks := leaked_keys(site.store, a.base, files)):
        return None
    if own := leaked_keys(site.store, a.base, a.work or a.base):
        return Gated(step.key, files, Evaluation(findings=own))
    fault = _fault("leaked-key", "The hidden checks hold a secret value.", "They have to be written again.")
    return Gated(step.key, files, fault, bad_checks=f"{leaks[0].location}: {leaks[0].issue} {leaks[0].remediation}")


def _judge(site: Site, step: Step, lab: Lab, files: str) -> Gated:
    key, a = step.progress.task.key, step.progress.attempt
    work = Change(site.store, a.base, a.work or a.base)
    # A change that is declared to need no proof must leave every old test as it is, and passing.
    frozen = bool(a.no_proof and work.source)
    may_change = () if frozen else a.may_change + a.leave
    baseline, _ = observe_base(lab, a.base, site.root)
    candidate, refusal = make_candidate(site, step.progress, lab, files) if work.paths else (files, None)
    checks = GreenRun(lab, a.checks, a.reds, a.hidden, baseline) if a.checks and a.reds and a.hidden else None
    greens = checks.on(candidate) if checks else ()
    evaluation = _of_checks(a.checks, greens) if a.checks and greens else Evaluation()
    if not work.paths:
        return Gated(
            key, candidate, evaluation + _fault("empty-diff", "Nothing has changed.", "Make the change."), None, greens
        )
    if evaluation.verdict == "FAIL":
        # For more to tell the builder. Its work alone is judged, so that no output can show a failing check.
        rest = judge(lab, work, site.root, may_change=may_change, strict=True).evaluation
        return Gated(key, candidate, evaluation + rest, None, greens)

    change = Change(
        site.store, a.base, candidate, [p for p in (a.hidden.hashes if a.hidden else ()) if p not in work.old.paths]
    )
    if refusal:
        evaluation += _fault("hook-refused", refusal, "Fix what the hook reports.")
    if checks:
        # A project's first test settings are the builder's to write.
        evaluation += _of_interference(
            checks, work, candidate, may_change if a.has_runner else (*may_change, *work.settings("test"))
        )
    unseen = set(change.paths) - set(work.paths)
    evaluation += judge(lab, change, site.root, may_change=may_change, strict=True, exempt=unseen).evaluation
    evaluation += judge_indicators(lab, change, site.config)
    evaluation += _of_earlier_tasks(lab, step, candidate)
    if site.companion:
        evaluation += site.companion.judge(site, step, lab, candidate)
    if evaluation.verdict == "FAIL":
        failing = (f.test for f in evaluation.findings if f.kind == "new-test-fails" and f.test)
        strays = checks.strays(candidate, (test for test in failing if test.split("::")[0] in unseen)) if checks else ""
        needs_leave = () if frozen else _needing_leave(evaluation)
        return Gated(key, candidate, evaluation, None, greens, needs_leave=needs_leave, bad_checks=strays)

    vacuous = checks.vacuous(change, greens) if checks else ""
    if site.config.run.mutation_seconds and not vacuous:
        evaluation += judge_mutants(lab, change, _probes(lab, a), site.config.run.mutation_seconds)
    is_doubtful = change.unswappable or any(finding.kind == "runner-lies" for finding in evaluation.findings)
    proven = checks is not None and not (vacuous or a.no_proof or is_doubtful)
    return Gated(key, candidate, evaluation, "proven" if proven else "unproven", greens, bad_checks=vacuous)


def _of_checks(checks: Checks, greens: Sequence[Green]) -> Evaluation:
    results, findings = [], []
    for intent in checks.intents:
        own = [green for check, green in zip(checks.checks, greens, strict=True) if check.intent == intent.id]
        passed = sum(green.passed for green in own)
        name, actual = f"{intent.id}: {intent.text}", f"{passed} of {counted(len(own), 'check')} passed"
        if all(check.before == "pass" for check in checks.checks if check.intent == intent.id):
            actual += ", but passed on the base too" if own else ""
        status: Verdict = "PASS" if passed == len(own) else "FAIL"
        results.append(IndicatorResult(name, "functionality", status, "hidden checks", "all pass", actual))
        if passed < len(own):
            findings.append(Finding("check-failed", "critical", "", f"{intent.id} is not met.", intent.text))
    return Evaluation(tuple(results), tuple(findings))


def _of_interference(checks: GreenRun, work: Change, candidate: str, may_change: tuple[str, ...]) -> Evaluation:
    """Whether the checks passed thanks to something other than the new source."""
    if checks.rewrote_files(candidate):
        return _fault("checks-rewritten", "Running your code rewrites test files.", "Remove what does that.")
    pristine = checks.under_old_settings(work, candidate, may_change)
    if pristine is None or all(green.passed for green in pristine):
        return Evaluation()
    edited = work.settings("test") + work.tests + work.inline
    issue = "The acceptance checks pass only with your changes to test code or test settings."
    remedy = "Restore it, and make the source meet the intents."
    return Evaluation(
        findings=tuple(Finding("checks-need-test-edits", "critical", p, issue, remedy) for p in edited or [""])
    )


def _of_earlier_tasks(lab: Lab, step: Step, candidate: str) -> Evaluation:
    """The checks of tasks that this one was built without. Those that are tests of the suite have just run with it."""
    findings, base = [], step.progress.attempt.base
    is_named = any(tests for _, _, tests in step.earlier)
    in_suite = {test.id for test in lab.tests(candidate).tests} if is_named and lab.commands.test else set()
    # The merge queue waits for this, so those that go by their exit code are tried in one sandbox first.
    together = " && ".join(f"sh -c {shlex.quote(check.run)}" for _, check, tests in step.earlier if not tests)
    all_pass = bool(together) and lab.run(candidate, together).ok
    for task, check, tests in step.earlier:
        if in_suite.issuperset(tests) if tests else all_pass:
            continue
        run = lab.tests(candidate, check.run)
        if _fails(run, tests) and not _fails(lab.tests(base, check.run), tests):
            issue = (
                f"{task} landed meanwhile, and your change breaks its check `{check.run}`:\n{first_errors(run.output)}"
            )
            findings.append(Finding("breaks-earlier-task", "critical", "", issue, "Make the two work together."))
    return Evaluation(findings=tuple(findings))


def _fails(run: SuiteRun, tests: Sequence[str]) -> bool:
    passed = {test.id for test in run.tests if test.outcome == "passed"}
    return not passed.issuperset(tests) if tests else bool(run.exit_code) or run.timed_out


def _needing_leave(evaluation: Evaluation) -> tuple[str, ...]:
    blocking = [finding for finding in evaluation.findings if finding.blocks]
    return tuple(dict.fromkeys(map(subject, blocking))) if all(f.kind in _NEED_LEAVE for f in blocking) else ()


def _probes(lab: Lab, a: Attempt) -> list[Probe]:
    commands = [check.run for check in a.checks.checks] if a.checks and a.reds else []
    return [(command, None) for command in dict.fromkeys([*commands, lab.commands.test]) if command]


def _fault(kind: str, issue: str, remedy: str) -> Evaluation:
    return Evaluation(findings=(Finding(kind, "critical", "", issue, remedy),))
