"""Whether a run gives each task a pull request, and whether it can."""

from donegate.config import FILE_NAME
from donegate.errors import ServiceError, UserError
from donegate.github.api import GitHubError
from donegate.github.client import GitHub
from donegate.run.delivery.pull_request import owner_of_remote
from donegate.run.project import Project
from donegate.run.pulls.remote import verdict_on

_WITHOUT = f"or take `per_task` out of {FILE_NAME}"


def pull_target(project: Project) -> str:
    """Return the remote's branch that each task's pull request is for. Empty where tasks land on the user's branch."""
    if not project.config.deliver.per_task or not project.in_repository or project.is_deep:
        return ""
    named = project.rules.push_branch
    if named and "*" not in named.value:
        return named.value
    return project.rules.default_branch or "main"


def require_pull_requests(project: Project) -> None:
    """Work that no pull request can be opened for would be on no branch at all. So this comes before any is done."""
    verdict = verdict_on(project.rules, "donegate/TASK")
    if verdict.action in ("never", "unclear"):
        raise UserError(f"A pull request for each task needs a push, but {verdict.why}. Change that, {_WITHOUT}.")
    try:
        github = GitHub.of(project.root)
    except ServiceError as error:
        raise UserError(f"A pull request for each task needs GitHub's CLI. {error}. Mend that, {_WITHOUT}.") from None
    try:
        repository = github.repository
    except GitHubError as error:
        if error.status in (401, 404):
            raise UserError(f"No pull request can be opened. {error}. Mend that, {_WITHOUT}.") from None
        return  # GitHub may well be back when the first task is done.
    owner = owner_of_remote(project.target.git, project.rules)
    if owner and owner.casefold() != repository.owner.login.casefold():
        raise UserError(
            f"Pushes go to {owner}'s fork, and pull requests cannot be stacked from there on {repository.full_name}. "
            f"Set `remote` under [rules] to that repository's, {_WITHOUT}."
        )
