"""A private place where agents and checks run, which works like the user's checkout."""

import contextlib
import dataclasses
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Unpack

from donegate.config import SandboxConfig
from donegate.errors import UserError
from donegate.git import aside
from donegate.git.command import GitError
from donegate.git.store import Store
from donegate.languages.commands import Commands
from donegate.system import disk, process
from donegate.system.home import home
from donegate.system.process import Access, Finished, Options
from donegate.system.text import one_line
from donegate.workspace import blind
from donegate.workspace.clone import Clone
from donegate.workspace.environments.cache import fingerprint
from donegate.workspace.environments.checkout import CheckoutEnvironment, digest
from donegate.workspace.environments.environment import Environment, Preparation
from donegate.workspace.environments.variables import offline_variables
from donegate.workspace.hooks import Hooked, Hooks
from donegate.workspace.ignored import Ignored, commit_of, sort_ignored, stored
from donegate.workspace.neighbours.mentions import Mention, Mentions
from donegate.workspace.neighbours.surroundings import Surroundings
from donegate.workspace.placement import Layout, existing_roots, private_temporary_folder
from donegate.workspace.sandbox import Backend, Command, Reach, Sandbox, Seal, package_caches
from donegate.workspace.services.bridge import bridged
from donegate.workspace.services.services import Services


class FilesRefused(UserError):
    """Git does not take what an agent wrote, such as a file that is not in the encoding that its attributes name."""


