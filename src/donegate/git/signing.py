"""Signing commits, and signing them off."""

from collections.abc import Mapping, Sequence

from donegate.errors import UserError
from donegate.git.command import TIMED_OUT, Git
from donegate.system.text import one_line

SECONDS = 30.0  # A signer that takes longer waits for a passphrase, or for a touch of its key.


def signs(git: Git) -> bool:
    """`git commit-tree` does not look at that setting itself."""
    return git.maybe("config", "--type=bool", "commit.gpgSign") == "true"


def signed_commit(git: Git, arguments: Sequence[str], message: bytes, env: Mapping[str, str]) -> str:
    code, commit, said = git.attempt("commit-tree", "--gpg-sign", *arguments, stdin=message, env=env, seconds=SECONDS)
    if code == 0:
        return commit.decode().strip()
    cause = one_line(said, 400)
    if code == TIMED_OUT:
        cause = f"the signer gave no answer in {SECONDS:g} s. It may be waiting for a passphrase"
    raise UserError(
        f"git cannot sign a commit in {git.path}: {cause}\n"
        "Unlock your key for as long as the run takes, with ssh-add or gpg-agent's cache, or stop signing here with "
        "`git config commit.gpgSign false`. Then run this again."
    )
