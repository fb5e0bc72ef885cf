"""One workspace's environment: borrowed from the user's where that fits the tree, and else set up."""

import os
import re
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec

from donegate.config import FILE_NAME
from donegate.errors import UserError
from donegate.git.trees import CommitTree
from donegate.languages.commands import Commands
from donegate.languages.installation import Needs
from donegate.languages.manifests import is_lock_file
from donegate.languages.registry import all_of
from donegate.languages.setup_errors import what_failed
from donegate.system import disk
from donegate.system.process import Access, Finished, Shell, user_environment
from donegate.workspace.clone import Clone
from donegate.workspace.environments import packages
from donegate.workspace.environments.cache import EnvironmentCache, EnvironmentParts
from donegate.workspace.environments.checkout import CheckoutEnvironment, Installed, digest, is_compiled
from donegate.workspace.environments.variables import prepended, workspace_variables

_INCIDENTAL = re.compile(r"_|SHLVL|(OLD)?PWD|DONEGATE_MARK_.*")
_BUILD_FOLDERS = ("dist", "build", "out", "lib", "bin", "target")


class Preparation(NamedTuple):
    timeout: float
    log: Path | None
    neighbours: list[str]  # Stands for those of the checkout's that a set-up may install.
    always: bool  # The set-up runs even if the user's packages would do.