class Workspace:
    """A Shell. Its commands reach only the files, their neighbours, the scratch folder and the environment."""

    def __init__(
        self,
        folder: Path,
        layout: Layout,
        store: Store,
        installed: CheckoutEnvironment,
        mentions: Mentions,
        sandbox: SandboxConfig | None,
        backend: Backend | None,
        *,
        is_blind: bool = False,
    ) -> None:
        self._concealed = blind.copies_of(store.checkout) if is_blind else []
        self.layout, self.path, self._room = layout, layout.path, layout.room
        self.scratch = layout.room / "scratch"
        self._claim = folder / "claim"
        self._store, self._installed, self._mentions, self._sandbox = store, installed, mentions, sandbox
        self.backend = backend
        self._clone = Clone(store, self.path, layout.room, is_blind=is_blind)
        self._environment = Environment(installed, self._clone, layout.room)
        self._surroundings = self._new_surroundings()
        self._temp = layout.room / "tmp"
        self._is_used = False  # In this lease.
        self._is_sealed = False
        self._spares_listed = False
        self._is_spoiled = False  # A set-up has run while it was sealed.

    @contextlib.contextmanager
    def in_use(self, services: Services) -> Iterator[None]:
        """Spans a lease."""
        self.services = services
        self._remove_temp()
        self._environment, self._is_used = Environment(self._installed, self._clone, self._room), False
        self._surroundings = self._new_surroundings()
        self._surroundings.make_folders()
        for folder in (self.scratch, self._environment.folder):
            disk.make_folder(folder)
        if self._has_own_tmp:
            disk.make_folder(self._temp)
        elif self._sandbox:
            self._temp.symlink_to(private_temporary_folder(self._room))
        else:
            # A path in the state folder would be too long for a socket. The link finds this one after a crash.
            self._temp.symlink_to(tempfile.mkdtemp(prefix="dg-"))
        try:
            self._environment.discard_if_edited()
            yield
        finally:
            self._remove_temp()

    def _new_surroundings(self) -> Surroundings:
        is_shown = self._is_shown if self._sandbox else None
        return Surroundings(self.layout, self._installed.root, self._mentions, is_shown, self._concealed)

    def _is_shown(self, path: Path) -> bool:
        return self.access_to(path) != "hidden"

    def missing_neighbours(self) -> list[Mention]:
        """What the tree names beside the checkout, and is too large to have a copy here."""
        return self._surroundings.too_large

    @property
    def _has_own_tmp(self) -> bool:
        return self.backend is not None and self.backend.abilities.mounts

    def _remove_temp(self) -> None:
        if self._has_own_tmp and not self._temp.is_symlink():
            disk.empty(self._temp)
        else:
            disk.remove(self._temp.resolve())
            disk.remove(self._temp)

    def checkout(self, commit: str, *, head: str | None = None) -> None:
        """Leave exactly the commit's files, and the environment. Git here shows them as changes to `head`."""
        record = self._room / "checked-out"
        commit, head = map(self._store.objects.commit_id, (commit, head or commit))
        self._is_used = True
        record.unlink(missing_ok=True)
        self._surroundings.make_folders()
        self._clone.checkout(commit, head, self._environment.kept())
        disk.sweep(self.scratch, (), [process.PROBES_FOLDER])
        disk.empty(self._temp.resolve())
        self._environment.refresh(self._store.tree(commit))
        self._surroundings.arrange(self._store.tree(commit), self._environment.left_out())
        disk.write(record, f"{commit}\n{head}")

    def wipe(self, base: str) -> None:
        """Leave no hidden check where another workspace's commands could read it. In a sandbox they cannot."""
        if not self._sandbox and self._is_used:
            self.checkout(base)

    def conditions(self) -> str:
        """A digest of what a command's result may depend on here besides the tree, as far as that is known."""
        services = self.services.setup.config
        return digest(self._environment.conditions, self._surroundings.originals(), self._sandbox, services)

    def edited(self, paths: Collection[str]) -> list[str]:
        """Those of the paths that a snapshot would not have as they were checked out."""
        if not paths:
            return []
        commit, _ = self._checked_out()
        return [path for path in self._store.changed(commit, self._tree_now()) if path in paths]

    def untracked_files(self) -> str:
        """A digest of what commands have left here since the checkout."""
        return fingerprint(self.path / path for path in self._clone.untracked().difference(self._environment.kept()))

    def _checked_out(self) -> tuple[str, str]:
        commit, head = (self._room / "checked-out").read_text().split()
        return commit, head

    def prepare(
        self, commands: Commands, timeout: float, log: Path | None = None, *, always: bool = False
    ) -> Finished | None:
        """Make the environment fit the tree. The result is the set-up's, if that had to run.

        With `always`, the user's packages do not stand in for a set-up.
        """
        tree = self._store.tree(self._checked_out()[0])
        self._surroundings.provide_for(commands.setup or "")
        how = Preparation(timeout, log, self._surroundings.installable(), always)
        done = self._environment.prepare(tree, commands, self, how)
        if done:
            self._surroundings.keep_what_a_setup_made()
        if done and self._is_sealed:
            self._environment.spoil()
            self._is_spoiled = True
        return done

    def require_unedited_packages(self) -> None:
        self._environment.require_unedited()

    def reset_services(self, log: Path | None = None) -> Finished | None:
        """The result, if `reset` fails. It may run the tree's migrations, so it is confined like any command."""
        self.services.ensure_up()
        setup = self.services.setup
        if not setup.config.reset:
            return None
        access = self.services.access_for_reset(self.environment())
        done = self.run(setup.config.reset, timeout=setup.timeout, access=access, log=log)
        return None if done.ok else done

    @property
    def is_sealed(self) -> bool:
        return self._is_sealed

    @property
    def is_sandboxed(self) -> bool:
        return self._sandbox is not None

    @contextlib.contextmanager
    def sealed(self) -> Iterator[None]:
        """For code that nobody wrote. Commands reach only `services`, and their writes outside the tree are discarded.

        A set-up has to write to the dependencies, so these are then made anew. Check a commit out again afterwards.
        """
        assert self.is_sandboxed
        self._is_sealed, self._is_spoiled = True, False
        try:
            yield
        finally:
            self._is_sealed = False
            if self._is_spoiled:
                self._environment.discard_if_edited()

    @property
    def has_listed_paths(self) -> bool:
        """Whether the sandbox lets commands write to something of the user's."""
        return bool(self._sandbox and self._sandbox.writable)

    @contextlib.contextmanager
    def sparing_listed_paths(self) -> Iterator[None]:
        """For altered code whose tests need their servers. Its writes to the `writable` paths do not last."""
        self._spares_listed = True
        try:
            yield
        finally:
            self._spares_listed = False

    def real_path(self, path: Path) -> Path:
        """The machine's name for a path that a command here has printed."""
        if self._confinement is None:
            return path
        return self._confinement.real_path(path)

    def access_to(self, path: Path | str) -> Reach:
        """What a check here can do at an absolute path. A file that it sees without its logins counts as hidden."""
        if self._confinement is None:
            return "writable"
        return self._confinement.access_to(Path(path), self.environment(), Access())

    def claim(self, name: str | None) -> None:
        """Say under which name the files are to be kept, should this process die."""
        if name is None:
            self._claim.unlink(missing_ok=True)
        else:
            disk.write(self._claim, name)

    def salvage(self) -> None:
        # Half a checkout is nobody's work, and must not replace what was kept before.
        if self._claim.exists() and (self._room / "checked-out").exists():
            with contextlib.suppress(FilesRefused):
                self._keep_as(os.fsdecode(self._claim.read_bytes()))
        self.claim(None)

    def _keep_as(self, name: str) -> None:
        work, others, ignored = self.all_work()
        self._store.keep(name, work)
        aside.keep(self._store, name, others)
        if entries := stored(self._store, self.path, ignored.written):
            self._store.keep(f"{name}/ignored", commit_of(self._store, entries))

    def all_work(self) -> tuple[str, list[str], Ignored]:
        """The files, with those that the agent has added by force; what is set aside in git; and what git ignores."""
        work, others = self._files_and_aside()
        ignored = self._ignored(work)
        if ignored.forced:
            try:
                work = self._store.commit(self._clone.with_files(work, ignored.forced), self._checked_out()[1])
            except GitError:
                ignored.written += ignored.forced
        return work, others, ignored

    def _ignored(self, work: str) -> Ignored:
        tree, left_out = self._store.tree(work), set(self._environment.left_out())
        found = set(filter(self._environment.is_work, self._clone.beyond(work, left_out)))
        staged = {
            path for path in self._clone.git_folder.indexed() if path not in tree.paths and (self.path / path).is_file()
        }
        return sort_ignored(self.path, tree, found, staged, left_out)

    def add_files(self, commit: str, paths: Collection[str]) -> None:
        if paths:
            self._clone.add_files(commit, paths)

    def _files_and_aside(self) -> tuple[str, list[str]]:
        """The files, and what is set aside in git. Where the only work is one such piece, that is taken up."""
        work, head = self.agents_work(), self._checked_out()[1]
        others = aside.set_aside(self._store, self._clone.git_folder, head)
        is_one_piece = len(others) == 1 and aside.start_of(self._store, others[0]) == head
        if is_one_piece and not self._store.changed(head, work):
            with contextlib.suppress(GitError):
                self._clone.put(others[0])
                return self.snapshot(), []
        return work, others

    def offer(self, commits: Sequence[str]) -> None:
        """Put work that was set aside on branches here."""
        for commit in commits:
            self._clone.git_folder.add_branch(aside.branch_of(commit), commit)

    def agents_work(self) -> str:
        """A snapshot. Files that git refuses are moved to a folder that stays, so that they hold up no other task."""
        with contextlib.suppress(GitError):
            return self.snapshot()
        disk.require_room(self._room)  # Then the files are not at fault.
        try:
            return self.snapshot()
        except GitError as error:
            said = one_line(error.said.rpartition("fatal: ")[2], 200)
        refused = self._store.git.path.with_name("refused")
        disk.make_folder(refused)
        kept = shutil.move(self.path, refused / os.urandom(4).hex())
        (self._room / "checked-out").unlink()
        self._clone = Clone(self._store, self.path, self._room, is_blind=bool(self._concealed))
        self._environment = Environment(self._installed, self._clone, self._room)
        disk.make_folder(self.path)
        raise FilesRefused(f"git refuses to add the files ({said}). They are kept in {kept}")

    def snapshot(self) -> str:
        """The files as they are now, as a commit on the `head` of the last checkout."""
        _, head = self._checked_out()
        return self._store.commit(self._tree_now(), head)

    def _tree_now(self) -> str:
        commit, _ = self._checked_out()
        return self._clone.snapshot(commit, self._environment.left_out(), self._environment.is_work)

    def put_in_temp(self, name: str, content: bytes) -> None:
        """Commands find it in $TMPDIR, until the next checkout."""
        disk.write(self._temp.resolve() / name, content)

    def commit_through_hooks(self, message: str, timeout: float, *, only_message: bool = False) -> Hooked:
        """Put the files through the repository's commit hooks, as one commit on `head`."""
        candidate, head = self.snapshot(), self._checked_out()[1]
        hooks = Hooks.installed(self._store)
        if hooks is None:
            return Hooked(candidate, message, None)
        guarded = hooks.with_scripts_of(head, candidate)
        self.checkout(guarded, head=head)
        if not only_message:
            self.reset_services()  # A hook may run tests.
        hooked = hooks.run(self, self._clone, guarded, head, message, timeout, only_message=only_message)
        result = hooks.with_scripts_of(candidate, hooked.commit, parent=head)
        self.checkout(result, head=head)
        return Hooked(result, hooked.message, hooked.refusal, hooked.faults_message)

    def environment(self) -> dict[str, str]:
        variables = self._environment.variables()
        temp = "/tmp" if self._has_own_tmp else str(self._temp.resolve())
        variables |= {name: temp for name in ("TMPDIR", "TMP", "TEMP") if name == "TMPDIR" or name in variables}
        if self._sandbox:
            variables["DONEGATE_SANDBOX"] = "1"
        return variables | self.services.variables(variables)

    def run(
        self,
        command: str | Sequence[str],
        *,
        timeout: float,
        env: Mapping[str, str] | None = None,
        access: Access | None = None,
        **options: Unpack[Options],
    ) -> Finished:
        variables = {**self.environment(), **(env or {}), "PWD": str(self.path)}
        if self._is_sealed:
            variables |= offline_variables()
        plain = Command(process.arguments(command), self.path, variables)
        self._surroundings.provide_for("\n".join([*plain.argv, options.get("stdin", "")]))
        # What a command does on a full disk says nothing of the task, and must cost it no round.
        disk.require_room(self._room)
        with self._confined(plain, access or Access()) as confined:
            finished = process.run(
                confined.argv, confined.cwd, confined.variables, timeout, restrict=confined.restrict, **options
            )
        disk.require_room(self._room)
        return finished

    @contextlib.contextmanager
    def _confined(self, command: Command, access: Access) -> Iterator[Command]:
        if self._confinement is None:
            yield command
            return
        if not access.installs:
            access = dataclasses.replace(access, read_only=(*access.read_only, *self._surroundings.copies()))
        if programs := blind.programs_among(self._concealed, command.argv):
            access = dataclasses.replace(access, read_only=(*access.read_only, *programs))
        access = self.services.reachable(access, command.variables)
        is_cut_off = self._is_sealed or access.own_network
        with bridged(self.services.ports if is_cut_off else (), self.scratch) as launcher:
            command = command._replace(argv=[*launcher, *command.argv])
            with self._confinement.confined(command, access, self._seal(access)) as confined:
                yield confined

    def _seal(self, access: Access) -> Seal | None:
        if self._is_sealed and access.installs:
            return Seal()
        if self._is_sealed:
            dependencies, scribbled = self._environment.dependencies(), self._environment.tool_caches()
            return Seal(tuple(dependencies), tuple(scribbled), tuple(self.services.ports))
        if self._spares_listed and not (access.installs or access.resets):
            return Seal(is_only_for_listed=True)
        return None

    @cached_property
    def _confinement(self) -> Sandbox | None:
        if self._sandbox is None or self.backend is None:
            return None
        checkout = self._store.checkout
        shown = [*checkout.folders(), *self._installed.folders()]
        if self._concealed:
            shown = blind.toolchains_apart_from(self._concealed, self._installed)
        return Sandbox(
            backend=self.backend,
            folder=self._room / "sandbox",
            own=(self.layout.top, self.path, self.scratch, self._environment.folder),
            temp=self._temp,
            installed=self._environment.home,
            copies=self._room / "settings",
            hidden=(*filter(Path.exists, (home(), self._store.git.path.parent)), *existing_roots(), *self._concealed),
            protected=tuple(shown),
            caches=tuple(package_caches(os.environ, checkout.root)),
            writable=tuple(checkout.root / os.path.expanduser(path) for path in self._sandbox.writable),
            readable=tuple(checkout.root / _expanded(path) for path in self._sandbox.readable),
        )


def _expanded(path: str) -> str:
    """A socket's path changes with each login, so it is listed by its variable."""
    return os.path.expanduser(os.path.expandvars(path))
