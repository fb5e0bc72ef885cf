"""Git, through its command line."""

import os
import signal
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from donegate.errors import UserError
from donegate.git import cat_file
from donegate.system.process import nameless_file, spared_mark, user_environment

MINIMUM_VERSION = (2, 39)
TIMED_OUT = -1000  # In place of an exit code.
_EVENTS = (
    *("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-checkout", "post-index-change"),
    *("pre-merge-commit", "post-merge", "pre-rebase", "post-rewrite", "pre-push", "reference-transaction"),
)
# A hook that git's config names runs whatever core.hooksPath says.
NO_CONFIGURED_HOOKS = {f"hook.{event}.enabled": "false" for event in _EVENTS}
_NO_GIT = "git is not on PATH. Install git 2.39 or newer."
_QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
_NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_stand_ins: dict[Path, Path] = {}  # The git folder of each folder that is no repository.


class GitError(UserError):
    """Git refused. The cause is nearly always the machine's: a full disk, a stale lock, a damaged repository."""

    def __init__(self, where: Path, args: tuple[str, ...], said: str) -> None:
        super().__init__(f"`git {' '.join(args)[:200]}` failed in {where}: {said}\nMend that, then run this again.")
        self.said = said


@dataclass(frozen=True)
class Git:
    """Git in one folder. Calling it gives stdout without the last line end."""

    path: Path
    # The git folder, where git is not to search for one. `path` is its work tree, unless the two are the same.
    repository: Path | None = None
    only_looks: bool = False  # It then fetches nothing that a partial clone lacks, and starts no daemon.

    @classmethod
    def bare(cls, folder: Path, *, only_looks: bool = False) -> "Git":
        """A git folder without files. With `safe.bareRepository=explicit`, git uses one only if it is named."""
        return cls(folder, folder, only_looks)

    @cached_property
    def _layout(self) -> tuple[Path, Path, str]:
        asked = ("--path-format=absolute", "--git-dir", "--git-common-dir", "--show-object-format")
        git_dir, common_dir, object_format = self("rev-parse", *asked).split("\n")
        return Path(git_dir).resolve(), Path(common_dir).resolve(), object_format

    @property
    def git_dir(self) -> Path:
        return self._layout[0]

    @property
    def common_dir(self) -> Path:
        """Differs from `git_dir` in a linked worktree."""
        return self._layout[1]

    @property
    def object_format(self) -> str:
        return self._layout[2]

    @cached_property
    def nameless_roles(self) -> tuple[str, ...]:
        """Those of AUTHOR and COMMITTER for which git knows no identity."""
        return tuple(role for role in ("AUTHOR", "COMMITTER") if self.maybe("var", f"GIT_{role}_IDENT") is None)

    def __call__(self, *args: str, stdin: str | bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin, env=env)).removesuffix("\n")

    def raw(self, *args: str, stdin: str | bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        code, out, said = self.attempt(*args, stdin=stdin, env=env)
        if code:
            raise GitError(self.path, args, said or os.fsdecode(out).strip())
        return out

    def maybe(self, *args: str) -> str | None:
        """The answer, or None where git has none."""
        code, out, _ = self.attempt(*args)
        if code:
            return None
        return os.fsdecode(out).removesuffix("\n")

    def fields(self, *args: str, env: Mapping[str, str] | None = None) -> list[str]:
        """The fields of a command that was given `-z`."""
        return os.fsdecode(self.raw(*args, env=env)).split("\0")[:-1]

    def stage(self, paths: Iterable[str], *options: str, env: Mapping[str, str] | None = None) -> None:
        """Put the paths in the index as they are on the disk, present or not, and whatever the ignore rules say."""
        flags = ("--add", "--remove", "--replace", "-z", "--stdin")
        self(*options, "update-index", *flags, stdin=nul_ended(paths), env=env)

    def commit_id(self, revision: str) -> str | None:
        """The commit of any revision that a user may name. A new process looks, so one that was pruned is gone."""
        return self.maybe("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def resolve(self, name: str) -> str | None:
        """The id that a ref or another name of an object stands for now. It costs no new process."""
        found = self.look_up("info", name)
        return found.id if found else None

    def look_up(self, request: cat_file.Request, name: str) -> cat_file.Object | None:
        """What the running `git cat-file` says of an object, or None if there is none of that name."""
        try:
            return self._cat_file.ask(request, name)
        except FileNotFoundError:
            raise UserError(_NO_GIT) from None
        except EOFError:
            raise self.unreadable(name) from None

    def unreadable(self, name: str) -> GitError:
        """The error for an object that is missing or damaged, with git's own reason."""
        _, _, said = self.attempt("cat-file", "-p", "--end-of-options", name)
        return GitError(self.path, ("cat-file", name), said or "it ended without an answer")

    @cached_property
    def _cat_file(self) -> cat_file.CatFile:
        return cat_file.CatFile(self.command_line(*cat_file.ARGUMENTS), self.own_variables())

    def command_line(self, *args: str) -> list[str]:
        words = ["git", "-C", str(self.path)]
        repository = self.repository or _stand_ins.get(self.path)
        if repository:
            words += ["--git-dir", str(repository.absolute())]
        if repository and repository != self.path:
            words += ["--work-tree", str(self.path.absolute())]
        if self.only_looks:
            words += ["-c", "core.fsmonitor=false"]
        return [*words, *args]

    def own_variables(self) -> dict[str, str]:
        variables = user_environment() | _QUIET
        if self.only_looks:
            variables |= _NO_FETCHING
        return variables

    def attempt(
        self, *args: str, stdin: str | bytes = b"", env: Mapping[str, str] | None = None, seconds: float | None = None
    ) -> tuple[int, bytes, str]:
        """Exit code, stdout and stderr. `seconds` is for a command that calls a program which may wait for a person.

        Git gets its own session, and files in place of pipes, so that it finishes even if the runner is killed or
        interrupted: a git that dies half-way leaves a lock, or half a merge, in the user's checkout.
        """
        with nameless_file(os.fsencode(stdin)) as source, nameless_file() as out, nameless_file() as err:
            try:
                child = subprocess.Popen(
                    self.command_line(*args),
                    env={**self.own_variables(), **spared_mark(), **(env or {})},
                    stdin=source,
                    stdout=out,
                    stderr=err,
                    start_new_session=True,
                )
            except FileNotFoundError:
                raise UserError(_NO_GIT) from None
            code = _exit_code(child, seconds)
            out.seek(0)
            err.seek(0)
            return code, out.read(), err.read().decode(errors="replace").strip()


def _exit_code(child: "subprocess.Popen[bytes]", seconds: float | None) -> int:
    try:
        return child.wait(seconds)
    except subprocess.TimeoutExpired:
        os.killpg(child.pid, signal.SIGTERM)  # On this one, git still removes its locks.
        child.wait()
        return TIMED_OUT


def without_hooks(folder: Path | str = os.devnull) -> tuple[str, ...]:
    """Options for a command that is to run none of the user's hooks. Git LFS installs its own in `folder`."""
    options: list[str] = []
    for key, value in {"core.hooksPath": folder, **NO_CONFIGURED_HOOKS}.items():
        options += ["-c", f"{key}={value}"]
    return tuple(options)


def nul_ended(fields: Iterable[str]) -> str:
    """The input of a command that is given `-z`."""
    return "".join(f"{field}\0" for field in fields)


def stand_in(folder: Path, git_dir: Path) -> None:
    """From now on, `Git(folder)` takes a folder that is no repository for the checkout of `git_dir`."""
    _stand_ins[folder] = git_dir


def current_root() -> Path:
    """That of the current checkout, or outside one the current folder."""
    return find_root(Path.cwd()) or Path.cwd().resolve()


def require_checkout() -> Path:
    """The root of the current checkout."""
    if root := find_root(Path.cwd()):
        return root
    refuse_another_users(Path.cwd())
    raise UserError(f"{Path.cwd()} is not in a git repository. Run this in your project's checkout.")


def refuse_another_users(folder: Path) -> None:
    """Git finds no root in a repository that it does not trust, which must not pass for a plain folder."""
    if "safe.directory" in (said := Git(folder).attempt("rev-parse")[2]):
        raise GitError(folder, ("rev-parse",), said)


def find_root(folder: Path) -> Path | None:
    """The root of the checkout that holds `folder`."""
    top = Git(folder).maybe("rev-parse", "--show-toplevel")
    return Path(top).resolve() if top else None
