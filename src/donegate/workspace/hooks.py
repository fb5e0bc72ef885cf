"""Putting a change through the hooks that the user's own commits go through.

The hooks are run one by one, as `git commit` would run them. A real commit would also run `post-commit`, which may
publish work that has yet to pass the gate.
"""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from donegate.git.gitdir import Checkout
from donegate.git.store import Store
from donegate.languages.paths import interpreters
from donegate.system import disk
from donegate.system.process import Shell
from donegate.system.text import plain
from donegate.workspace.clone import Clone

_MESSAGE_NAME = "COMMIT_EDITMSG"
_MESSAGE_FILE = f".git/{_MESSAGE_NAME}"
_JUDGE = "commit-msg"
_HOOKS = {"pre-commit": (), "prepare-commit-msg": (_MESSAGE_FILE, "message"), _JUDGE: (_MESSAGE_FILE,)}
_CANNOT_START = (126, 127)  # A shell's exit codes.
_MANAGER_SETTINGS = re.compile(
    r"\.pre-commit-config\.ya?ml|\.?lefthook(-local)?\.\w+|\.lefthook/.*|\.huskyrc.*|\.overcommit\.yml"
    r"|\.(lintstaged|commitlint)rc.*|(lint-staged|commitlint|husky)\.config\.\w+"
)


class Hooked(msgspec.Struct, frozen=True):
    """A commit and its message as the hooks left them, and what they said if they refused it."""

    commit: str
    message: str
    refusal: str | None
    faults_message: bool = False  # The files have passed, and another message may.


