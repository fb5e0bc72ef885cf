"""Changed files that are test data wherever they lie, such as a golden file under examples/."""

import posixpath
from collections.abc import Collection

from donegate.gate.change import Change, Edits
from donegate.gate.suite.comparison import Comparison
from donegate.languages import paths
from donegate.languages.manifests import is_manifest
from donegate.languages.runners.results import TestResult
from donegate.languages.syntax.tables import rows_of_file

_MOST_FILES = 200


def golden_files(suite: Comparison) -> set[str]:
    """Those that only test code names, if an old test passes on the new code with them and fails without.

    A page or a schema that only tests name is the product, and its old tests do not need the change to it.
    """
    change = suite.change
    if suite.as_one or not suite.lines.source:
        return set()
    readers = _readers(change)
    files = set().union(*readers.values())
    tests = [
        test
        for test in suite.before.having("passed")
        if test.file in files or not all(map(paths.is_named_as_test, files))
    ]
    if not (readers and tests):
        return set()
    old: Edits = {path: change.old.entries.get(path) for path in readers}
    mixed = change.old_tests_on_new_code()
    tests = _that(suite, "failed", change.store.variant(mixed, old, "new code, old expected output (may fail)"), tests)
    tests = _that(suite, "passed", mixed, tests)
    if not tests:
        return set()
    new: Edits = {path: change.new.entries.get(path) for path in readers}
    on_old_code = change.store.variant(change.base, new, "old code, new expected output (may fail)")
    if _has_lost_rows(change, readers) or _that(suite, "failed", on_old_code, tests):
        failing = {test.file for test in tests}
        return {
            path
            for path, named_in in readers.items()
            if named_in & failing or not all(map(paths.is_named_as_test, named_in))
        }
    return set()


def _that(suite: Comparison, status: str, commit: str, tests: Collection[TestResult]) -> list[TestResult]:
    """A test that was made from a row which is gone has no result, and that counts as passing."""
    seen = suite.observe_old(commit, tests) if tests else None
    return [test for test in tests if seen and seen.status(test).replace("absent", "passed") == status]


def _has_lost_rows(change: Change, files: Collection[str]) -> bool:
    for path in files:
        old, new = (
            {row.meaning for row in rows_of_file(path, tree.read(path) or "")} for tree in (change.old, change.new)
        )
        if old - new:
            return True
    return False


def _readers(change: Change) -> dict[str, set[str]]:
    """For each such file that the base has, the test code that names it or its folder."""
    settings = change.settings("test")
    others = (path for path in change.paths if path not in change.tests and path not in settings)
    data = [path for path in others if path in change.old.paths and not (paths.is_code(path) or is_manifest(path))]
    naming: dict[str, set[str]] = {}
    readers = {}
    for path in data[:_MOST_FILES]:
        names = [posixpath.basename(path), *reversed(posixpath.dirname(path).split("/"))]
        for name in filter(None, names[:3]):
            if name not in naming:
                naming[name] = _code_that_names(change, name)
            if naming[name]:
                if all(map(paths.is_test, naming[name])):
                    readers[path] = naming[name]
                break
    return readers


def _code_that_names(change: Change, name: str) -> set[str]:
    """As a part of a quoted path."""
    forms = [f"{before}{name}{after}" for before in "/'\"`" for after in "/'\"`"]
    options = [word for form in forms for word in ("-e", form)]
    listed = change.store.git.maybe("grep", "-lzIF", *options, change.base) or ""
    return set(filter(paths.is_code, (entry.partition(":")[2] for entry in listed.split("\0"))))
