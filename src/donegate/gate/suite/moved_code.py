"""The base's tests on code that has moved. They cannot load as they are, which would hide whether they still pass."""

import re
from collections.abc import Collection

from msgspec.structs import replace

from donegate.gate.change import Change
from donegate.gate.suite.comparison import Comparison
from donegate.languages.runners.results import TestResult, leaf
from donegate.languages.syntax.tests import find_tests

_IMPORTED = re.compile(
    r"""(?mx) ^[ \t]*from[ ]([\w.]+)[ ]import\b | ^[ \t]*import[ ](\w+)\r?$ | ^package[ ](\w+)
    | (?:\bfrom[ ]|\brequire\(|\bimport[ (])["']([^"'\\\n]+)["']"""
)


def wrong_where_moved(suite: Comparison, change: Change, unloadable: Collection[TestResult]) -> dict[str, TestResult]:
    """By their old ids, those that fail on a result once they stand in their file's new place, with its imports."""
    if all(path in change.new.paths for path in change.source):
        return {}
    edits: dict[str, str] = {}
    moved: dict[str, TestResult] = {}
    for file in {test.file for test in unloadable if test.file and test.file not in change.source}:
        now = change.renames.get(file, file)
        old, new = change.old.read(file), change.new.read(now)
        if old and new and (restored := with_imports_of(new, old)) != new:
            edits[now] = restored
            respelled = _respelled_tests(now, old, new)
            own = (test for test in unloadable if test.file == file and leaf(test.name) not in respelled)
            moved |= {test.id: replace(test, id=test.id.replace(file, now, 1), file=now) for test in own}
    purpose = "old tests with the new imports, new code"
    seen = suite.observe_mix(change.store.variant(change.head, edits, purpose), moved.values()) if moved else None
    return {old_id: seen.tests[test.id] for old_id, test in moved.items() if seen and seen.is_wrong(test)}


def with_imports_of(new: str, old: str) -> str:
    """`old`, importing from where `new` does."""
    for before, after in _moves(old, new):
        old = re.sub(rf"(?m)^([ \t]*import ){re.escape(before)}(?=\r?$)", rf"\g<1>{after} as {before}", old)
        old = re.sub(rf"(?m)^([ \t]*from |package ){re.escape(before)}(?![\w.])", rf"\g<1>{after}", old)
        if "/" in before:  # A path is also how a mock names the module.
            old = old.replace(f"'{before}'", f"'{after}'").replace(f'"{before}"', f'"{after}"')
    return old


def _respelled_tests(path: str, old: str, new: str) -> set[str]:
    """Those that changed only in a module's name, as in an expected message. Their old versions rightly fail."""
    respelled = old
    for before, after in _moves(old, new):
        respelled = respelled.replace(before, after)
    was, wanted, now = (
        {(leaf(test.name), test.fingerprint) for test in find_tests(path, text) or ()} for text in (old, respelled, new)
    )
    return {name for name, _ in (wanted & now) - was}


def _moves(old: str, new: str) -> list[tuple[str, str]]:
    """The old and the new name of each imported module. None are known unless as many came as went."""
    was, now = (dict.fromkeys(map("".join, _IMPORTED.findall(text))) for text in (old, new))
    went, came = [name for name in was if name not in now], [name for name in now if name not in was]
    return list(zip(went, came, strict=True)) if len(went) == len(came) else []
