"""Which expectations the change has broken and then got out of the way.

An edited expectation is fine if its new version fails on the old code, since it then asks for the new behaviour. One
that is lost, or passes on both sides, is a suspect. Runs of the tests without some of their expectations decide.
"""

from collections.abc import Collection, Iterable, Mapping

from donegate.gate.change import Change
from donegate.gate.observation import Observation
from donegate.gate.suite.accounts import Accounts
from donegate.gate.suite.comparison import Comparison
from donegate.gate.suite.matching import Account, Changed, holds
from donegate.gate.suite.old_versions import OldVersions, old_versions
from donegate.gate.suite.proving import OnOldCode
from donegate.gate.suite.removals import Removals
from donegate.languages import paths
from donegate.languages.runners.results import TestResult
from donegate.languages.syntax.definitions import has_symbol
from donegate.languages.syntax.tables import Expectation, without

Suspects = dict[TestResult, list[Expectation]]


class Weakening:
    def __init__(
        self, suite: Comparison, accounts: Accounts, removals: Removals, original: OldVersions, on_old: OnOldCode
    ) -> None:
        self._suite, self._change, self._accounts, self._removals = suite, suite.change, accounts, removals
        self._original, self._on_old = original, on_old
        self._red = on_old.red | on_old.unknown

    def is_red(self, tests: Iterable[TestResult]) -> bool:
        return any(test.id in self._red for test in tests)

    def dropped(self, accounts: Mapping[TestResult, Account]) -> Suspects:
        """For each test, the expectations to blame. The tests are those whose old versions run and fail."""
        steady = self._red_only_for_additions(accounts)
        certain: Suspects = {}
        doubtful: Suspects = {}
        for test, account in accounts.items():
            edits = account.changed
            if any(each.part == "demand" and each not in steady and self.is_red(each.holders) for each in edits):
                # One case states the new behaviour. Others that expect the same have only stepped out of its way.
                edits = [each for each in edits if each.part != "input" or not self._is_case(each.old)]
            edited = [each.old for each in edits if self._is_suspect(test, each, steady)]
            suspects = [each for each in (*account.lost, *edited) if not self._went_with_its_subject(test, each)]
            in_code = [each for each in suspects if paths.is_code(each.path)]
            others = (holder for each in account.changed for holder in each.holders)
            if in_code and not self.is_red([*account.successors, *others]):
                certain[test] = in_code
            elif suspects:
                doubtful[test] = suspects
        return certain | self._confirmed(doubtful, accounts)

    def _went_with_its_subject(self, test: TestResult, expectation: Expectation) -> bool:
        return self._removals.is_named_by(expectation) and not self._original.misses_refusal(test)

    def _is_suspect(self, test: TestResult, edit: Changed, steady: Collection[Changed]) -> bool:
        passes_on_both = edit in steady or not self.is_red(edit.holders)
        if not paths.is_code(edit.old.path):
            # In a data file, only the loss of a whole case can be told from data that the test needs.
            return edit.part == "input" and len(edit.old.fields) > 1 and self._original.seen.asserts(test)
        if edit.part == "input" and self._is_case(edit.old):
            return self._avoids_its_case(test, edit) if passes_on_both else self._original.seen.asserts(test)
        return passes_on_both and not self._reads_pinned_value(edit)

    def _is_case(self, expectation: Expectation) -> bool:
        """Whether its inputs go to the changed code, and not to something that searches or builds a result."""
        if expectation.fields or len(expectation.subjects) != 1:
            return len(expectation.fields) > 1
        steps = expectation.subjects[0].split(".")
        texts = {path: self._change.old.read(path) or "" for path in self._suite.lines.source}
        return any(has_symbol(path, text, step) for path, text in texts.items() for step in steps if step in text)

    def _avoids_its_case(self, test: TestResult, edit: Changed) -> bool:
        """For another input with the same result: whether it is an easier case, rather than data that is valid now."""
        lines, change = self._suite.lines, self._change
        was, now = lines.run_by(change.base, [test]), lines.run_by(change.new_tests_on_old_code(), edit.holders)
        if was and now and not was.beyond(now).isdisjoint(self._removals.fates):
            return True
        if not self._original.seen.asserts(test) or self._red - {holder.id for holder in edit.holders}:
            return False
        # No test asks for new behaviour, so the new code itself has to treat the old input as a case apart.
        was, now = lines.run_by(change.old_tests_on_new_code(), [test]), lines.run_by(change.head, edit.holders)
        return not (was and now and was.beyond(now))

    def _reads_pinned_value(self, edit: Changed) -> bool:
        """Whether a literal has only given way to a name, whose value a test that went from red to green states."""
        names = set(edit.new.subjects) - set(edit.old.subjects)
        if edit.old.form != edit.new.form or len(names) != 1 or not holds(edit.new.subjects, edit.old.subjects):
            return False
        stating = (held for held in self._accounts.new_expectations if set(held.expectation.subjects) == names)
        return any(held.expectation.expected and self.is_red(held.holders) for held in stating)

    def _red_only_for_additions(self, accounts: Mapping[TestResult, Account]) -> list[Changed]:
        """The edited expectations in tests that pass without the change, once all that they gained is taken out."""
        on_old, steady = self._on_old, list[Changed]()
        edits = [(test, edit) for test, account in accounts.items() for edit in account.changed]
        gained = [each for account in accounts.values() if account.changed for each in account.gained]
        change = self._without(gained, on_base=False)
        wrong = [edit for test, edit in edits if accounts[test].gained and _is_among(edit, on_old.wrong)]
        if wrong:
            steady += self._passing(change.new_tests_on_old_code(), wrong)
        # A test that uses a new name gets the old bodies beside it. Its old version shows that they are the old ones.
        needy = [(test, edit) for test, edit in edits if _is_among(edit, on_old.needs_new_code)]
        needy = [(test, edit) for test, edit in needy if edit.part != "subject" and test.file not in change.source]
        if needy and (undoing := change.undoing(stubs=False)):
            undone = change.store.variant(change.head, undoing, "edited tests, old function bodies (may fail)")
            passing = self._passing(undone, [edit for _, edit in needy])
            tests = [test for test, edit in needy if edit in passing]
            old = None
            if tests:
                undone = change.store.variant(change.old_tests_on_new_code(), undoing, "old tests, old function bodies")
                old = self._suite.observe_altered(undone, tests)
            steady += [edit for test, edit in needy if edit in passing and old and old.status(test) == "passed"]
        return steady

    def _passing(self, commit: str, edits: Collection[Changed]) -> list[Changed]:
        seen = self._suite.observe_altered(commit, {holder for edit in edits for holder in edit.holders})
        if seen is None:
            return []
        failing = {test.definition for test in seen.having("failed")}
        passing = {test.definition for test in seen.having("passed")} - failing
        return [edit for edit in edits if failing.isdisjoint(_definitions(edit)) and passing & _definitions(edit)]

    def _confirmed(self, suspects: Suspects, accounts: Mapping[TestResult, Account]) -> Suspects:
        """Those with which the old test fails on a result, and without which it passes, whatever else was edited."""
        accused = {each for found in suspects.values() for each in found}
        edited = {each for test in suspects for each in accounts[test].lost}
        edited |= {edit.old for test in suspects for edit in accounts[test].changed}
        tests = list(suspects)
        if tests:
            seen = old_versions(self._suite, self._without(edited - accused), tests).seen
            tests = [test for test in tests if any(map(seen.is_wrong, self._results(seen, test)))]
        if tests:
            tests = self._that_pass(tests, old_versions(self._suite, self._without(edited), tests).seen)
        if in_data := [test for test in tests if not all(paths.is_code(each.path) for each in suspects[test])]:
            # Lines of a golden file are no cases: without them the test fails on the base too.
            base = self._suite.observe_mix(self._without(accused).base, in_data)
            cases = self._that_pass(in_data, base) if base else []
            tests = [test for test in tests if test in cases or test not in in_data]
        return {test: suspects[test] for test in tests}

    def _that_pass(self, tests: list[TestResult], seen: Observation) -> list[TestResult]:
        """A row that was taken out has no result, and those after it may have other ids."""
        loaded = (test for test in tests if seen.status(test) != "unloadable" and seen.run.complete)
        return [test for test in loaded if all(each.outcome != "failed" for each in self._results(seen, test))]

    def _results(self, seen: Observation, test: TestResult) -> list[TestResult]:
        in_file = (other for other in seen.tests.values() if other.file == test.file)
        guarded = (other for other in in_file if self._suite.before.status(other) != "failed")
        return [other for other in guarded if self._accounts.is_same_unit(test, other)]

    def _without(self, expectations: Collection[Expectation], *, on_base: bool = True) -> Change:
        change = self._change
        commit, tree = (change.base, change.old) if on_base else (change.head, change.new)
        texts = {path: without(path, tree.read(path) or "", expectations) for path in {e.path for e in expectations}}
        side = "the base" if on_base else "the change"
        edited = change.store.variant(commit, texts, f"{side} without the edited assertions")
        return change.between(edited, change.head) if on_base else change.between(change.base, edited)


def _definitions(edit: Changed) -> set[str]:
    return {holder.definition for holder in edit.holders}


def _is_among(edit: Changed, ids: Collection[str]) -> bool:
    return any(holder.id in ids for holder in edit.holders)
