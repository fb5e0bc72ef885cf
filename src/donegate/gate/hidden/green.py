"""The hidden checks on a candidate. An exit code is not enough: the tests that failed must be seen to pass."""

import contextlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from donegate.core.checks import Check, Checks, Green, Hidden, Red
from donegate.core.verdict import Evaluation, Finding, IndicatorResult, Verdict
from donegate.gate.change import Change
from donegate.gate.hangs import limit_after
from donegate.gate.hidden.merging import overlay
from donegate.gate.hidden.together import fewest_commands, run_together
from donegate.gate.observation import Observation
from donegate.gate.observer import Observer, SetupFailed
from donegate.gate.receipts import HIDDEN_CHECKS
from donegate.gate.stubs import is_the_seals_fault
from donegate.gate.suite.edited_tests import SKIP_WORDS, definition
from donegate.languages.diagnostics import file_of, first_errors, lacks_target, misses_floor, shape
from donegate.languages.paths import is_code
from donegate.languages.runners.results import SuiteRun, TestResult, leaf
from donegate.languages.suite_files import keeps_from_loading
from donegate.system.text import counted

# JavaScript runners report the tests that a filter leaves out as skipped.
_NAME_FILTER = re.compile(r"\s(-t|-g|-f|--f?grep|--testNamePattern|--test-(name|skip)-pattern)[\s=]")


