"""Whether a test, or one case of it, lives on elsewhere. Only the tests' own text can tell."""

import re
from collections import Counter
from collections.abc import Collection

from donegate.judging.change import Change
from donegate.judging.runners.results import TestResult, leaf
from donegate.judging.suite.edited_tests import definition, row_of
from donegate.judging.syntax.entries import without_gained_entries
from donegate.judging.syntax.tests import compare_tests
from donegate.repo.trees import CommitTree

_LITERAL = re.compile(r"""(?<![\w.])(?:-?\d[\w.]*|None|null|nil|undefined)\b|"[^"\n]*"|'[^'\n]*'|\[\]|\{\}""")
_ARGUMENTS = r"\(((?:[^()]|\([^()]*\))*)\)"
_CALL = re.compile(rf"(\w+){_ARGUMENTS}")
_AWAITING = re.compile(r"\b(async|await)\b|[\s()]")
_ASSIGNED = re.compile(r"(?m)^[\w \t]*?\b(\w+)(?::[^=\n]+)? = ")
_ROW = re.compile(r"\s*(pytest\.param)?[(\[{]")


def traits(tree: CommitTree, test: TestResult) -> set[tuple[object, str]]:
    """A test that has moved, or has a new name, shares one of these with its old self."""
    found = definition(tree, test)
    return {(trait, row_of(test)) for trait in (leaf(test.name), found.calls if found else None) if trait}


def replaces(change: Change, test: TestResult, other: TestResult, *, rows_left: bool) -> bool:
    """Whether a new test covers the case of a lost one, under another name or with other parameters."""
    if leaf(other.name) == leaf(test.name):
        return not rows_left or row_of(other).split("-")[0] == row_of(test).split("-")[0]
    old, new = definition(change.old, test), definition(change.new, other)
    return bool(old and new and old.calls and len(old.calls & new.calls) >= 0.75 * len(old.calls))


def takes_over(change: Change, test: TestResult, other: TestResult) -> bool:
    """Whether each input that `test` has dropped is now given, by `other`, to a function that `test` calls.

    Calling the same function is not enough: a change that adds a real test and drops the case it broke does that too.
    """
    old = definition(change.old, test)
    dropped = [line for line in _lines(change.old, test) if line not in _lines(change.new, test)]
    inputs = {_unquoted(found[0]) for line in dropped if (found := _LITERAL.search(line))}
    if old is None or not inputs:
        return False
    subjects = {name for call in old.calls for name in re.findall(r"(\w+)\(", call)}
    lines = _lines(change.new, other)
    calls_subject = any(name in subjects for line in lines for name in re.findall(r"(\w+)\(", line))
    given: list[str] = []
    for line in (line for line in lines if line not in _lines(change.old, other)):
        given += (text for name, arguments in _calls(line) if name in subjects for text in _LITERAL.findall(arguments))
        given += _LITERAL.findall(line)[:1] if calls_subject and _ROW.match(line) else []
    return inputs <= set(map(_unquoted, given))


def drops_a_value(change: Change, test: TestResult) -> bool:
    """Whether the test has lost an input or an expected value, rather than only reaching them another way."""
    old, new = (
        Counter(map(_unquoted, _LITERAL.findall("\n".join(_lines(tree, test))))) for tree in (change.old, change.new)
    )
    return bool(old - new)


def only_awaits(change: Change, test: TestResult) -> bool:
    """Whether the test is as it was, but for waiting on what has become asynchronous."""
    old, new = ("".join(_lines(tree, test)) for tree in (change.old, change.new))
    return new.count("await") > old.count("await") and _AWAITING.sub("", old) == _AWAITING.sub("", new)


def only_fits_call(change: Change, test: TestResult, function: str) -> bool:
    """Whether the test is as it was, but for how it passes the same values, or more, to that function."""
    name = function.removesuffix(".__init__").rpartition(".")[2]
    call = re.compile(rf"\b{re.escape(name)}{_ARGUMENTS}")
    old, new = ("".join(_lines(tree, test)) for tree in (change.old, change.new))
    return old != new and call.sub(name, old) == call.sub(name, new) and not drops_a_value(change, test)


def only_supplies(change: Change, test: TestResult, support: Collection[str], missed: Collection[str]) -> bool:
    """Whether the test and its helpers are as they were, but for data or a double's member that the code now needs.

    `missed` holds the name for want of which its old version fails.
    """
    needed = {word for path in change.source for word in re.findall(r"\w+", change.added_text(path))}
    supplied: set[str] = set()
    for path in filter(None, {test.file, *support}):
        old, new = change.old.read(path) or "", change.new.read(path) or ""
        rest, names = without_gained_entries(path, old, new, needed)
        edit = compare_tests(path, old, rest)
        if edit is None or edit.shared or edit.side_effects or leaf(test.name) in map(leaf, edit.changed):
            return False
        supplied |= names
    return not supplied.isdisjoint(missed)


def only_names_a_value(change: Change, test: TestResult, red_tests: Collection[TestResult]) -> bool:
    """Whether the test is as it was, but reads a changed constant for a literal, and a red-to-green test pins that."""
    old, new = ("\n".join(_lines(tree, test)) for tree in (change.old, change.new))
    constants = {name for path in change.source for name in _ASSIGNED.findall(change.added_text(path))}
    for name in constants & (set(re.findall(r"\w+", new)) - set(re.findall(r"\w+", old))):
        use = re.compile(rf"\b(?:\w+(?:\.|::))*{name}\b")
        if re.fullmatch(f"(?:{_LITERAL.pattern})".join(map(re.escape, use.split(new))), old):
            lines = (line for other in red_tests for line in _lines(change.new, other))
            return any(use.search(line) and _LITERAL.search(line) for line in lines)
    return False


def _calls(text: str) -> list[tuple[str, str]]:
    outer = _CALL.findall(text)
    return outer + [inner for _, arguments in outer for inner in _calls(arguments)]


def _lines(tree: CommitTree, test: TestResult) -> list[str]:
    found = definition(tree, test)
    text = tree.read(test.file or "") or ""
    return [line.strip() for line in text.split("\n")[found.first_line - 1 : found.last_line]] if found else []


def _unquoted(literal: str) -> str:
    return literal.replace("'", '"')
