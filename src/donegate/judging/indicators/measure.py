"""Gathering the evidence for each indicator, and judging it."""

import re
import shlex
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

from msgspec import Struct

from donegate.core.verdict import Evaluation, Finding, IndicatorResult, Verdict
from donegate.judging.indicators.coverage import observe_coverage
from donegate.judging.indicators.criteria import Indicator
from donegate.judging.indicators.observation import Observation, exited, inside, never_ran, quoted, read_inside
from donegate.judging.indicators.presence import observe_file
from donegate.judging.indicators.quantities import Unreadable
from donegate.judging.indicators.sarif import observe_sarif
from donegate.judging.indicators.thresholds import Bounds, compare_extract, compare_output, parse_threshold
from donegate.process import KEPT_BYTES, Finished, Shell
from donegate.text import one_line, plain


class Attestation(Struct, frozen=True):
    """Someone's word on a manual indicator, for the tree that is judged."""

    by: str
    agent: bool = False
    holds: bool = True
    note: str = ""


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
    observer = _Observer(shell, timeout, changed_lines, attestations)
    seen = {i: observer.observe(i) for i in sorted(indicators, key=lambda i: (i.run is None, i.name))}
    return sum((_judged(indicator, seen[indicator]) for indicator in indicators), Evaluation())


@dataclass(frozen=True)
class _Observer:
    shell: Shell
    timeout: float
    changed_lines: Mapping[str, Collection[int]] | None
    attestations: Mapping[str, Attestation]

    def observe(self, indicator: Indicator) -> Observation:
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
            return Observation(False, str(why), str(why), "Correct the indicator, or what it reads.")

    def _tests(self, indicator: Indicator, command: str) -> Observation:
        from donegate.judging.indicators.named_tests import observe_tests

        names = indicator.tests if isinstance(indicator.tests, tuple) else ()
        return observe_tests(self.shell, command, names, timeout=self.timeout, lenient=indicator.tests == "auto")

    def _command(self, indicator: Indicator, command: str) -> Observation:
        stdout = _Stdout()
        done = self.shell.run(command, timeout=self.timeout, on_line=stdout.add, merge_stderr=False)
        if failure := self._never_ran(command, done):
            return failure
        if done.exit_code or indicator.expect is None:
            return exited(command, done.exit_code, done.output, self.shell.path)
        evidence = quoted(command, "exited 0", done.output)
        try:
            passed, actual = _compare(indicator, indicator.expect, plain(stdout.text()), plain(done.output))
        except Unreadable as why:
            remedy = "Make the command print the value as a plain number or word, or pick it out with extract."
            return Observation(False, str(why), evidence, remedy)
        return Observation(passed, actual, evidence)

    def _report(self, indicator: Indicator, command: str, name: str) -> Observation:
        root = self.shell.path
        if indicator.changed and self.changed_lines is None:
            remedy = "Run this in a git repository, with --base naming the commit to compare with."
            return Observation(False, "the changed lines are not known", "there is no base to compare with", remedy)
        before = _settled_stamp(inside(root, name))
        done = self.shell.run(command, timeout=self.timeout)
        if failure := self._never_ran(command, done):
            return failure
        after = _stamp(inside(root, name))
        # An analyser that finds something exits with a small code; from 126 up, it is the shell's or a signal's.
        if done.exit_code and not (indicator.sarif and after not in (None, before) and 0 < done.exit_code < 126):
            return exited(command, done.exit_code, done.output, root)
        if after in (None, before):
            actual = f"{name} was not written" if after is None else f"{name} is stale: left over from an earlier run"
            evidence = quoted(command, f"did not write {name}", done.output)
            return Observation(False, actual, evidence, f"Make this indicator's own command write {name}.")
        bounds = parse_threshold(indicator.expect or 0, indicator.tolerance)
        assert isinstance(bounds, Bounds)
        data = read_inside(root, name)
        if indicator.sarif:
            level = indicator.level or "warning"
            return observe_sarif(data, name, root, level=level, bounds=bounds, exit_code=done.exit_code)
        changed = self.changed_lines if indicator.changed else None
        return observe_coverage(data, name, root, bounds=bounds, changed=changed)

    def _never_ran(self, command: str, done: Finished) -> Observation | None:
        return never_ran(command, done.exit_code, done.timed_out, done.output, self.timeout)


class _Stdout:
    """The start of stdout, apart from stderr."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._size = 0

    def add(self, line: str) -> None:
        if self._size < KEPT_BYTES:
            self._lines.append(line)
        self._size += len(line) + 1

    def text(self) -> str:
        return "\n".join(self._lines)


def _compare(indicator: Indicator, expect: str | float | bool, stdout: str, output: str) -> tuple[bool, str]:
    """Stdout is asked first, so that a number in a warning is not taken for the measurement."""
    threshold = parse_threshold(expect, indicator.tolerance)
    if indicator.extract:
        pattern = re.compile(indicator.extract, re.MULTILINE)
        match = pattern.search(stdout) or pattern.search(output)
        if match is None or match[1] is None:
            raise Unreadable(f"extract ({indicator.extract}) matches nothing in the output")
        return compare_extract(threshold, match)
    is_value = isinstance(threshold, Bounds | bool)
    return compare_output(threshold, stdout if is_value and stdout.strip() else output, indicator.run or "")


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


def _attested(name: str, word: Attestation | None) -> Observation:
    if word is None:
        remedy = f"Check it, then repeat `donegate evaluate` with --attest {shlex.quote(name)} --by YOUR_NAME."
        return Observation(False, "not attested", "manual: nobody has attested it for the tree as it is now", remedy)
    who = f"the reviewer agent {word.by}" if word.agent else word.by
    actual = f"{'attested' if word.holds else 'not attested'} by {who}"
    evidence = f"manual: {actual}; a claim, not a measurement" + (f"\n{word.note}" if word.note else "")
    return Observation(word.holds, actual, evidence, f"Settle this, then have it attested: {one_line(word.note, 500)}")


def _judged(indicator: Indicator, seen: Observation) -> Evaluation:
    target, actual = one_line(_target(indicator), 500), one_line(seen.actual, 500)
    status: Verdict = "PASS" if seen.passed else "FAIL"
    result = IndicatorResult(indicator.name, indicator.category, status, plain(seen.evidence), target, actual)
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
    if indicator.file:
        return f"{indicator.file} defines {indicator.symbol}" if indicator.symbol else f"{indicator.file} exists"
    if indicator.tests:
        return f"{', '.join(indicator.tests)} seen to pass" if isinstance(indicator.tests, tuple) else "tests pass"
    if indicator.expect is None:
        return "0 results" if indicator.sarif else "exit 0"
    expect = str(indicator.expect).lower() if isinstance(indicator.expect, bool) else str(indicator.expect)
    return f"{expect} (tolerance {indicator.tolerance})" if indicator.tolerance else expect
