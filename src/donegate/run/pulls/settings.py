"""Whether a run gives each task a pull request, and whether it can."""

import contextlib
from pathlib import Path

from donegate.config import FILE_NAME
from donegate.core.push_verdict import PushVerdict
from donegate.core.rules import Rules
from donegate.errors import ServiceError, UserError
from donegate.git.command import Git
from donegate.github.api import PATIENCE, GitHubError
from donegate.github.client import GitHub
from donegate.run.delivery.pull_request import owner_of_remote
from donegate.run.project import Project
from donegate.run.pulls.remote import verdict_on

_WITHOUT = f"or take `per_task` out of {FILE_NAME}"


def pull_target(project: Project) -> str:
    """Return the remote's branch that each task's pull request is for. Empty where tasks land on the user's branch."""
    if not project.config.deliver.per_task or not project.in_repository or project.is_deep:
        return ""
    return target_by(project.rules)


def target_by(rules: Rules) -> str:
    named = rules.push_branch
    if named and "*" not in named.value:
        return named.value
    return rules.default_branch or "main"


def require_pull_requests(root: Path, rules: Rules) -> None:
    """Work that no pull request can be opened for would be on no branch at all. So this comes before any is done."""
    require_pushes(rules)
    with contextlib.suppress(GitHubError):  # GitHub may well be back when the first task is done.
        require_repository(root, rules)


def require_pushes(rules: Rules) -> PushVerdict:
    verdict = verdict_on(rules, "donegate/TASK")
    if verdict.action in ("never", "unclear"):
        raise UserError(f"A pull request for each task needs a push, but {verdict.why}. Change that, {_WITHOUT}.")
    return verdict


def require_repository(root: Path, rules: Rules, *, patience: float = PATIENCE) -> str:
    """Return its name at GitHub. What the user has to mend is a `UserError`, and what may pass a `GitHubError`."""
    try:
        github = GitHub.of(root, patience=patience)
    except ServiceError as error:
        raise UserError(f"A pull request for each task needs GitHub's CLI. {error}. Mend that, {_WITHOUT}.") from None
    try:
        repository = github.repository
    except GitHubError as error:
        if error.status in (401, 404):
            raise UserError(f"No pull request can be opened. {error}. Mend that, {_WITHOUT}.") from None
        raise
    owner = owner_of_remote(Git(root), rules)
    if owner and owner.casefold() != repository.owner.login.casefold():
        raise UserError(
            f"Pushes go to {owner}'s fork, and pull requests cannot be stacked from there on {repository.full_name}. "
            f"Set `remote` under [rules] to that repository's, {_WITHOUT}."
        )
    return repository.full_name
