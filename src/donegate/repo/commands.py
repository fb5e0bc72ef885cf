"""A repository's own commands: those that it configures, and for the rest, those that its files imply."""

import shlex
from collections.abc import Iterable

import msgspec

from donegate.config import VerifyConfig
from donegate.repo.trees import Tree

NAMES = ("setup", "build", "lint", "typecheck", "test", "format")


class Commands(msgspec.Struct, frozen=True):
    setup: str | None = None
    build: str | None = None
    lint: str | None = None
    typecheck: str | None = None
    test: str | None = None
    format: str | None = None
    stacks: tuple[str, ...] = ()
    configured: frozenset[str] = frozenset()

    def summary(self) -> str:
        return " · ".join(f"{name}: {command}" for name in NAMES if (command := getattr(self, name)))


def detect_commands(tree: Tree, configured: VerifyConfig) -> Commands:
    given = {name: value for name in NAMES if (value := getattr(configured, name)) is not None}
    found: dict[str, str | None] = {}
    if "package.json" in tree.paths:
        found["test"] = "npm test"
    elif any(path.endswith(".py") and "test" in path for path in tree.paths):
        found["test"] = "python -m pytest -q"
    found |= {name: value or None for name, value in given.items()}
    return Commands(**found, stacks=(), configured=frozenset(given))


def format_command(commands: Commands, paths: Iterable[str]) -> str | None:
    listed = sorted(paths)
    return f"{commands.format} {shlex.join(listed)}" if commands.format and listed else None
