"""With one pull request for a run, the user's branch keeps its commits. A squash or a rebase merges other ones."""

import shlex

from donegate.core.state import State
from donegate.errors import ServiceError
from donegate.git.history import landed_keys
from donegate.github.client import GitHub
from donegate.run.pulls.remote import Remote
from donegate.run.steps.context import StepContext


def how_to_catch_up(context: StepContext, state: State) -> str | None:
    """Return what to do, if a further pull request from this branch would hold the commits of a merged one again.

    The branch is the user's, so it is they who rewrite it.
    """
    branch = context.target.branch
    if not context.config.deliver.pull_request or branch is None or branch != context.rules.default_branch:
        return None
    if not any(wrap_up.pull_request for wrap_up in state.wrap_ups):
        return None
    try:
        return _after_merge(context, state, branch)
    except ServiceError:
        return None  # Then no pull request can be opened either, and the next try looks again.


def _after_merge(context: StepContext, state: State, branch: str) -> str | None:
    remote, tip = Remote.of(context), context.target.tip
    target = remote.existing_tip(branch)
    if remote.has(tip, target):
        return None
    only_here = landed_keys(remote.git, f"{target}..{tip}")
    for wrap_up in reversed(state.wrap_ups):
        commits = [only_here[key] for key in wrap_up.keys if key in only_here]
        if not commits or not wrap_up.pull_request:
            continue
        github, number = GitHub.locate(context.root, wrap_up.pull_request)
        pull = github.pull(number)
        if pull.merge_commit is None or remote.has(tip, pull.merge_commit):
            continue
        last = pull.head.sha if remote.has(tip, pull.head.sha) else commits[-1]
        name, onto = shlex.quote(remote.name), shlex.quote(f"{remote.name}/{branch}")
        return (
            f"#{number} is merged under other commits than {branch} has, so the next pull request would hold them "
            f"again. Drop them with: git fetch {name} && git rebase --onto {onto} {last[:12]} {shlex.quote(branch)}"
        )
    return None