class Hooks:
    def __init__(self, store: Store, folder: Path) -> None:
        self._store, self._folder, self._root = store, folder, store.checkout.root
        self._in_git_folder = folder.is_relative_to(store.checkout.common_dir)
        self._in_tree = folder.is_relative_to(self._root) and not self._in_git_folder
        self._called: set[str] | None = None
        self.configured = _configured(store.checkout)
        self._events = [name for name in _HOOKS if self.configured[name] or os.access(folder / name, os.X_OK)]

    @classmethod
    def installed(cls, store: Store) -> "Hooks | None":
        hooks = cls(store, store.checkout.hooks.resolve())
        return hooks if hooks._events else None

    @property
    def judges_messages(self) -> bool:
        return _JUDGE in self._events

    def with_scripts_of(self, source: str, commit: str, parent: str | None = None) -> str:
        """`commit` with the tracked hook scripts and hook settings as they are in `source`."""
        entries = self._store.tree(source).entries
        scripts = {path: entries.get(path) for path in self._store.changed(source, commit) if self._is_script(path)}
        return self._store.edit(commit, scripts, parent)

    def _is_script(self, path: str) -> bool:
        if self._called is None:
            self._called = set(self._scripts_called())
        if path in self._called or _MANAGER_SETTINGS.fullmatch(path):
            return True
        scripts = self._scripts_folder()
        if not self._in_tree or scripts == self._root:
            return False
        return (self._root / path).is_relative_to(scripts)

    def _scripts_folder(self) -> Path:
        """The folder of the scripts that people write. Husky's hooks are stubs in a folder inside it."""
        return self._folder.parent if self._folder.name == "_" else self._folder

    def _scripts_called(self) -> Iterator[str]:
        """The files in the checkout that the hooks are links to or run, and those that these run."""
        pending = [folder / name for folder in (self._folder, self._scripts_folder()) for name in _HOOKS]
        pending += [self._root / name for name in os.listdir(self._root) if _MANAGER_SETTINGS.fullmatch(name)]
        for commands in self.configured.values():
            pending += [self._root / name for name in _called_paths("\n".join(commands)) if not name.startswith("/")]
        seen = set()
        while pending:
            script = pending.pop().resolve()
            if script in seen or not os.path.isfile(script):
                continue
            seen.add(script)
            if script.is_relative_to(self._root):
                yield script.relative_to(self._root).as_posix()
            with script.open(errors="replace") as file:
                names = [name for name in _called_paths(file.read(1 << 16)) if not name.startswith("/")]
            pending += [folder / name for name in names for folder in (self._root, script.parent)]

    def run(
        self, shell: Shell, clone: Clone, commit: str, head: str, message: str, timeout: float, *, only_message: bool
    ) -> Hooked:
        """`commit` is freshly checked out in `clone`, on `head`."""
        events = [name for name in self._events if _HOOKS[name] or not only_message]
        folder, git_folder = self._install(clone), clone.git_folder
        paths = self._store.changed(head, commit)
        tree = self._store.tree(commit).id
        for _ in range(2):  # A formatter refuses the commit once, and mends the files.
            clone.stage(paths, head)
            git_folder.write(_MESSAGE_NAME, message.rstrip("\n") + "\n")
            refusal, faults_message = self._refusal(shell, folder, events, timeout)
            paths = sorted({*paths, *git_folder.staged_since(head)})
            before, tree = tree, clone.snapshot_of(paths)
            if refusal is None or tree == before:
                break
        if refusal is None:
            message = self._store.git("stripspace", stdin=git_folder.read(_MESSAGE_NAME)) or message
        return Hooked(self._store.commit(tree, head), message, refusal, faults_message)

    def _install(self, clone: Clone) -> Path:
        """Put the hooks at the same place in the workspace: one that finds the repository from `$0` must find this."""
        if self._in_tree:
            return self._install_in_tree(clone)
        if self._in_git_folder:
            return self._install_in_git_folder(clone)
        return self._folder

    def _install_in_tree(self, clone: Clone) -> Path:
        scripts = self._scripts_folder()
        files = map(self._root.joinpath, _HOOKS) if scripts == self._root else scripts.rglob("*")
        self._copy_in(clone, [file.relative_to(self._root).as_posix() for file in files if file.is_file()])
        return clone.path / self._folder.relative_to(self._root)

    def _install_in_git_folder(self, clone: Clone) -> Path:
        """A link among the hooks leads to the workspace's copy of its target."""
        folder = clone.git_folder.path / "hooks"
        disk.remove(folder)
        if self._folder.is_dir():
            shutil.copytree(self._folder, folder, symlinks=True)
        for link in filter(Path.is_symlink, list(folder.rglob("*"))):
            target = (self._folder / link.relative_to(folder)).resolve()
            if target.is_relative_to(self._folder):
                target = folder / target.relative_to(self._folder)
            elif target.is_relative_to(self._root):
                self._copy_in(clone, [target.relative_to(self._root).as_posix()])
                target = clone.path / target.relative_to(self._root)
            link.unlink()
            link.symlink_to(target)
        self._copy_in(clone, [])  # For the scripts that the hooks call.
        return folder

    def _copy_in(self, clone: Clone, paths: list[str]) -> None:
        clone.hide(disk.copy_in(self._root, clone.path, [*paths, *self._scripts_called()]))

    def _refusal(self, shell: Shell, folder: Path, events: list[str], timeout: float) -> tuple[str | None, bool]:
        """What a hook said, and whether it is about the message."""
        author = {f"GIT_AUTHOR_{key.upper()}": value for key, value in self._store.checkout.identity.items()}
        env = {**author, **shell.environment(), "GIT_INDEX_FILE": ".git/index", "GIT_EDITOR": ":"}
        for name in events:
            switched_on = ("-c", f"core.hooksPath={folder}", "-c", f"hook.{name}.enabled=true")
            command = ["git", *switched_on, "hook", "run", name, "--", *_HOOKS[name]]
            done = shell.run(command, timeout=timeout, env=env)
            if not done.ok:
                what = f"ran for more than {timeout:g} s" if done.timed_out else "refused the commit"
                has_judged = name == _JUDGE and not done.timed_out and done.exit_code not in _CANNOT_START
                return f"The {name} hook {what}.\n{plain(done.output[-8000:])}".strip(), has_judged
        return None, False


def _configured(checkout: Checkout) -> dict[str, list[str]]:
    """By event, the commands of the hooks in git's config. Git says which are in force, and an old one knows none."""
    commands = {key: value for key, value in checkout.settings if key.startswith("hook.")}
    found: dict[str, list[str]] = {event: [] for event in _HOOKS}
    for event in _HOOKS if commands else ():
        names = (checkout.git.maybe("hook", "list", "-z", event) or "").split("\0")
        found[event] = [commands[key] for name in names if (key := f"hook.{name}.command") in commands]
    return found


def _called_paths(script: str) -> list[str]:
    """The paths that stand in the place of a command, or right after an interpreter."""
    before = rf"^|[;&|]|\b(?:exec|source|then|if|(?:ba|z)?sh|{interpreters()}|entry:|run:)\s|(?<!\S)[.!]\s"
    folder = r"""\$\([^)\n]*\)"?/|\$\{?\w+\}?"?/|\./"""
    call = rf"""(?:{before})[ \t]*["']?(?:{folder})?(?=(?P<path>[\w./-]+))"""
    return [found["path"] for found in re.finditer(call, script, re.MULTILINE)]