class Environment:
    def __init__(self, checkout: CheckoutEnvironment, clone: Clone, private: Path) -> None:
        self.folder = private / "env"  # The part that lies outside the tree.
        self._checkout, self._clone, self._path = checkout, clone, clone.path
        self._private, self._carried = private, private / "carried"  # The file lists what `refresh` has copied in.
        self._layers = checkout.layers(self._path, self.folder)
        self.home = private / "home"  # What the set-up has added to the home. Only a sandbox shows it.
        places = [place for layer in self._layers for place in layer.places()]
        self._cache = EnvironmentCache(private, self._path, places, self.home, checkout.pool)
        self._generations: set[str] = set()  # Of the pool, with which a prepared tree has shared files in this lease.
        self._is_new = False  # A layer has just been made, and nothing has run.

    @cached_property
    def _survey(self) -> Installed:
        """Taken once in a lease."""
        return self._checkout.survey()

    @cached_property
    def conditions(self) -> str:
        """Changes with the user's packages, their variables and the ignored files that are copied in."""
        files = (self._checkout.root / path for path in self._checkout.included())
        stamps = [(str(file), file.stat().st_ctime_ns) for file in files if file.exists()]
        variables = [item for item in user_environment().items() if not _INCIDENTAL.fullmatch(item[0])]
        return digest(self._survey.signature, stamps, sorted(variables))

    def kept(self) -> list[str]:
        """The paths in the tree that outlive a checkout."""
        state = self._cache.current
        reusable = [path for layer in self._layers for path in layer.reusable()]
        return [*state.copied, *state.made, *self._checkout.own_folders, *reusable]

    def dependencies(self) -> list[Path]:
        """What every tree with the same dependencies shares here."""
        state = self._cache.current
        lasting = [path for path in (*state.copied, *state.made) if path not in state.built]
        layers = [folder for layer in self._layers for folder in layer.read_only()]
        return [*layers, *(self._path / path for path in lasting)]

    def tool_caches(self) -> list[Path]:
        """Where tools write among the dependencies."""
        names = all_of(lambda language: language.packages.cached_in)
        folders = [path for path in self.dependencies() if path.name in names and path.is_dir()]
        return [folder / name for folder in folders for name in packages.cache_names()]

    def spoil(self) -> None:
        self._cache.spoil()

    def left_out(self) -> list[str]:
        """The paths that never enter a snapshot."""
        carried = os.fsdecode(self._carried.read_bytes()).split("\0") if self._carried.exists() else []
        return list(filter(None, (*self._cache.current.copied, *carried, *self._checkout.own_folders)))

    def is_work(self, path: str) -> bool:
        """Whether an untracked file is more than the product of a set-up or a package manager."""
        if any(layer.is_build_output(path) for layer in self._layers):
            return False
        state, file = self._cache.current, self._path / path
        is_made = disk.within(path, state.made)
        if is_lock_file(path) and (is_made or self._checkout.leaves_uncommitted(path)):
            # Where the checkout ignores it, it shows here only because the work has changed that rule.
            return self._checkout.ignores(path)
        return not is_made or not os.path.lexists(file) or file.lstat().st_mtime_ns > state.time

    def discard_if_edited(self) -> None:
        if not self._cache.is_untouched():
            self._cache.discard()

    def refresh(self, tree: CommitTree) -> None:
        """After a checkout: bring in what the tree needs and git does not have, and drop what tools remember."""
        for folder in self.kept():
            if folder.endswith(all_of(lambda language: language.packages.cached_in)):
                for name in packages.cache_names():
                    disk.remove(self._path / folder / name)
        generated = [path for path in self._survey.generated if (self._path / path).parent.is_dir()]
        carried = disk.copy_in(self._checkout.root, self._path, [*self._checkout.included(), *generated])
        for layer in self._layers:
            carried += layer.after_checkout(tree)
        disk.update(self._carried, "\0".join(carried))
        self._clone.hide(carried)
        self._make_layers()

    def _make_layers(self) -> None:
        for layer in self._layers:
            if layer.make(self._cache.current.made):
                self._is_new = True

    def variables(self) -> dict[str, str]:
        self._is_new = False
        made = self._cache.current.made
        variables = workspace_variables(self._checkout.root, self._path)
        programs = []
        for layer in self._layers:
            programs += layer.programs(made)
            variables |= layer.variables(made, variables)
        for name in all_of(lambda language: language.packages.programs):
            if (self._path / name).is_dir():
                programs.append(self._path / name)
        variables["PATH"] = prepended(programs, variables.get("PATH", os.defpath))
        return variables

    def prepare(self, tree: CommitTree, commands: Commands, shell: Shell, how: Preparation) -> Finished | None:
        """Make the environment fit the tree. The result is the set-up's, if that had to run."""
        done = self._prepare(tree, commands, shell, how)
        self._generations.add(self._cache.current.generation)
        return done

    def require_unedited(self) -> None:
        """SharedFileEdited if the packages that were used in this lease may have changed under its commands."""
        self._checkout.pool.require_intact(filter(None, self._generations))

    def _prepare(self, tree: CommitTree, commands: Commands, shell: Shell, how: Preparation) -> Finished | None:
        declared = self._survey.dependencies(self._path, tree.select(self._survey.deciding))
        needs, is_configured = self._checkout.needs(self._path, tree, commands), "setup" in commands.configured
        needed = is_configured or how.always or declared != self._survey.made_for
        setup = commands.setup if needed or self._checkout.lacks(needs) else None
        may_install = bool(commands.setup) or not is_configured
        tools = [tool for layer in self._layers for tool in layer.tools(needs)] if may_install else []
        key = digest(self._survey.signature, setup, setup and (declared, how.neighbours), tools)
        is_blank = self._is_new and self._cache.current == EnvironmentParts() and not self._cache.has(key)
        if self._cache.current.key != key and not is_blank:
            self._switch_to(key, tree)
        state = self._cache.current
        is_whole = all(os.path.lexists(self._path / path) for path in (*state.copied, *state.made))
        if state.key == key and is_whole and (not state.built or state.built_from == tree.commit):
            return None

        self._borrow_packages(tree, self._checkout.installed_whole(needs) if setup and not is_configured else ())
        done = self._set_up(setup, commands, shell, how) if setup else None
        self._make_layers()
        self._clone.hide(self.kept())
        if done is None or done.ok:
            if tools:
                self._install_tools(needs, shell, how)
            for layer in self._layers:
                layer.verify(shell, tree)
            generation = self._checkout.pool.share(self._installed_packages(), self._private)
            self._cache.mark_ready(key, tree.commit, generation)
        return done

    def _installed_packages(self) -> list[Path]:
        """Whatever else a set-up has made may be meant to be written, as a database is."""
        names = all_of(lambda language: language.packages.folders.values())
        folders = [path for path in self.dependencies() if path.name in names]
        folders += [folder for layer in self._layers for folder in layer.places() if folder in layer.read_only()]
        return [folder for folder in folders if not folder.is_symlink()]

    def _install_tools(self, needs: Needs, shell: Shell, how: Preparation) -> None:
        """The set-up may be the user's, or another tree's than the commands, and so know nothing of a linter."""
        for layer in self._layers:
            command = layer.install_for_tools(needs, self._cache.current.made, shell)
            if command is None:
                continue
            done = shell.run(command, timeout=how.timeout, log=how.log, access=Access(installs=True))
            if not done.ok:
                raise UserError(
                    f"The project's commands need a tool that is not installed, and `{command}` fails:\n"
                    f"{what_failed(done.output)}\nInstall it, or set [verify] lint or typecheck in {FILE_NAME} "
                    'to another command, or to "" to run none.'
                )

    def _switch_to(self, key: str, tree: CommitTree) -> None:
        self._cache.put_away(tree.paths)
        self._cache.bring_back(key, tree.paths)
        self._make_layers()
        self._clone.hide(self.kept())

    def _borrow_packages(self, tree: CommitTree, spared: Collection[str]) -> None:
        untracked = (path for path in self._survey.packages if path not in tree.folders and path not in tree.paths)
        wanted = tuple(path for path in untracked if path not in spared)
        before = self._cache.current
        # Without a key until it is ready: what fails or is killed half-way is not taken for ready.
        self._cache.save(msgspec.structs.replace(before, key="", copied=wanted))
        for folder in wanted:
            if folder not in before.copied or not (self._path / folder).exists():
                packages.copy_packages(self._checkout.root, self._path, folder)

    def _set_up(self, command: str, commands: Commands, shell: Shell, how: Preparation) -> Finished:
        earlier = self._cache.current
        for path in earlier.built:
            disk.remove(self._path / path)
        for layer in self._layers:
            layer.before_setup(command)
        untracked, edited = self._clone.untracked(), self._clone.edited()
        done = shell.run(command, timeout=how.timeout, log=how.log, access=Access(installs=True))
        # An installer may rewrite a lock file, which is neither the tree's content nor an agent's work.
        self._clone.restore(self._clone.edited() - edited)
        now = self._clone.untracked()
        made = ((now - untracked) | (now & set(earlier.made))) - set(self.left_out())
        made = {path for path in made if not any(layer.is_litter(path) for layer in self._layers)}
        built = set(filter(self._is_built, made))
        if commands.build and "setup" not in commands.configured:
            made, built = made - built, set()
        copied = tuple(folder for folder in earlier.copied if (self._path / folder).exists())
        self._cache.save(
            EnvironmentParts(
                copied=copied,
                made=tuple(sorted(made)),
                built=tuple(sorted(built)),
                time=disk.now(self._private),
                generation=earlier.generation,
            )
        )
        return done

    def _is_built(self, path: str) -> bool:
        """Whether it may hold the tree's code in another form, which must not stand in for the next tree's."""
        if any(layer.is_inert(path) for layer in self._layers):
            return False
        if Path(path).name in _BUILD_FOLDERS or is_compiled(path):
            return True
        return path.endswith(all_of(lambda language: language.packages.built_endings))