@dataclass
class GreenRun:
    observer: Observer
    checks: Checks
    reds: tuple[Red, ...]
    hidden: Hidden
    baseline: SuiteRun

    def on(self, commit: str) -> tuple[Green, ...]:
        self.observe(commit)
        return tuple(self._judge(commit, check, red) for check, red in self._pairs())

    @property
    def commands(self) -> list[str]:
        return list(dict.fromkeys(check.run for check in self.checks.checks))

    @property
    def red_commands(self) -> list[str]:
        return list(dict.fromkeys(check.run for check, red in self._pairs() if red.cause != "guard"))

    def observe(self, commit: str, commands: Sequence[str] | None = None, *, again: bool = False) -> None:
        """Run the checks, by default all: together, and then alone each that was not seen to pass there.

        Once one fails alone too, the round is lost in any case, and the shared run's word stands for the others.
        """
        commands = self.commands if commands is None else commands
        shared = run_together(self.observer, commit, commands, self._passes, again=again)
        is_lost = False
        for command in commands:
            if is_lost and command in shared.unexpected:
                self.observer.note_part(commit, command, shared.unexpected[command])
            elif command not in shared.parts:
                is_lost |= not self._passes(command, self.observer.tests(commit, command, again=again))
        if shared.had_failures and not is_lost:
            # The checks do otherwise together than alone, so nothing may land on the shared run's word.
            for command in shared.parts:
                self.observer.tests(commit, command, again=True)

    def _passes(self, command: str, run: SuiteRun) -> bool:
        return not any(self._failure(check, red, run, set()) for check, red in self._pairs() if check.run == command)

    def confirmed(self, commit: str, greens: Sequence[Green], failed_before: Collection[int]) -> tuple[Green, ...]:
        """A check that an earlier round failed has to pass twice. Otherwise each round would be a throw of the dice."""
        if not all(green.passed for green in greens):
            return tuple(greens)
        commands = dict.fromkeys(self.checks.checks[position].run for position in sorted(failed_before))
        self.observe(commit, list(commands), again=True)
        return self.on(commit)

    def by_intent(self, greens: Sequence[Green]) -> Evaluation:
        results, findings = [], []
        for intent in self.checks.intents:
            own = [(c, green) for c, green in zip(self.checks.checks, greens, strict=True) if c.intent == intent.id]
            passed = sum(green.passed for _, green in own)
            name, actual = f"{intent.id}: {intent.text}", f"{passed} of {counted(len(own), 'check')} passed"
            if own and all(check.before == "pass" for check, _ in own):
                actual += ", but passed on the base too"
            status: Verdict = "PASS" if passed == len(own) else "FAIL"
            results.append(IndicatorResult(name, "functionality", status, HIDDEN_CHECKS, "all pass", actual))
            if passed < len(own):
                findings.append(Finding("check-failed", "critical", "", f"{intent.id} is not met.", intent.text))
        return Evaluation(tuple(results), tuple(findings))

    def interference(self, work: Change, candidate: str, may_change: Sequence[str]) -> list[Finding]:
        """Whether the checks passed thanks to something other than the new source."""
        self.observer.load(candidate)
        if self.observer.workspace.edited(list(filter(is_code, self.hidden.hashes))):
            issue = "Running your code rewrites test files."
            return [Finding("checks-rewritten", "critical", "", issue, "Remove what does that.")]
        if self._pass_without_test_edits(work, candidate, may_change):
            return []
        issue = "The acceptance checks pass only with your changes to test code or test settings."
        remedy = "Restore it, and make the source meet the intents."
        edited = work.settings("test") + work.tests + work.inline
        return [
            Finding("checks-need-test-edits", "critical", path, issue, remedy, is_open=True) for path in edited or [""]
        ]

    def _pass_without_test_edits(self, work: Change, candidate: str, may_change: Sequence[str]) -> bool:
        """The checks as they were hashed, with the base's test settings and helpers."""
        store, files = self.observer.store, [entry.partition("::")[0] for entry in may_change]
        pristine = overlay(store, work.base, self.hidden.commit, work.old_tests_on_new_code(but=files), work.base)
        if not store.changed(candidate, pristine):
            return True
        self.observer.names[pristine] = "the change without its edits to tests"
        self.observe(pristine)
        # A target that the task itself adds cannot be in the base's settings.
        return all(
            self._judge(pristine, check, red).passed or lacks_target(self.observer.tests(pristine, check.run).output)
            for check, red in self._pairs()
        )

    def outside_checks(self, candidate: str, failing: Iterable[str]) -> str:
        """What to tell the check-writer if tests of its own fail that none of its checks runs."""
        covered = {test.id for check in self.checks.checks for test in self.observer.tests(candidate, check.run).tests}
        listed = ", ".join(test for test in failing if test not in covered)
        return (
            listed and f"No check runs these tests of yours, and they fail: {listed}. Make them checks, or drop them."
        )

    def why_vacuous(self, change: Change, greens: tuple[Green, ...]) -> str:
        """Why the checks prove nothing, if they were red only for want of a name and pass with its body stubbed out."""
        doubtful = [
            (c, red, g)
            for (c, red), g in zip(self._pairs(), greens, strict=True)
            if red.cause in ("absent", "unloadable")
        ]
        undone = change.with_behaviour_undone() if doubtful else None
        if not undone:
            return ""
        commands = [check.run for check, _, _ in doubtful]
        self._try_stubs_together(change.head, undone, commands)
        unharmed = self._unharmed_by_seal(change.head, commands)
        vacuous = []
        for check, red, green in doubtful:
            if not self._notices(change.head, undone, check, green):
                vacuous.append((check, red))
            elif check.run not in unharmed and is_the_seals_fault(self.observer, change.head, check.run):
                return (
                    f"The check for {check.intent}, `{check.run}`, cannot be tried with the new code stubbed out: it "
                    "fails without its writes to the paths in [sandbox] writable. Have it use a temporary folder."
                )
        real = {c.intent for c, red in self._pairs() if red.cause != "guard" and (c, red) not in vacuous}
        # A check that asks for a name by itself may be all that an intent such as "export it" needs.
        unproven = [c for c, red in vacuous if c.intent not in real and (red.cause == "unloadable" or not real)]
        return "\n".join(
            f"The check for {check.intent}, `{check.run}`, failed only because a name was missing. It passes even when "
            "the new code is stubbed out, so it proves nothing. Assert on the behaviour, and import new names inside "
            "the tests that need them."
            for check in unproven
        )

    def _try_stubs_together(self, candidate: str, undone: str, commands: Sequence[str]) -> None:
        shared = [command for command in commands if self.observer.has_shared(candidate, command)]
        if not shared:
            return
        limit = max(limit_after(self.observer, self.observer.tests(candidate, command)) for command in shared)
        with contextlib.suppress(SetupFailed), self.observer.workspace.sparing_listed_paths():
            run_together(self.observer, undone, shared, lambda _, run: run.has_failures, timeout=limit)

    def _unharmed_by_seal(self, candidate: str, commands: Sequence[str]) -> set[str]:
        shared = (command for command in commands if self.observer.has_shared(candidate, command))
        unharmed: set[str] = set()
        for command, group in fewest_commands(shared).items():
            if len(group) > 1 and not is_the_seals_fault(self.observer, candidate, command):
                unharmed.update(group)
        return unharmed

    def _notices(self, candidate: str, undone: str, check: Check, green: Green) -> bool:
        limit = limit_after(self.observer, self.observer.tests(candidate, check.run))
        try:
            with self.observer.workspace.sparing_listed_paths():
                run = self.observer.tests(undone, check.run, timeout=limit)
        except SetupFailed:  # Like a load error: the new code is needed.
            return True
        if run.timed_out:
            return True
        if not green.tests or not run.tests:
            return bool(run.exit_code)
        before = Observation(self.baseline)
        if run.load_errors:
            return True
        # The task may be to mend a test that fails on the base. Any other such test says nothing of it.
        return any(test.id in green.tests or before.status(test) != "failed" for test in run.failed)

    def _pairs(self) -> list[tuple[Check, Red]]:
        return list(zip(self.checks.checks, self.reds, strict=True))

    def _judge(self, commit: str, check: Check, red: Red) -> Green:
        run = self.observer.tests(commit, check.run)
        # An unsealed check's command may run sealed tests too.
        sealed_runs = (self.observer.tests(commit, other.run) for other in self.checks.checks if other.sealed)
        failure = self._failure(check, red, run, {test.id for sealed in sealed_runs for test in sealed.failed})
        shown = tuple(
            test.id
            for test in run.passed
            if test.id in red.tests
            or test.definition in red.hanging
            or any(keeps_from_loading(file, file_of(test.id)) for file in red.unloadable)
        )
        return Green(passed=not failure, tests=shown, failure=failure)

    def _failure(self, check: Check, red: Red, run: SuiteRun, sealed: set[str]) -> str:
        if run.timed_out:
            return "It ran out of time."
        failed = [test for test in run.failed if test.id not in red.unrelated]
        errors = [error.message for error in run.load_errors if (error.file or "") not in red.unrelated]
        if failed or errors:
            told = [t.message for t in failed if check.sealed or t.id not in sealed]
            return "\n".join((errors + told)[:3]) or "It fails."
        if run.runners and not run.complete:
            return "The test runner stopped before its end: something exits or crashes the process."
        if self._left_out(check, red, run):
            return first_errors(run.output) if run.exit_code else "Its tests were skipped, or did not run."
        if run.exit_code and not self._excused(check, red, run):
            return first_errors(run.output) or f"exit {run.exit_code}"
        return ""

    def _left_out(self, check: Check, red: Red, run: SuiteRun) -> bool:
        passed = run.passed_ids
        if any(test.outcome == "skipped" and test.definition in red.hanging for test in run.tests):
            return True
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
        tree = self.observer.store.tree(self.hidden.commit)
        found = definition(tree, test)
        return found is not None and any(map(SKIP_WORDS.search, found.words - {leaf(test.name)}))

    def _excused(self, check: Check, red: Red, run: SuiteRun) -> bool:
        """Whether the exit code is not zero for a reason that the base has too."""
        if not run.tests or not (red.tests or red.unloadable) or re.search(r"&&|;|\|", check.run):
            return False
        same_command = bool(self.baseline.exit_code) and check.run.startswith(self.observer.commands.test or "\0")
        return run.has_failures or same_command or misses_floor(run.output)
