"""Gathering the evidence for each indicator, and judging it."""

import shlex
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

from msgspec import Struct

from donegate.core.verdict import Evaluation, Finding, IndicatorResult, Verdict
from donegate.criteria.coverage import observe_coverage
from donegate.criteria.criteria import Indicator
from donegate.criteria.evidence import CommandRun, Evidence, exited, inside, never_ran, quoted, read_inside
from donegate.criteria.presence import observe_file
from donegate.criteria.quantities import Unreadable
from donegate.criteria.sarif import observe_sarif
from donegate.criteria.thresholds import Bounds, compare_extract, parse_threshold
from donegate.system.process import Shell
from donegate.system.text import one_line, plain


class Attestation(Struct, frozen=True):
    """Someone's word on a manual indicator, for the tree that is judged."""

    by: str
    agent: bool = False
    holds: bool = True
    note: str = ""
    concerns: tuple[str, ...] = ()  # What else the agent wants the user to know.


def measure(
    indicators: Sequence[Indicator],
    shell: Shell,
    *,
    timeout: float,
    changed_lines: Mapping[str, Collection[int]] | None = None,
    attestations: Mapping[str, Attestation] = MappingProxyType({}),
) -> Evaluation:
    """Results come in the order given.

    One command can change what another finds. So that the order given never changes a verdict, commands run in the
    order of their indicators' names, and files are looked at after them.
    """
    measurer = _Measurer(shell, timeout, changed_lines, attestations)
    seen = {i: measurer.observe(i) for i in sorted(indicators, key=lambda i: (i.run is None, i.name))}
    return sum((_judged(indicator, seen[indicator]) for indicator in indicators), Evaluation())


@dataclass(frozen=True)
class _Measurer:
    shell: Shell
    timeout: float
    changed_lines: Mapping[str, Collection[int]] | None
    attestations: Mapping[str, Attestation]

    def observe(self, indicator: Indicator) -> Evidence:
        try:
            if indicator.file:
                return observe_file(self.shell.path, indicator.file, indicator.section, indicator.symbol)
            if indicator.run is None:
                return _attested(indicator.name, self.attestations.get(indicator.name))
            if indicator.tests:
                return self._tests(indicator, indicator.run)
            if report := indicator.sarif or indicator.coverage:
                return self._report(indicator, indicator.run, report)
            return self._command(indicator, indicator.run)
        except Unreadable as why:
            return Evidence(False, str(why), str(why), "Correct the indicator, or what it reads.")

    def _tests(self, indicator: Indicator, command: str) -> Evidence:
        from donegate.criteria.named_tests import observe_tests

        names = indicator.tests if isinstance(indicator.tests, tuple) else ()
        return observe_tests(self.shell, command, names, timeout=self.timeout, lenient=indicator.tests == "auto")

    def _command(self, indicator: Indicator, command: str) -> Evidence:
        run = CommandRun.of(self.shell, command, self.timeout)
        if failure := never_ran(command, run.done, self.timeout):
            return failure
        if run.done.exit_code or indicator.expect is None:
            return exited(command, run.done.exit_code, run.done.output, self.shell.path)
        threshold = parse_threshold(indicator.expect, indicator.tolerance)
        try:
            if indicator.extract:
                passed, actual = compare_extract(threshold, run.extract(indicator.extract))
            else:
                passed, actual = run.compare(threshold)
        except Unreadable as why:
            remedy = "Make the command print the value as a plain number or word, or pick it out with extract."
            return Evidence(False, str(why), run.details, remedy)
        return Evidence(passed, actual, run.details)

    def _report(self, indicator: Indicator, command: str, name: str) -> Evidence:
        root = self.shell.path
        if indicator.changed and self.changed_lines is None:
            remedy = "Run this in a git repository, with --base naming the commit to compare with."
            return Evidence(False, "the changed lines are not known", "there is no base to compare with", remedy)
        before = _settled_stamp(inside(root, name))
        done = self.shell.run(command, timeout=self.timeout)
        if failure := never_ran(command, done, self.timeout):
            return failure
        after = _stamp(inside(root, name))
        # An analyser that finds something exits with a small code; from 126 up, it is the shell's or a signal's.
        if done.exit_code and not (indicator.sarif and after not in (None, before) and 0 < done.exit_code < 126):
            return exited(command, done.exit_code, done.output, root)
        if after in (None, before):
            actual = f"{name} was not written"
            if after is not None:
                actual = f"{name} is stale: left over from an earlier run"
            evidence = quoted(command, f"did not write {name}", done.output)
            return Evidence(False, actual, evidence, f"Make this indicator's own command write {name}.")
        bounds = parse_threshold(indicator.expect or 0, indicator.tolerance)
        assert isinstance(bounds, Bounds)
        data = read_inside(root, name)
        if indicator.sarif:
            level = indicator.level or "warning"
            return observe_sarif(data, name, root, level=level, bounds=bounds, exit_code=done.exit_code)
        changed = self.changed_lines if indicator.changed else None
        return observe_coverage(data, name, root, bounds=bounds, changed=changed)


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_ino


