"""What becomes of the base's tests on the new code, also where an import of a name that is gone stops their file."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from donegate.gate.change import Change
from donegate.gate.observation import Observation
from donegate.gate.suite.comparison import Comparison
from donegate.gate.suite.moved_code import wrong_where_moved
from donegate.languages.diagnostics import says_nothing_raised
from donegate.languages.runners.results import TestResult, leaf
from donegate.languages.syntax.inline import has_inline_tests
from donegate.languages.syntax.rewrite import without_names
from donegate.languages.syntax.tests import find_tests


@dataclass
class OldVersions:
    seen: Observation
    need_gone_names: set[str] = field(default_factory=set)  # Tests that cannot even load without a name that is gone.

    def fails(self, test: TestResult) -> bool:
        return self.seen.status(test) in ("failed", "unloadable") or test.id in self.need_gone_names

    def misses_refusal(self, test: TestResult) -> bool:
        """It expects an error that no longer comes."""
        return says_nothing_raised(self.seen.message(test))


def old_versions(suite: Comparison, change: Change, tests: Sequence[TestResult], *, whole: bool = False) -> OldVersions:
    """At least `tests`, as they are in `change.base`. With `whole`, the suite runs."""
    commit = change.old_tests_on_new_code()
    seen = suite.observe_mix(commit, () if whole else tests)
    if seen is None:
        return OldVersions(suite.after)
    stuck = [test for test in tests if seen.status(test) == "unloadable"]
    if not stuck:
        return OldVersions(seen)
    trimmed, needy = _without_gone_names(change, commit, stuck)
    if trimmed != commit:
        # One import of a removed name must not hide what became of the other tests in the file.
        rest = suite.observe_mix(trimmed, stuck)
        seen.tests |= rest.tests if rest else {}
        failing = [test for test in stuck if seen.status(test) == "failed" and suite.before.status(test) == "passed"]
        needy |= _broken_by_the_cut(suite, change, commit, trimmed, failing)
    wrong = wrong_where_moved(suite, change, [test for test in stuck if test.id not in seen.tests])
    seen.tests |= wrong
    return OldVersions(seen, needy - wrong.keys())


def _without_gone_names(change: Change, commit: str, stuck: list[TestResult]) -> tuple[str, set[str]]:
    """The commit without all test code that needs them, and the ids of the tests that go with that."""
    edits, needy = {}, set[str]()
    for path in {test.file for test in stuck if test.file} | set(change.tests + change.inline):
        text = change.store.tree(commit).read(path) or ""
        trim = _without_inline_tests if has_inline_tests(path, text) else without_names
        if text and (trimmed := trim(path, text, change.gone)) and trimmed[0] != text:
            edits[path] = trimmed[0]
            dropped = set(map(leaf, trimmed[1]))
            needy |= {test.id for test in stuck if test.file == path and leaf(test.name) in dropped}
    return change.store.variant(commit, edits, "old tests but for those of removed names, new code"), needy


def _broken_by_the_cut(
    suite: Comparison, change: Change, whole: str, trimmed: str, tests: list[TestResult]
) -> set[str]:
    """Those that fail on the old code too without what was cut, as a test does whose class has lost a member."""
    cut = [path for path in change.store.changed(whole, trimmed) if path not in change.source]
    if not (tests and cut):
        return set()
    texts = {path: change.store.tree(trimmed).read(path) for path in cut}
    base = change.store.variant(change.base, texts, "old tests but for those of removed names, old code")
    seen = suite.observe_mix(base, tests)
    return {test.id for test in tests if seen and seen.status(test) == "failed"}


def _without_inline_tests(path: str, text: str, gone: Collection[str]) -> tuple[str, frozenset[str]] | None:
    """As `without_names`, which spares what the file itself defines: here, a subject with a new signature."""
    needing = [test for test in find_tests(path, text) or () if not test.words.isdisjoint(gone)]
    cut = {number for test in needing for number in range(test.first_line, test.last_line + 1)}
    rest = "\n".join(line for number, line in enumerate(text.split("\n"), 1) if number not in cut)
    trimmed = without_names(path, rest, gone)
    return (trimmed[0], trimmed[1] | {test.name for test in needing}) if trimmed else without_names(path, text, gone)
