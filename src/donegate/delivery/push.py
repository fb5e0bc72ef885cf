"""Pushing the branch that work landed on: by the rules, never forced, and with one consent for one push."""

import re
import threading
from collections.abc import Callable

from donegate import process
from donegate.core.delivery import Push
from donegate.core.rules import push_verdict
from donegate.delivery.repository import Repository
from donegate.text import counted, one_line

Consent = Callable[[str], bool]
"""Answers a question."""

_ONE_AT_A_TIME = threading.Lock()


def push(repository: Repository, branch: str | None, consent: Consent | None = None) -> Push:
    """Send the target's tip to `branch` on the remote."""
    rules, git = repository.rules, repository.target.git
    verdict = push_verdict(rules, branch)
    if verdict.action == "never":
        return Push("kept", verdict.why, has_remote=bool(rules.remotes))
    if verdict.action == "unclear" or rules.remote is None:
        return Push("unclear", verdict.why, is_detached=branch is None)
    with _ONE_AT_A_TIME:
        remote, tip = rules.remote.value, repository.target.tip
        pushed = Push("pushed", f"{branch} to {remote}")
        if git.maybe("merge-base", "--is-ancestor", tip, f"refs/remotes/{remote}/{branch}") is not None:
            return pushed
        if verdict.action == "ask":
            is_allowed = consent and consent(_question(repository, tip, remote, branch, verdict.why))
            if not is_allowed:
                return Push("waiting", verdict.why)
        # With both sides of the refspec spelled out, no setting can add a force, a tag or another branch.
        command = ["git", "push", "--porcelain", "--no-follow-tags", "--", remote, f"{tip}:refs/heads/{branch}"]
        variables = process.user_environment() | {"GIT_TERMINAL_PROMPT": "0"}
        done = process.run(command, repository.root, variables, repository.config.run.check_timeout)
    return pushed if done.ok else _failure(done, f"{remote}/{branch}")


def _question(repository: Repository, tip: str, remote: str, branch: str | None, why: str) -> str:
    """It counts all that would go, since the user's own commits may be among them."""
    git, known, deploy = repository.target.git, f"refs/remotes/{remote}/{branch}", repository.rules.deploy
    count = int(git("rev-list", "--count", tip, "--not", known if git.commit_id(known) else f"--remotes={remote}"))
    then = f", and deploy with `{one_line(deploy.value, 60)}`" if deploy else ""
    return f"The push waits: {why}. Push {counted(count, 'commit')} of {branch} to {remote}{then}?"


def _failure(done: process.Finished, where: str) -> Push:
    if done.timed_out:
        return Push("failed", f"{where} did not answer within check_timeout")
    if re.search(r"(?m)^!\t\S+\t\[rejected\]", done.output):
        return Push("failed", f"{where} has commits that yours lacks", is_behind=True)
    lines = (re.sub(r"^(?:remote|fatal|error): |^!\t\S+\t", "", line) for line in done.output.splitlines())
    said = [line for line in lines if line.strip() and not line.startswith(("To ", "Done", "hint:", "failed to push"))]
    words = one_line(re.sub(r"://[^/@\s]+@", "://", " ".join(said[-6:])), 240)
    return Push("failed", words or "git, or its pre-push hook, refused")
