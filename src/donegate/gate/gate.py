"""The gate that `run` and `verify` share: the repository's own commands and the rules, on one change."""

import contextlib
import dataclasses
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from donegate.config import VerifyConfig
from donegate.core.failing import FailingTest
from donegate.core.verdict import Evaluation, Finding, IndicatorResult
from donegate.errors import UserError
from donegate.gate.added_lines import judge_lines
from donegate.gate.baseline import observe_base
from donegate.gate.cannot_see import EnvironmentFault
from donegate.gate.causes import by_cause
from donegate.gate.change import Change
from donegate.gate.first_look import SLOW_SECONDS, FirstLook, judge_nearby
from donegate.gate.leave import Leave, with_flag
from donegate.gate.listed_base import listed_base
from donegate.gate.migrations import unconfined_migration
from donegate.gate.observer import Observer, SetupFailed
from donegate.gate.outages import require_own_fault
from donegate.gate.reach import carry_over, reach_of, using
from donegate.gate.static import judge_commands
from donegate.gate.suite.comparison import Comparison
from donegate.gate.suite.judge import judge_suite
from donegate.gate.switches import switch_findings
from donegate.git.store import Store
from donegate.languages.commands import Commands, commands_across, detect_commands, require_folders
from donegate.languages.runners.results import TestResult
from donegate.languages.setup_errors import what_failed


@dataclass(frozen=True)
class Judgement:
    evaluation: Evaluation
    proving: tuple[TestResult, ...] = ()
    failing: tuple[FailingTest, ...] = ()  # All that fails with the change, by its fault or not.
    lacks_word: bool = False  # Some of that failed on the base too, and nobody has allowed it.
    commands: Commands | None = None  # Those that ran, which leave out what the change cannot reach.
    is_first_look: bool = False  # It has failed, and the whole suite has not run.
    is_partial: bool = False  # It has passed, and the whole suite has not run.


def commands_for(store: Store, base: str, head: str, configured: VerifyConfig) -> Commands:
    """The base's commands. A project that has no test command yet may gain one, and nothing is lost by running it."""
    require_folders(configured, store.tree(base), store.tree(head))
    if head == base:
        return detect_commands(store.tree(base), configured)
    return commands_across(store.tree(base), store.tree(head), configured)


def judge(
    observer: Observer,
    change: Change,
    *,
    may_change: Collection[str] = (),
    strict: bool = False,
    exempt: Collection[str] = (),
    checks: Collection[str] = (),
    look: FirstLook | None = None,
    lints_exempt: bool = False,
) -> Judgement:
    """With `strict`, as in `run`, a behaviour change has to be allowed, and the proof is the hidden checks' job.

    `exempt` files are not held to the rules on added lines, nor to lint unless it `lints_exempt`. `checks` are the ids
    of the hidden tests. With a `look`, a change may fail before a slow suite has run.
    """
    commands, left_out = reach_of(observer, change)
    leave = Leave(may_change, strict, checks, unlinted=() if lints_exempt else exempt)
    with using(observer, commands):
        judgement = None
        if look:
            judgement = _failed_at_first_look(observer, change, leave, exempt, look)
        elif not strict and not left_out.results:
            judgement = _proven_against_a_list(observer, change, leave, exempt)
        judgement = judgement or _judge(observer, change, leave, exempt)
    if commands is not observer.commands and judgement.evaluation.verdict == "PASS":
        carry_over(observer, commands, change)
    return dataclasses.replace(judgement, evaluation=judgement.evaluation + left_out, commands=commands)


def _failed_at_first_look(
    observer: Observer, change: Change, leave: Leave, exempt: Collection[str], look: FirstLook
) -> Judgement | None:
    """None unless the suite is slow, and the round is certain to fail without it."""
    if not observer.commands.test:
        return None
    baseline = observe_base(observer, change.base, change.head)
    if baseline.seconds < SLOW_SECONDS:
        return None
    try:
        nearby = judge_nearby(observer, change, baseline, look)
        if nearby is None:
            return None
        commands = _judge_commands(observer, change, leave)
    except SetupFailed:
        return None
    tests = replace(nearby, findings=_as_shown(nearby.findings, leave))
    evaluation = tests + commands + _judge_lines(observer, change, leave, exempt)
    is_certain = any(finding.blocks and not finding.is_open for finding in evaluation.findings)
    if is_certain or look.has_failed:
        return Judgement(evaluation, is_first_look=True)
    return None


def _proven_against_a_list(
    observer: Observer, change: Change, leave: Leave, exempt: Collection[str]
) -> Judgement | None:
    """None unless the change passes and is proven. For any other answer, the base's whole suite has to run."""
    stand_in = listed_base(observer, change)
    if stand_in is None:
        return None
    observer.stand_ins[observer.slot(change.base)] = stand_in
    with contextlib.suppress(UserError):
        judgement = _judge(observer, change, leave, exempt)
        if judgement.proving and judgement.evaluation.verdict == "PASS":
            return judgement
    observer.stand_ins.clear()
    return None


def _judge_lines(observer: Observer, change: Change, leave: Leave, exempt: Collection[str]) -> Evaluation:
    switches = switch_findings(change, observer.commands.test or "", strict=leave.is_run)
    return judge_lines(change, exempt, _as_shown(switches, leave))


def _judge_commands(observer: Observer, change: Change, leave: Leave) -> Evaluation:
    commands = judge_commands(observer, change, leave.unlinted)
    findings = _as_shown(commands.findings, leave)
    waived = not any(finding.blocks for finding in findings)
    return Evaluation(tuple(replace(r, status="PASS") if waived else r for r in commands.results), findings)


def _judge(observer: Observer, change: Change, leave: Leave, exempt: Collection[str]) -> Judgement:
    lines = _judge_lines(observer, change, leave, exempt)
    migration = unconfined_migration(observer, change)
    try:
        suite = None
        if observer.commands.test:
            suite = judge_suite(observer, change, seek_proof=not leave.is_run, checks=leave.checks)
        commands = _judge_commands(observer, change, leave)
    except SetupFailed as failure:
        require_own_fault(observer, change, failure)
        return Judgement(setup_failed(failure) + lines)
    except EnvironmentFault as fault:
        if migration is None:
            raise
        raise EnvironmentFault(f"{fault}\n{migration.location}: {migration.issue} {migration.remediation}") from None
    if migration:
        lines += Evaluation(findings=(migration,))
    if suite is None:
        return Judgement(commands + lines)
    of_tests = _as_shown(suite.findings, leave, suite.comparison)
    failed = any(finding.blocks for finding in of_tests)
    target = "every test that passed before is accounted for"
    tests = IndicatorResult(
        "tests", "functionality", "FAIL" if failed else "PASS", observer.commands.test or "", target, suite.summary
    )
    evaluation = Evaluation((tests, *suite.results), of_tests) + commands + lines
    return Judgement(evaluation, suite.proving, suite.failing, suite.lacks_word)


def setup_failed(failure: SetupFailed) -> Evaluation:
    issue = f"`{failure.command}` fails:\n{what_failed(failure.result.output)}"
    finding = Finding("setup-failed", "critical", "", issue, "Mend the manifest, and keep its lock file in step.")
    result = IndicatorResult(
        "setup", "completeness", "FAIL", failure.command, "exit 0", f"exit {failure.result.exit_code}"
    )
    return Evaluation((result,), (finding,))


def _as_shown(findings: Iterable[Finding], leave: Leave, suite: Comparison | None = None) -> tuple[Finding, ...]:
    merged = by_cause(leave.applied(list(findings), suite))
    return merged if leave.is_run else tuple(map(with_flag, merged))
