"""Pushing the branch that work landed on: by the rules, never forced, and never without a setting or the user's yes."""

import re
import shlex
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from donegate.core.delivery import Push
from donegate.core.push_verdict import PushVerdict, push_verdict
from donegate.rules.consent import remember, setting
from donegate.run.delivery.repository import Repository
from donegate.system import process
from donegate.system.terminal import confirm, tell
from donegate.system.text import counted, one_line

Consent = Literal["none", "ask", "given"]
"""For a push that needs it: it waits, the user is asked on a terminal, or the user has ordered this one push."""

# GitHub's codes for a protected branch and for a ruleset. It gives the second also for a secret in any branch.
_PROTECTED = re.compile(r"(?s)\bGH006\b|\bGH013\b(?!.*PUSH PROTECTION)")
_ONE_AT_A_TIME = threading.Lock()


def push(repository: Repository, branch: str | None, consent: Consent = "none") -> Push:
    """Send the target's tip to `branch` on the remote."""
    rules, git = repository.rules, repository.target.git
    verdict = push_verdict(rules, branch)
    if verdict.action == "never":
        return Push("kept", verdict.why, has_remote=bool(rules.remotes), is_banned=verdict.is_banned)
    if verdict.action == "unclear" or rules.remote is None or branch is None:
        return Push("unclear", verdict.why, is_detached=branch is None)
    with _ONE_AT_A_TIME:
        remote, tip = rules.remote.value, repository.target.tip
        pushed = Push("pushed", f"{branch} to {remote}")
        if git.maybe("merge-base", "--is-ancestor", tip, f"refs/remotes/{remote}/{branch}") is not None:
            return pushed
        is_allowed = verdict.action == "push" or consent == "given"
        if not is_allowed and consent == "ask":
            is_allowed = _ask(repository, tip, remote, branch, verdict)
        if not is_allowed:
            return Push("waiting", verdict.why)
        # With both sides of the refspec spelled out, no setting can add a force, a tag or another branch.
        arguments = ["push", "--porcelain", "--no-follow-tags", "--", remote, f"{tip}:refs/heads/{branch}"]
        done = run_git(repository.root, arguments, repository.config.run.check_timeout)
    return pushed if done.ok else failure_of(done, f"{remote}/{branch}")


def run_git(root: Path, arguments: Sequence[str], timeout: float) -> process.Finished:
    """For a command that talks to a remote, which may never answer."""
    return process.run(["git", *arguments], root, process.user_environment() | {"GIT_TERMINAL_PROMPT": "0"}, timeout)


def _ask(repository: Repository, tip: str, remote: str, branch: str, verdict: PushVerdict) -> bool:
    is_yes = confirm(_question(repository, tip, remote, branch, verdict))
    if is_yes and verdict.is_asked_once:
        remember(repository.target.git, remote, branch)
        tell(f"To take that back: git config --unset {shlex.quote(setting(branch))}")
    return is_yes


def _question(repository: Repository, tip: str, remote: str, branch: str, verdict: PushVerdict) -> str:
    """It counts all that would go, since the user's own commits may be among them."""
    git, known, deploy = repository.target.git, f"refs/remotes/{remote}/{branch}", repository.rules.deploy
    count = int(git("rev-list", "--count", tip, "--not", known if git.commit_id(known) else f"--remotes={remote}"))
    then = f", and deploy with `{one_line(deploy.value, 60)}`" if deploy and not repository.rules.deploy_ban else ""
    lasts = " A yes also covers later runs on this branch." if verdict.is_asked_once else ""
    return f"The push waits: {verdict.why}.{lasts} Push {counted(count, 'commit')} of {branch} to {remote}{then}?"


def failure_of(done: process.Finished, where: str) -> Push:
    if done.timed_out:
        return Push("failed", f"{where} did not answer within check_timeout")
    if re.search(r"(?m)^!\t\S+\t\[rejected\]", done.output):
        return Push("failed", f"{where} has commits that yours lacks", is_behind=True)
    lines = (re.sub(r"^(?:remote|fatal|error): |^!\t\S+\t", "", line) for line in done.output.splitlines())
    said = [line for line in lines if line.strip() and not line.startswith(("To ", "Done", "hint:", "failed to push"))]
    words = one_line(re.sub(r"://[^/@\s]+@", "://", " ".join(said[-6:])), 240)
    if _PROTECTED.search(done.output):
        rules = "; ".join(line.strip(" -.") for line in said if line.lstrip().startswith("- "))
        return Push("failed", f"{where} is protected: {one_line(rules, 240) or words}", is_protected=True)
    return Push("failed", words or "git, or its pre-push hook, refused")
