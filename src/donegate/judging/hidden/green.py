"""The hidden checks on a candidate. An exit code is not enough: the tests that failed must be seen to pass."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from donegate.core.checks import Check, Checks, Green, Hidden, Red
from donegate.judging.change import Change
from donegate.judging.hidden.merging import overlay
from donegate.judging.lab import Lab
from donegate.judging.observation import Observation, keeps_from_loading
from donegate.judging.output import first_errors, lacks_target, misses_floor, shape
from donegate.judging.paths import is_code
from donegate.judging.runners.results import SuiteRun, TestResult
from donegate.judging.suite.edited_tests import SKIP_WORDS, definition

# JavaScript runners report the tests that a filter leaves out as skipped.
_NAME_FILTER = re.compile(r"\s(-t|-g|-f|--f?grep|--testNamePattern|--test-(name|skip)-pattern)[\s=]")


@dataclass
class GreenRun:
    lab: Lab
    checks: Checks
    reds: tuple[Red, ...]
    hidden: Hidden
    baseline: SuiteRun

    def on(self, commit: str) -> tuple[Green, ...]:
        return tuple(self._judge(commit, check, red) for check, red in self._pairs())

    def rewrote_files(self, commit: str) -> bool:
        """Whether running the candidate's code changed a hidden file on disk."""
        self.lab.load(commit)
        return bool(self.lab.workspace.edited(list(filter(is_code, self.hidden.hashes))))

    def under_old_settings(self, work: Change, candidate: str, may_change: tuple[str, ...]) -> tuple[Green, ...] | None:
        """The checks as they were hashed, with the base's test settings and helpers. None if that is the candidate."""
        store = self.lab.store
        pristine = overlay(store, work.base, self.hidden.commit, work.old_tests_on_new_code(but=may_change), work.base)
        if not store.changed(candidate, pristine):
            return None
        # A target that the task itself adds cannot be in the base's settings.
        new_target = [lacks_target(self.lab.tests(pristine, c.run).output) for c in self.checks.checks]
        return tuple(Green(passed=True) if new else g for new, g in zip(new_target, self.on(pristine), strict=True))

    def strays(self, candidate: str, failing: Iterable[str]) -> str:
        """What to tell the check-writer if tests of its own fail that none of its checks runs."""
        covered = {test.id for check in self.checks.checks for test in self.lab.tests(candidate, check.run).tests}
        listed = ", ".join(test for test in failing if test not in covered)
        return (
            listed and f"No check runs these tests of yours, and they fail: {listed}. Make them checks, or drop them."
        )

    def vacuous(self, change: Change, greens: tuple[Green, ...]) -> str:
        """Why the checks prove nothing, if they were red only for want of a name and pass with its body stubbed out."""
        doubtful = [
            (c, red, g)
            for (c, red), g in zip(self._pairs(), greens, strict=True)
            if red.cause in ("absent", "unloadable")
        ]
        undone = change.with_behaviour_undone() if doubtful else None
        if not undone:
            return ""
        hollow = [(check, red) for check, red, green in doubtful if not self._notices(undone, check, green)]
        real = {c.intent for c, red in self._pairs() if red.cause != "guard" and (c, red) not in hollow}
        # A check that asks for a name by itself may be all that an intent such as "export it" needs.
        unproven = [c for c, red in hollow if c.intent not in real and (red.cause == "unloadable" or not real)]
        return "\n".join(
            f"The check for {check.intent}, `{check.run}`, failed only because a name was missing. It passes even when "
            "the new code is stubbed out, so it proves nothing. Assert on the behaviour, and import new names inside "
            "the tests that need them."
            for check in unproven
        )

    def _notices(self, undone: str, check: Check, green: Green) -> bool:
        run = self.lab.tests(undone, check.run)
        if not green.tests or not run.tests:
            return bool(run.exit_code)
        before = Observation(self.baseline)
        return bool(run.load_errors) or any(t.outcome == "failed" and before.status(t) != "failed" for t in run.tests)

    def _pairs(self) -> list[tuple[Check, Red]]:
        return list(zip(self.checks.checks, self.reds, strict=True))

    def _judge(self, commit: str, check: Check, red: Red) -> Green:
        run = self.lab.tests(commit, check.run)
        # An unsealed check's command may run sealed tests too.
        sealed_runs = (self.lab.tests(commit, other.run) for other in self.checks.checks if other.sealed)
        failure = self._failure(
            check, red, run, {test.id for sealed in sealed_runs for test in sealed.tests if test.outcome == "failed"}
        )
        passed = tuple(test.id for test in run.tests if test.outcome == "passed")
        shown = tuple(
            i for i in passed if i in red.tests or any(keeps_from_loading(f, i.split("::")[0]) for f in red.unloadable)
        )
        return Green(passed=not failure, tests=shown, failure=failure)

    def _failure(self, check: Check, red: Red, run: SuiteRun, sealed: set[str]) -> str:
        if run.timed_out:
            return "It ran out of time."
        failed = [t for t in run.tests if t.outcome == "failed" and t.id not in red.unrelated]
        errors = [error.message for error in run.load_errors if (error.file or "") not in red.unrelated]
        if failed or errors:
            told = [t.message for t in failed if check.sealed or t.id not in sealed]
            return "\n".join((errors + told)[:3]) or "It fails."
        if run.runners and not run.complete:
            return "The test runner stopped before its end: something exits or crashes the process."
        passed = {test.id for test in run.tests if test.outcome == "passed"}
        if self._left_out(check, red, run, passed):
            return first_errors(run.output) if run.exit_code else "Its tests were skipped, or did not run."
        return (
            first_errors(run.output) or f"exit {run.exit_code}"
            if run.exit_code and not self._excused(check, red, run)
            else ""
        )

    def _left_out(self, check: Check, red: Red, run: SuiteRun, passed: set[str]) -> bool:
        # A row's id may hold the time or an address. A row that is gone counts only if one like it has passed.
        renamed = Counter(shape(test) for test in set(red.tests) - passed)
        unknown = Counter(shape(test) for test in passed - set(red.tests) if "[" in test)
        if (
            renamed - unknown
            or any(t.outcome == "skipped" and t.id in red.tests for t in run.tests)
            or (run.runners and not passed)
        ):
            return True
        for file in red.unloadable:
            tests = [test for test in run.tests if keeps_from_loading(file, test.file)]
            skipped = [test for test in tests if test.outcome == "skipped" and not self._skips_itself(test)]
            if (skipped and not _NAME_FILTER.search(check.run)) or not any(test.id in passed for test in tests):
                return True
        return False

    def _skips_itself(self, test: TestResult) -> bool:
        if Observation(self.baseline).status(test) == "skipped":
            return True
        tree = self.lab.store.tree(self.hidden.commit)
        found = definition(tree, test)
        return found is not None and any(map(SKIP_WORDS.search, found.words - {test.name.rsplit("::", 1)[-1]}))

    def _excused(self, check: Check, red: Red, run: SuiteRun) -> bool:
        """Whether the exit code is not zero for a reason that the base has too."""
        if not run.tests or not (red.tests or red.unloadable) or re.search(r"&&|;|\|", check.run):
            return False
        still_failing = any(t.outcome == "failed" for t in run.tests) or bool(run.load_errors)
        same_command = bool(self.baseline.exit_code) and check.run.startswith(self.lab.commands.test or "\0")
        return still_failing or same_command or misses_floor(run.output)
