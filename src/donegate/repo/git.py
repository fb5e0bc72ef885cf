"""Git, through its command line."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from donegate.errors import UserError
from donegate.process import spared_mark, user_environment

MINIMUM_VERSION = (2, 39)


class GitError(UserError):
    """Git refused. The cause is nearly always the machine's: a full disk, a stale lock, a damaged repository."""

    def __init__(self, where: Path, args: tuple[str, ...], said: str) -> None:
        super().__init__(f"`git {' '.join(args)[:200]}` failed in {where}: {said}\nMend that, then run this again.")
        self.said = said


@dataclass(frozen=True)
class Git:
    """Git in one folder. Calling it gives stdout without the last line end."""

    path: Path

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
        return None if code else os.fsdecode(out).removesuffix("\n")

    def fields(self, *args: str, env: Mapping[str, str] | None = None) -> list[str]:
        """The fields of a command that was given `-z`."""
        return os.fsdecode(self.raw(*args, env=env)).split("\0")[:-1]

    def commit_id(self, revision: str) -> str | None:
        return self.maybe("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def attempt(
        self, *args: str, stdin: str | bytes = b"", env: Mapping[str, str] | None = None
    ) -> tuple[int, bytes, str]:
        """Exit code, stdout and stderr.

        Git gets its own session, and files in place of pipes, so that it finishes even if the runner is killed or
        interrupted: a git that dies half-way leaves a lock, or half a merge, in the user's checkout.
        """
        variables = {**user_environment(), **spared_mark(), "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            source.write(os.fsencode(stdin))
            source.seek(0)
            try:
                child = subprocess.Popen(
                    ["git", "-C", str(self.path), *args],
                    env={**variables, **(env or {})},
                    stdin=source,
                    stdout=out,
                    stderr=err,
                    start_new_session=True,
                )
            except FileNotFoundError:
                raise UserError("git is not on PATH. Install git 2.39 or newer.") from None
            code = child.wait()
            out.seek(0)
            err.seek(0)
            return code, out.read(), err.read().decode(errors="replace").strip()


def find_root(folder: Path) -> Path | None:
    """The root of the checkout that holds `folder`."""
    top = Git(folder).maybe("rev-parse", "--show-toplevel")
    return Path(top).resolve() if top else None
