"""Pushing a task's branch and opening its pull request. Each part first looks whether it has been done."""

from collections.abc import Sequence

from msgspec.structs import replace

from donegate.core.delivery import Push, ServiceWarning
from donegate.core.events import Published
from donegate.core.pulls import Pull
from donegate.core.stacks import pull_of
from donegate.core.state import Progress
from donegate.core.step import Step
from donegate.github import records
from donegate.github.client import GitHub
from donegate.run.delivery.push import Consent, failure_of, run_git
from donegate.run.pulls.posts import body_of, title_of
from donegate.run.pulls.remote import Remote, verdict_on
from donegate.run.steps.context import StepContext
from donegate.run.steps.deliver import move_ticket, repository_of
from donegate.system.terminal import confirm


def publish(context: StepContext, step: Step, consent: Consent = "none") -> Published:
    progress, pull, remote = step.progress, pull_of(step.progress), Remote.of(context)
    if withheld := _withheld(remote, pull.branch, consent):
        return Published(step.key, withheld)
    github = GitHub.of(context.root)
    opened = github.pull(pull.number) if pull.number else None
    if opened and opened.state != "open":
        return Published(step.key, Push("kept", "its pull request is no longer open"))
    pushed = _push(remote, pull)
    if pushed.state != "pushed":
        return Published(step.key, pushed)

    opened = opened or _found(github, pull) or _open(context, github, progress, step.members)
    if pull.onto not in (pull.aimed_at, opened.base.ref) and opened.state == "open":
        github.edit_pull(opened.number, base=pull.onto)
    published = Published(step.key, pushed, opened.number, opened.html_url)
    if pull.number:
        return published
    warnings: list[ServiceWarning] = []
    ticket = move_ticket(repository_of(context), progress, pushed, warnings)
    return replace(published, ticket=ticket, warnings=tuple(warnings))


def _withheld(remote: Remote, branch: str, consent: Consent) -> Push | None:
    verdict = verdict_on(remote.rules, branch)
    if verdict.action == "never":
        return Push("kept", verdict.why, is_banned=verdict.is_banned)
    if verdict.action == "unclear":
        return Push("unclear", verdict.why)
    if verdict.action == "push" or consent == "given":
        return None
    if consent == "ask" and confirm(f"The push waits: {verdict.why}. Push {branch} to {remote.name}?"):
        return None
    return Push("waiting", verdict.why)


def _push(remote: Remote, pull: Pull) -> Push:
    """Only a commit that donegate has made is ever overwritten, and only while the remote still has that very one."""
    where, ref = f"{remote.name}/{pull.branch}", f"refs/heads/{pull.branch}"
    pushed = Push("pushed", f"{pull.branch} to {remote.name}")
    tip = remote.tip(pull.branch)
    if tip and remote.has(tip, pull.head):
        return pushed
    lease = []
    if tip and not remote.has(pull.head, tip):
        if pull.has_others or tip not in pull.own_heads:
            return Push("failed", f"{where} has commits that donegate did not make", is_behind=True)
        if not remote.may_rewrite(pull.branch):
            return Push("kept", f"a rule forbids a forced push of {pull.branch}", is_banned=True)
        lease = [f"--force-with-lease={ref}:{tip}"]
    arguments = ["push", "--porcelain", "--no-follow-tags", *lease, "--", remote.name, f"{pull.head}:{ref}"]
    done = run_git(remote.root, arguments, remote.timeout)
    return pushed if done.ok else failure_of(done, where)


def _found(github: GitHub, pull: Pull) -> records.Pull | None:
    """Return the one that was opened just before a crash, whatever has become of it since."""
    found = github.find_pull(pull.branch, state="all")
    if found and (found.state == "open" or found.head.sha in pull.own_heads):
        return found
    return None


def _open(context: StepContext, github: GitHub, progress: Progress, parents: Sequence[Progress]) -> records.Pull:
    pull = pull_of(progress)
    body = body_of(context, progress, parents, github.pull_template())
    return github.open_pull(pull.branch, base=pull.onto, title=title_of(context, progress), body=body)
