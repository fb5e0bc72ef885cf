"""Which findings `may_change` or the arbiter allows. Leave is for one test, and never for a skip."""

import dataclasses
import shlex
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from donegate.core.verdict import Finding, FindingKind
from donegate.gate.change import Change
from donegate.gate.suite.comparison import Comparison
from donegate.gate.suite.lines import Ran, places
from donegate.languages import paths
from donegate.languages.diagnostics import file_of
from donegate.languages.runners.results import TestResult, leaf

_ABOUT_A_TEST: tuple[FindingKind, ...] = ("behaviour-change", "regression", "test-removed", "test-weakened")
_EXCUSABLE: tuple[FindingKind, ...] = (*_ABOUT_A_TEST, "settings-loosened", "tests-not-run")
_MOST_FLAGS = 3  # For more tests than this, the flags name their files.
_MOST_ASKED = 6  # Tests whose coverage is gathered one by one.


@dataclass(frozen=True)
class Leave:
    """In `verify` a person gives it, and a glob covers all that it matches.

    In a run a model does, before the change exists. There a file only says where tests may follow the task.
    """

    globs: Collection[str] = ()
    is_run: bool = False
    checks: Collection[str] = ()  # The ids of the hidden checks' tests, once they have passed.
    unlinted: Collection[str] = ()  # Files whose lint errors fail nothing, since their author cannot be asked.

    def applied(self, findings: Sequence[Finding], suite: Comparison | None = None) -> tuple[Finding, ...]:
        globs = (*self.globs, *_in_full(self.globs, suite.before.tests.values() if suite else ()))
        return dataclasses.replace(self, globs=globs)._applied(findings, suite)

    def _applied(self, findings: Sequence[Finding], suite: Comparison | None) -> tuple[Finding, ...]:
        covered = [finding for finding in findings if _needs_leave(finding) and self._covers(finding, suite)]
        by_file = [finding for finding in covered if self._is_only_by_file(finding)]
        following = self._following_the_task([each for each in by_file if each.kind == "behaviour-change"], suite)
        judged = []
        for finding in findings:
            if finding in following or (finding in covered and finding not in by_file):
                remedy = "Allowed by may_change or the arbiter."
                finding = replace(finding, severity="minor", remediation=remedy, is_allowed=True)
            elif self.is_run and finding.kind == "behaviour-change":
                remedy = "The task does not say that this may change. Restore the test, and keep the old behaviour."
                finding = replace(finding, severity="major", remediation=remedy, is_open=True)
            elif finding in by_file and finding.kind != "regression":
                finding = replace(finding, is_open=True)
            judged.append(finding)
        return tuple(judged)

    def _covers(self, finding: Finding, suite: Comparison | None) -> bool:
        file = file_of(finding.location)
        if self.is_run and finding.kind == "test-detection":
            return file in self.globs
        if self._names(finding) or paths.is_covered(finding.test, self.globs) or paths.is_covered(file, self.globs):
            return True
        # Where only helpers, snapshots or settings changed, it is those that have to be allowed.
        if suite is None or not suite.edits.support or finding.kind == "regression" or file in suite.change.paths:
            return False
        return all(paths.is_covered(path, self.globs) for path in suite.edits.support)

    def _names(self, finding: Finding) -> bool:
        """By its id, or by that of the definition of which it is a row."""
        test = finding.test or ""
        ids = (glob for glob in self.globs if "::" in glob)
        return test in self.globs or any(test.startswith((f"{glob}[", f"{glob}/", f"{glob} #")) for glob in ids)

    def _is_only_by_file(self, finding: Finding) -> bool:
        return self.is_run and finding.kind in _ABOUT_A_TEST and not self._names(finding)

    def _following_the_task(self, findings: list[Finding], suite: Comparison | None) -> list[Finding]:
        """Those whose old tests ran no changed code but what the checks run too. All, where coverage cannot tell."""
        if suite is None or not findings:
            return findings
        change, lines = suite.change, suite.lines
        checked = lines.run_by(change.head, [test for test in suite.after.having("passed") if test.id in self.checks])
        if checked is None or not checked.lines:
            return findings
        tests = {
            finding: suite.before.tests[finding.test] for finding in findings if finding.test in suite.before.tests
        }

        def stray(asked: Collection[TestResult]) -> bool:
            ran = lines.run_by(change.base, asked)
            return ran is not None and _runs_unchecked_edit(change, ran, checked)

        if not stray(tests.values()):
            return findings
        rows: dict[str, list[TestResult]] = {}
        for test in tests.values():
            rows.setdefault(test.definition, []).append(test)
        fine = {definition for definition in list(rows)[:_MOST_ASKED] if not stray(rows[definition])}
        return [finding for finding, test in tests.items() if test.definition in fine]


def _in_full(globs: Collection[str], tests: Iterable[TestResult]) -> list[str]:
    """The ids of the tests that are named without their class, where the file has only one of that name."""
    by_short_id: dict[str, set[str]] = {}
    for test in tests if globs else ():
        by_short_id.setdefault(f"{test.file}::{leaf(test.name)}", set()).add(test.definition)
    return [full for glob in globs if len(by_short_id.get(glob, ())) == 1 for full in by_short_id[glob]]


def _runs_unchecked_edit(change: Change, on_base: Ran, checked: Ran) -> bool:
    """Whether the run on the base went through a stretch that the change rewrites, and that no check runs."""
    for path in on_base.files & set(change.new.paths) & set(change.old.paths):
        for old, new in change.hunks(path):
            # Where one side has no lines, those around the place stand for them.
            was = places(path, range(old.start + 1, old.stop + 1) or (old.start, old.start + 1))
            now = places(path, range(new.start + 1, new.stop + 1) or (new.start, new.start + 1))
            holds_code = not now.isdisjoint(checked.code) or not any(file == path for file, _ in checked.code)
            if holds_code and not was.isdisjoint(on_base.lines) and now.isdisjoint(checked.lines):
                return True
    return False


def _needs_leave(finding: Finding) -> bool:
    if finding.kind == "test-detection":
        return finding.is_open and finding.blocks
    return finding.kind == "behaviour-change" or (finding.kind in _EXCUSABLE and finding.blocks)


def subjects_of(finding: Finding) -> tuple[str, ...]:
    """The tests or the file that a finding is about, as `may_change` would name them."""
    return finding.tests or (file_of(finding.location),)


def with_flag(finding: Finding) -> Finding:
    """For `verify`: the finding, with the flags that would allow just it. A test that fails is to be mended."""
    subjects = list(subjects_of(finding))
    if not (finding.blocks and _needs_leave(finding) and all(subjects)) or finding.kind == "regression":
        return finding
    if len(subjects) > _MOST_FLAGS:
        subjects = list(dict.fromkeys(subject.partition("::")[0] for subject in subjects))
    flags = " ".join(f"--may-change {shlex.quote(subject)}" for subject in subjects)
    return replace(finding, remediation=f"{finding.remediation} If it is meant, pass {flags}")
