"""Laying the hidden files over other work. Where both touch one file, both sides' tests are kept."""

import difflib
import posixpath
import re
from collections.abc import Collection

from donegate.judging import paths
from donegate.judging.change import Edits
from donegate.judging.hidden.extraction import IMPORT
from donegate.judging.syntax.inline import has_inline_tests, swap_inline_tests
from donegate.judging.syntax.tests import find_tests, rename_tests, syntax_error
from donegate.repo.store import Store

_DEFINITION = re.compile(
    r"(?m)^(?:(?:async |pub )?(?:def|class|function|const|let|var|func|fn|type) (\w+)|(\w+)(?::.*)? = )"
)
_Edit = tuple[int, int, list[str]]


def overlay(store: Store, base: str, checks: str, onto: str, parent: str) -> str:
    """A commit on `parent` with the files of `onto`, and with what `checks` adds to `base`."""
    old, hidden, work = store.tree(base), store.tree(checks), store.tree(onto)
    edits: Edits = {}
    for path in store.changed(base, checks):
        before, ours, theirs = old.read(path), hidden.read(path) or "", work.read(path)
        if theirs is None or theirs in (before, ours):
            if theirs is not None or before is None or paths.is_test(path):
                edits[path] = hidden.entries[path]
        elif (merged := _both(path, before, ours, theirs)) is not None:
            edits[path] = merged
        elif has_inline_tests(path, ours):
            edits[path] = swap_inline_tests(path, theirs, ours) or theirs
        elif paths.is_test(path) or before is None:
            edits[path] = hidden.entries[path]
            if find_tests(path, theirs):
                edits[_sibling(path, {*work.paths, *hidden.paths})] = _without_clashes(path, None, ours, theirs)
    return store.edit(onto, edits, parent)


def _both(path: str, before: str | None, ours: str, theirs: str) -> str | None:
    if before is None:
        # Two new test modules go side by side. Two new files of fixtures have to share their name.
        joined = f"{theirs.rstrip()}\n\n\n{ours}".lstrip("\n")
        return joined if paths.is_loaded_unasked(path) and not syntax_error(path, joined) else None
    theirs = _without_twins(before, ours, _without_clashes(path, before, ours, theirs))
    wanted = (_test_names(path, ours) | _test_names(path, theirs)) - _test_names(path, before)
    # One side's addition can close the class or the block that the other's belongs in, so the order matters.
    for merged in (merge(before, ours, theirs), merge(before, theirs, ours)):
        if merged is not None and not syntax_error(path, merged) and wanted <= _test_names(path, merged):
            return merged
    return None


def _test_names(path: str, text: str) -> set[str]:
    return {test.name for test in find_tests(path, text) or ()}


def _without_clashes(path: str, before: str | None, ours: str, theirs: str) -> str:
    """`theirs`, with new names for its tests that would shadow a different hidden one."""
    old, hidden, own = (
        {t.name: t.fingerprint for t in find_tests(path, text or "") or ()} for text in (before, ours, theirs)
    )
    shared = (own.keys() & hidden.keys()) - old.keys()
    # Equal tests that both sides add at one place merge into one.
    clashes = [name for name in shared if before is None or own[name] != hidden[name] or len(own) != len(hidden)]
    return rename_tests(path, theirs, clashes) if clashes else theirs


def _without_twins(before: str, ours: str, theirs: str) -> str:
    """`theirs`, without the imports that `ours` adds too, and with new names for helpers that both of them add."""
    known = set(before.splitlines())
    hidden = [line for line in ours.splitlines() if line not in known]
    imports = {line for line in hidden if IMPORT.match(line) and line.count("(") == line.count(")") and line[-1] != "{"}
    # One that takes the place of an old import is an edit of the same line, which the merge settles.
    if known <= set(theirs.splitlines()):
        theirs = "".join(line for line in theirs.splitlines(keepends=True) if line.rstrip("\r\n") not in imports)
    defined = [{"".join(found) for found in _DEFINITION.findall(text)} for text in (before, ours, theirs)]
    for name in (defined[1] & defined[2]) - defined[0] - {"pytestmark", "init", "_"}:
        theirs = re.sub(rf"(?<![\w.]){name}\b", f"{name}_2", theirs)
    return theirs


def merge(base: str, ours: str, theirs: str) -> str | None:
    """A three-way merge in which two insertions at one place are no conflict. None if there is one all the same."""
    sides = [re.findall(r".*\n", text if text.endswith("\n") else text + "\n") for text in (base, ours, theirs)]
    merged = _merge(*sides, finer=True)
    return None if merged is None else "".join(merged)


def _merge(base: list[str], ours: list[str], theirs: list[str], *, finer: bool) -> list[str] | None:
    pending = sorted(
        [(*e, 0) for e in _edits(base, ours)] + [(*e, 1) for e in _edits(base, theirs)], key=lambda e: e[:2]
    )
    result, at = [], 0
    while pending:
        group = [pending.pop(0)]
        start, end = group[0][:2]
        while pending and (pending[0][0] < end or pending[0][:2] == (start, start) == (start, end)):
            group.append(pending.pop(0))
            end = max(end, group[-1][1])
        old = base[start:end]
        mine, other = (_applied(old, start, [e[:3] for e in group if e[3] == side]) for side in (0, 1))
        if other in (old, mine) or mine == old:
            settled: list[str] | None = other if mine == old else mine
        elif not old:
            settled = mine + other
        else:
            settled = _by_words(old, mine, other) if finer else None
        if settled is None:
            return None
        result += base[at:start] + settled
        at = end
    return result + base[at:]


def _by_words(old: list[str], mine: list[str], other: list[str]) -> list[str] | None:
    """Both changed the same lines, as when each adds a name to one import."""
    words = [re.findall(r",? ?\w+|\s|\S", "".join(side)) for side in (old, mine, other)]
    return _merge(*words, finer=False)


def _edits(base: list[str], side: list[str]) -> list[_Edit]:
    opcodes = difflib.SequenceMatcher(None, base, side, autojunk=False).get_opcodes()
    return [(i, j, side[k:m]) for verb, i, j, k, m in opcodes if verb != "equal"]


def _applied(old: list[str], offset: int, edits: list[_Edit]) -> list[str]:
    result = list(old)
    for start, end, lines in reversed(edits):
        result[start - offset : end - offset] = lines
    return result


def _sibling(path: str, taken: Collection[str]) -> str:
    """A free name that the runner collects as it does `path`."""
    folder, name = posixpath.split(path)
    stem, ending = re.split(r"(?=_test\.|Test\.|\.)", name, maxsplit=1) if "." in name else (name, "")
    names = (posixpath.join(folder, f"{stem}_{number}{ending}") for number in range(2, len(taken) + 3))
    return next(name for name in names if name not in taken)
