"""Writing a failing test into a test file, in the manner of the tests around it."""

import ast
import random
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import NamedTuple

from donegate.judging.runners.results import TestResult


class Planted(NamedTuple):
    text: str
    name: str


class _Seed(NamedTuple):
    tag: str
    actual: int
    expected: int


def with_failing_test(text: str, neighbour: TestResult, tag: str) -> Planted | None:
    """The neighbour's file with one more test, whose name holds `tag`. None where there is no way to write one.

    The new name extends the neighbour's, so that a filter which lets the one through lets the other through too.
    """
    write = _WRITERS.get(PurePosixPath(neighbour.file or "").suffix)
    return write(text, neighbour, _Seed(tag, *random.sample(range(2, 100), 2))) if write else None


def _python(text: str, neighbour: TestResult, seed: _Seed) -> Planted | None:
    *classes, function = neighbour.name.split("::")
    try:
        body = ast.parse(text.removeprefix("\ufeff")).body
    except (SyntaxError, ValueError):
        return None
    for name in classes:
        body = next((node.body for node in body if isinstance(node, ast.ClassDef) and node.name == name), [])
    found = [n for n in body if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef) and n.name == function]
    if not found:
        return None
    node = found[-1]
    lines = re.split(r"(?<=\n)", text)
    first = min(part.lineno for part in (node, *node.decorator_list)) - 1
    indent = lines[first][: len(lines[first]) - len(lines[first].lstrip(" \t"))]
    marks = [mark for mark in map(ast.unparse, node.decorator_list) if re.fullmatch(r"(pytest\.)?mark\.\w+", mark)]
    through_self = any("self.assert" in ast.unparse(part) for part in (body if classes else []))
    check = "self.assertEqual({}, {})" if through_self else "assert {} == {}"
    new = [
        *(f"@{mark}" for mark in marks if not mark.endswith(("asyncio", "anyio", "trio"))),
        f"def {function}_{seed.tag}({'self' if classes else ''}):",
        "    " + check.format(seed.actual, seed.expected),
    ]
    lines.insert(first, "".join(f"{indent}{line}\n" for line in new) + "\n")
    return Planted("".join(lines), f"{neighbour.name}_{seed.tag}")


_WRITERS: dict[str, Callable[[str, TestResult, _Seed], Planted | None]] = {".py": _python}
