"""Finding and reading the instruction files that agents follow."""

import os
import re
from pathlib import Path

from donegate.errors import UserError
from donegate.rules.claude_settings import shown, users_folder
from donegate.rules.statements import Statement, statements_of
from donegate.system.text import read_file

_FILES = (
    *("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules/**/*.md", "AGENTS.md", "GEMINI.md"),
    *("QWEN.md", ".github/copilot-instructions.md", ".github/instructions/**/*.instructions.md"),
)
_FILES_ABOVE = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md", "QWEN.md")
_MAX_BYTES = 2**20
_MAX_FILES = 500
_IMPORT = re.compile(r"(?<!\S)@([\w.~/-]+\.md)\b")


def read_statements(root: Path) -> tuple[list[Statement], list[str]]:
    """Read the repository's instruction files and the files that they import.

    Returns their statements, and the names of the files that could not be read.
    """
    paths = []
    for pattern in _FILES:
        paths += sorted(root.glob(pattern))
    return _read(paths, root)


def read_users_statements(root: Path) -> tuple[list[Statement], list[str]]:
    """Do the same for the files that agents read in every repository, and those in the folders above this one."""
    claude = users_folder()
    codex = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    paths = [
        claude / "CLAUDE.md",
        *sorted(claude.glob("rules/**/*.md")),
        codex / "AGENTS.md",
        codex / "AGENTS.override.md",
        Path.home() / ".gemini/GEMINI.md",
        Path.home() / ".config/opencode/AGENTS.md",
        Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot") / "copilot-instructions.md",
        Path(os.environ.get("QWEN_HOME") or Path.home() / ".qwen") / "QWEN.md",
    ]
    for folder in root.resolve().parents:
        paths += [folder / name for name in _FILES_ABOVE]
    return _read(paths, root)


def _read(waiting: list[Path], root: Path) -> tuple[list[Statement], list[str]]:
    statements: list[Statement] = []
    unreadable: list[str] = []
    seen: set[Path] = set()
    while waiting:
        path = waiting.pop(0)
        if not os.path.isfile(path) or path.resolve() in seen:
            continue
        seen.add(path.resolve())
        name = _name(path, root)
        if len(seen) > _MAX_FILES:
            return statements, [*unreadable, name]
        try:
            text = read_file(path, limit=_MAX_BYTES).text
        except UserError:
            unreadable.append(name)
            continue
        statements += statements_of(text, name)
        waiting = _imported(text, path.parent) + waiting
    return statements, unreadable


def _name(path: Path, root: Path) -> str:
    if path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    return shown(path)


def _imported(text: str, folder: Path) -> list[Path]:
    targets = [folder / os.path.expanduser(target) for target in _IMPORT.findall(text)]
    return [Path(os.path.normpath(target)) for target in targets]
