"""The user's own environments, which workspaces borrow from and never write."""

import functools
import hashlib
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from donegate.repo import disk, litter, manifests
from donegate.repo.environments import requirements
from donegate.repo.environments.interpreter import Interpreter, find_interpreter, venv_name
from donegate.repo.git import Git

EXTENSION = re.compile(r".*\.(cpython-[^/]+|pypy[^/]+|abi3)\.so|.*\.pyd")
_NATIVE_SOURCES = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd", ".rs")
_PACKAGE_FOLDERS = {"package.json": "node_modules", "composer.json": "vendor"}
# What package managers rewrite at each install.
_INSTALL_RECORDS = (
    ".package-lock.json",
    ".modules.yaml",
    ".yarn-integrity",
    ".yarn-state.yml",
    "composer/installed.json",
)


@dataclass(frozen=True)
class Survey:
    """The checkout's environments at one moment."""

    packages: tuple[str, ...]  # Its node_modules and vendor folders.
    generated: tuple[str, ...]  # Ignored files that its Python build made.
    signature: str  # Changes when the user installs something.
    made_for: str  # The dependencies that were declared when this signature was first seen.
    untracked: frozenset[str]

    @property
    def has_extensions(self) -> bool:
        return any(map(EXTENSION.fullmatch, self.generated))


class Source:
    def __init__(self, root: Path, folder: Path) -> None:
        self.root, self._git, self._record = root, Git(root), folder / "made-for"

    @functools.cached_property
    def interpreter(self) -> Interpreter | None:
        return find_interpreter(self.root)

    @functools.cached_property
    def venv(self) -> str | None:
        """What the checkout calls its virtual environment, unless that is committed."""
        name = venv_name(self.root)
        return name if name and not self._git("ls-files", "--", f"{name}/") else None

    def folders(self) -> list[Path]:
        """Where the project's Python and its packages are."""
        if self.interpreter is None:
            return []
        # An editable install of some other project may lie anywhere.
        others = (Path(entry).resolve() for entry in self.interpreter.path if os.path.isabs(entry))
        found = {*self.interpreter.folders(), *(folder for folder in others if folder.is_dir())}
        found = {folder for folder in found if not self.root.is_relative_to(folder)}
        return [folder for folder in found if found.isdisjoint(folder.parents)]

    def included(self) -> list[str]:
        """The untracked files that `.worktreeinclude` names."""
        rules = self.root / litter.INCLUDE_FILE
        if not rules.is_file():
            return []
        skipped = [":(exclude,glob)**/node_modules/**", *(f":(exclude){name}" for name in [self.venv] if name)]
        listed = self._git.fields("ls-files", "-z", "--others", "--ignored", f"--exclude-from={rules}", "--", *skipped)
        return [path.rstrip("/") for path in listed]

    def survey(self) -> Survey:
        tracked = set(self._git.fields("ls-files", "-z"))
        untracked = {path.rstrip("/") for path in self._git.fields("ls-files", "-z", "--others", "--directory")}
        ignored = self._git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        named = requirements.version_files(self.root)
        generated = tuple(
            path.rstrip("/")
            for path in ignored
            if path in named or path.endswith(".egg-info/") or EXTENSION.fullmatch(path)
        )
        declared = tracked | (untracked - set(ignored))
        beside = (path.rpartition("/") for path in (*declared, "package.json"))
        candidates = {
            folder + slash + _PACKAGE_FOLDERS[name] for folder, slash, name in beside if name in _PACKAGE_FOLDERS
        }
        packages = tuple(sorted(path for path in candidates & untracked if (self.root / path).is_dir()))

        watched = [self.root / path for path in generated if EXTENSION.fullmatch(path)]
        watched += [self.root / folder / name for folder in packages for name in _INSTALL_RECORDS]
        watched += map(Path, self.interpreter.sites if self.interpreter else ())
        installed = [sorted(n for n in os.listdir(self.root / folder) if n[0] != ".") for folder in packages]
        signature = digest(installed, [(str(path), path.stat().st_mtime_ns) for path in watched if path.exists()])
        native = any(map(EXTENSION.fullmatch, generated))
        made_for = self._made_for(signature, dependency_state(self.root, declared, native=native))
        return Survey(packages, generated, signature, made_for, frozenset(untracked))

    def _made_for(self, signature: str, declared_now: str) -> str:
        """A task that lands changes the checkout's manifests, but installs nothing there."""
        seen, _, declared_then = requirements.read(self._record).partition(" ")
        if seen == signature:
            return declared_then
        disk.write(self._record, f"{signature} {declared_now}")
        return declared_now


def dependency_state(root: Path, paths: Collection[str], *, native: bool) -> str:
    """A digest of all that decides what a set-up installs. With `native`, also of what it compiles."""
    state: dict[str, str] = {}
    for path in paths:
        if manifests.is_manifest(path) and not litter.is_fixture(path) and (root / path).is_file():
            if declared := _dependencies(path, requirements.read(root / path)):
                state[path] = declared
        elif native and path.endswith(_NATIVE_SOURCES):
            state[path] = digest(requirements.read(root / path))
    return digest(state)


@functools.lru_cache(maxsize=256)
def _dependencies(path: str, text: str) -> str | None:
    declared = manifests.dependencies(path, text)
    return None if declared == manifests.dependencies(path, None) else digest(declared)


def digest(*values: object) -> str:
    ordered = [sorted(value.items()) if isinstance(value, Mapping) else value for value in values]
    return hashlib.sha256(ascii(ordered).encode()).hexdigest()[:24]
