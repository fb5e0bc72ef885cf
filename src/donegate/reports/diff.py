"""A change for a person to read: file by file, the source before its tests, and cut down if it is large."""

import re
from functools import lru_cache
from typing import NamedTuple

from donegate.git.command import Git
from donegate.languages.paths import is_test
from donegate.system.process import known_secrets
from donegate.system.text import counted

_LINES = 3000  # Of all files together.
_FEWEST_LINES = 20  # Of each file, even once those are used up.
_WIDTH = 500


class FileDiff(NamedTuple):
    path: str
    lines: list[str]  # Each cut is marked.
    added: int
    removed: int


@lru_cache(maxsize=64)  # A page asks again every second.
def diff_of(git: Git, old: str, new: str, room: int = _LINES) -> tuple[FileDiff, ...]:
    """Empty if git no longer has the commits."""
    options = ("-p", "-M", "--no-ext-diff", "--no-textconv", "--no-prefix")
    patch = git.maybe("-c", "core.quotePath=false", "diff-tree", *options, old, new, "--") or ""
    texts = re.split(r"(?m)^diff --git ", known_secrets().mask(patch))[1:]
    named = [_name_and_lines(text.removesuffix("\n")) for text in texts]
    files = []
    for name, lines in sorted(named, key=lambda pair: is_test(pair[0])):
        shown = [_cut(line) for line in lines[:room]]
        if len(lines) > room:
            shown.append(f"… {counted(len(lines) - room, 'more line')}")
        signs = [line[:1] for line in lines]
        files.append(FileDiff(name, shown, signs.count("+"), signs.count("-")))
        room = max(room - len(lines), _FEWEST_LINES)
    return tuple(files)


def _cut(line: str) -> str:
    if len(line) <= _WIDTH:
        return line
    return f"{line[:_WIDTH]} … [{counted(len(line) - _WIDTH, 'more character')}]"


def _name_and_lines(patch: str) -> tuple[str, list[str]]:
    head, has_hunks, hunks = patch.partition("\n@@")
    both_paths, *details = head.split("\n")
    name = both_paths[: len(both_paths) // 2]  # It is there twice, and may hold spaces.
    if renamed := re.search(r"\nrename from (.*)\nrename to (.*)", head):
        name = f"{renamed[1]} → {renamed[2]}"
    if has_hunks:
        return name, f"@@{hunks}".split("\n")
    return name, [line for line in details if not line.startswith("index ")]
