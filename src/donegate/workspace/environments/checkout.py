"""What the user has installed for the checkout, which workspaces borrow from and never write."""

import contextlib
import functools
import hashlib
import os
import re
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from donegate.git import litter
from donegate.git.command import Git
from donegate.languages import manifests
from donegate.languages.commands import Commands
from donegate.languages.installation import Installation, Layer, Needs, Subproject, installations
from donegate.languages.registry import all_of, any_of
from donegate.system import disk
from donegate.system.file_tree import PathTest, Tree
from donegate.workspace.environments.sharing import POOL, PackagePool

_SURVEY_SECONDS = 20


@dataclass(frozen=True)
class Installed:
    """What is installed at one moment."""

    packages: tuple[str, ...]  # Its folders of installed packages.
    generated: tuple[str, ...]  # Ignored files that an install made.
    signature: str  # Changes when the user installs something.
    made_for: str  # The dependencies that were declared when this signature was first seen.
    loose_locks: frozenset[str]  # Lock files that the user does not commit.

    @property
    def deciding(self) -> PathTest:
        """Whether a path has a say in what a set-up installs or compiles."""
        return _declares_or_compiles if any(map(is_compiled, self.generated)) else _declares

    def dependencies(self, root: Path, paths: Iterable[str]) -> str:
        """A digest of all that decides what a set-up installs or compiles for the tree at `root`."""
        state: dict[str, str] = {}
        for path in filter(self.deciding, paths):
            if _declares(path) and path not in self.loose_locks:
                state[path] = _dependencies(path, disk.read_text(root / path))
            elif path.endswith(_native_endings()):
                state[path] = digest(disk.read_text(root / path))
        return digest(sorted(item for item in state.items() if item[1]))


class _Taken(NamedTuple):
    survey: Installed
    places: tuple[str, ...]  # Where an install would show.
    present: set[str]  # Those of them that existed, and the entries of the root.
    time: float