def _settled_stamp(path: Path) -> tuple[int, int, int] | None:
    """The file's stamp, once the file system's clock has moved on far enough for a rewrite to change it."""
    if stamp := _stamp(path):
        tick = 0.02 if stamp[0] % 10**9 else 2.0
        time.sleep(min(max(stamp[0] / 1e9 + tick - time.time(), 0), tick))
    return stamp


def _attested(name: str, word: Attestation | None) -> Evidence:
    if word is None:
        remedy = f"Check it, then repeat `donegate evaluate` with --attest {shlex.quote(name)} --by YOUR_NAME."
        return Evidence(False, "not attested", "manual: nobody has attested it for the tree as it is now", remedy)
    who = word.by
    if word.agent:
        who = f"the reviewer agent {who}"
    actual = f"attested by {who}"
    if not word.holds:
        actual = f"not {actual}"
    evidence = f"manual: {actual}; a claim, not a measurement"
    if word.note:
        evidence += f"\n{word.note}"
    return Evidence(word.holds, actual, evidence, f"Settle this, then have it attested: {one_line(word.note, 500)}")


def _judged(indicator: Indicator, seen: Evidence) -> Evaluation:
    target, actual = one_line(_target(indicator), 500), one_line(seen.actual, 500)
    status: Verdict = "PASS" if seen.passed else "FAIL"
    result = IndicatorResult(indicator.name, indicator.category, status, plain(seen.details), target, actual)
    if seen.passed:
        return Evaluation((result,))
    remedy = seen.remedy or f"Change the work until `{one_line(indicator.run or '')}` gives {target}."
    finding = Finding(
        kind="indicator",
        severity=indicator.severity,
        location=one_line(seen.location or indicator.source, 500),
        issue=f"{indicator.name}: {actual} (target: {target})",
        remediation=plain(indicator.remediation or remedy),
        assign_to=one_line(indicator.assign_to or ("reviewer" if indicator.manual else "builder")),
    )
    return Evaluation((result,), (finding,))


def _target(indicator: Indicator) -> str:
    if indicator.manual:
        return "attested"
    if indicator.section:
        return f'{indicator.file} has the section "{indicator.section}"'
    if indicator.file and indicator.symbol:
        return f"{indicator.file} defines {indicator.symbol}"
    if indicator.file:
        return f"{indicator.file} exists"
    if indicator.tests is True:
        return "tests pass"
    if indicator.tests:
        return f"{', '.join(indicator.tests)} seen to pass"
    if indicator.expect is None:
        return "0 results" if indicator.sarif else "exit 0"
    expect = str(indicator.expect)
    if isinstance(indicator.expect, bool):
        expect = expect.lower()
    if indicator.tolerance:
        return f"{expect} (tolerance {indicator.tolerance})"
    return expect