class CheckoutEnvironment:
    """Safe to share between threads."""

    def __init__(self, root: Path, folder: Path, *, shares_packages: bool = False) -> None:
        self.pool = PackagePool(folder / POOL, root, takes_files=shares_packages)
        self.root, self._git, self._record = root, Git(root), folder / "made-for"
        self._lock = threading.Lock()
        self._last: _Taken | None = None

    @functools.cached_property
    def _installations(self) -> list[Installation]:
        return installations(self.root)

    @functools.cached_property
    def own_folders(self) -> list[str]:
        """The folders in the checkout that hold an installation, such as a virtual environment, unless committed."""
        names = [installation.own_folder() for installation in self._installations]
        return [name for name in names if name and not self._git("ls-files", "--", f"{name}/")]

    def folders(self) -> list[Path]:
        """Where the project's toolchains and their packages are."""
        return [folder for installation in self._installations for folder in installation.folders()]

    def layers(self, workspace: Path, outside: Path) -> list[Layer]:
        return [installation.layer(workspace, outside, self.own_folders) for installation in self._installations]

    def included(self) -> list[str]:
        """The untracked files that `.worktreeinclude` names."""
        rules = self.root / litter.INCLUDE_FILE
        if not rules.is_file():
            return []
        skipped = [f":(exclude,glob)**/{name}/**" for name in all_of(lambda language: language.packages.never_included)]
        skipped += [f":(exclude){name}" for name in self.own_folders]
        listed = self._git.fields("ls-files", "-z", "--others", "--ignored", f"--exclude-from={rules}", "--", *skipped)
        return [path.rstrip("/") for path in listed]

    def leaves_uncommitted(self, lock_file: str) -> bool:
        """Whether the user has this lock file uncommitted, or a project where just running the tests makes it."""
        file = self.root / lock_file
        manifest = dict(all_of(lambda language: language.packages.locked_by_any_run.items())).get(file.name)
        return file.exists() or bool(manifest and file.with_name(manifest).exists())

    def ignores(self, path: str) -> bool:
        return self._git.maybe("check-ignore", "--", path) is not None

    def survey(self) -> Installed:
        """One that was taken a moment ago stands, unless a quick look shows that something has been installed."""
        with self._lock:
            if self._last is None or not self._still_holds(self._last):
                survey, places = self._survey()
                self._last = _Taken(survey, places, self._present(places), time.monotonic())
            return self._last.survey

    def _still_holds(self, taken: _Taken) -> bool:
        survey = taken.survey
        with contextlib.suppress(OSError):
            return (
                time.monotonic() - taken.time < _SURVEY_SECONDS
                and self._signature(survey.packages, survey.generated) == survey.signature
                and self._present(taken.places) == taken.present
            )
        return False

    def _present(self, places: tuple[str, ...]) -> set[str]:
        return {*os.listdir(self.root), *(place for place in places if os.path.exists(f"{self.root}/{place}"))}

    def _signature(self, packages: tuple[str, ...], generated: tuple[str, ...]) -> str:
        watched = [self.root / path for path in generated if is_compiled(path)]
        records = all_of(lambda language: language.packages.records)
        watched += [self.root / folder / name for folder in packages for name in records]
        watched += [path for installation in self._installations for path in installation.watched()]
        installed = [sorted(n for n in os.listdir(self.root / folder) if n[0] != ".") for folder in packages]
        return digest(installed, [(str(path), path.stat().st_mtime_ns) for path in watched if path.exists()])

    def _survey(self) -> tuple[Installed, tuple[str, ...]]:
        """And the places where an install would show."""
        tracked = set(self._git.fields("ls-files", "-z"))
        untracked = {path.rstrip("/") for path in self._git.fields("ls-files", "-z", "--others", "--directory")}
        ignored = self._git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        named = {path for installation in self._installations for path in installation.expected_outputs(tracked)}
        generated = tuple(path.rstrip("/") for path in ignored if path in named or self._is_output(path))
        declared = tracked | (untracked - set(ignored))
        candidates = _package_folders(declared)
        packages = tuple(sorted(path for path in candidates & untracked if (self.root / path).is_dir()))
        signature = self._signature(packages, generated)
        survey = Installed(packages, generated, signature, "", frozenset(filter(manifests.is_lock_file, untracked)))
        made_for = self._made_for(signature, survey.dependencies(self.root, declared))
        return replace(survey, made_for=made_for), (*candidates, *named, *generated)

    def _is_output(self, ignored: str) -> bool:
        return is_compiled(ignored) or any(installation.is_output(ignored) for installation in self._installations)

    def _made_for(self, signature: str, declared_now: str) -> str:
        """A task that lands changes the checkout's manifests, but installs nothing there."""
        seen, _, declared_then = disk.read_text(self._record).partition(" ")
        if seen == signature:
            return declared_then
        disk.write(self._record, f"{signature} {declared_now}")
        return declared_now

    def lacks(self, needs: Needs) -> bool:
        """Whether a tree needs something that is not here, and that its set-up would bring."""
        return bool(needs.setup) and any(installation.lacks(needs) for installation in self._installations)

    def installed_whole(self, needs: Needs) -> set[str]:
        """The folders of packages that a detected set-up fills from a lock."""
        return {folder for installation in self._installations for folder in installation.installed_whole(needs)}

    def needs(self, workspace: Path, tree: Tree, commands: Commands) -> Needs:
        setup = commands.setup or ""
        folders = {path.rpartition("/")[0] for path in tree.select(_declares)} - {""}
        # A project below the root counts if the set-up goes there.
        prefixes = ["", *(f"{folder}/" for folder in folders if f"./{folder}" in setup)]
        projects = []
        for prefix in prefixes:
            members = [folder.removeprefix(prefix) for folder in folders if folder.startswith(prefix)]
            projects.append(Subproject(prefix, members))
        checkers = tuple(commands.by_name("lint", "typecheck").values())
        return Needs(workspace, tree, setup, commands.test or "", projects, checkers)


def _package_folders(declared: Iterable[str]) -> set[str]:
    """Where packages would be installed: beside each manifest, and at the root where none is needed for that."""
    names = dict(all_of(lambda language: language.packages.folders.items()))
    folders = set(all_of(lambda language: language.packages.without_manifest))
    for path in declared:
        folder, slash, name = path.rpartition("/")
        if name in names:
            folders.add(folder + slash + names[name])
    return folders


@functools.cache
def _compiled() -> re.Pattern[str]:
    return re.compile(any_of(lambda language: language.packages.compiled))


def is_compiled(path: str) -> bool:
    """Whether it is a library that an install compiles into the tree."""
    return bool(_compiled().fullmatch(path))


@functools.cache
def _native_endings() -> tuple[str, ...]:
    return all_of(lambda language: language.packages.compiled_from)


@functools.cache
def _declares(path: str) -> bool:
    """Cached, since each survey asks it of every path."""
    return manifests.is_manifest(path) and not litter.is_fixture(path)


def _declares_or_compiles(path: str) -> bool:
    return _declares(path) or path.endswith(_native_endings())


@functools.lru_cache(maxsize=256)
def _dependencies(path: str, text: str) -> str:
    declared = manifests.dependencies(path, text)
    return declared and digest(declared)


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]
