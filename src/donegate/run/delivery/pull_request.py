"""One pull request for a run, with the receipts of its tasks."""

import re
from collections.abc import Mapping, Sequence

from donegate.core.rules import Rules
from donegate.core.state import Progress
from donegate.gate.receipts import read_receipt, receipt_of
from donegate.gate.secrets.scanner import masked
from donegate.git.command import Git
from donegate.github.client import GitHub
from donegate.reports.receipt import receipt_text
from donegate.reports.task_view import TaskView
from donegate.run.delivery.issues import closing_line
from donegate.run.delivery.repository import Repository
from donegate.system.text import clipped, counted, fenced, one_line, plain

_MAX_BODY = 60_000  # GitHub takes 65,536 characters.


def open_pull_request(
    repository: Repository, branch: str, landed: Sequence[Progress], commits: Mapping[str, str]
) -> str:
    """Its address. A branch can have only one, so one that is open gets the new receipts as a comment."""
    github, owner = GitHub.of(repository.root), owner_of_remote(repository.target.git, repository.rules)
    pull = github.find_pull(branch, owner=owner)
    if pull is None:
        first, more = landed[0].task.item.title, counted(len(landed) - 1, "more task")
        first = masked(first)
        title = one_line(first, 200) if len(landed) == 1 else f"{one_line(first, 80)}, and {more}"
        base = _base(repository, branch) or github.repository.default_branch
        body = _body(repository, landed, commits)
        return github.open_pull(branch, base=base, title=title, body=body, owner=owner).html_url
    # GitHub heeds these in the description, and not in a comment.
    if lacking := [line for line in _closing_lines(landed) if line not in pull.text.split("\n")]:
        github.edit_pull(pull.number, body="\n\n".join([*lacking, pull.text]))
    said = " ".join(post.text for post in (pull, *github.comments(pull.number)))
    if new := [progress for progress in landed if _mark(progress) not in said]:
        github.comment(pull.number, _body(repository, new, commits))
    return pull.html_url


def owner_of_remote(git: Git, rules: Rules) -> str | None:
    """Of the repository that was pushed to, which may be a fork."""
    remote = rules.remote
    url = git.maybe("remote", "get-url", "--push", remote.value) if remote else None
    found = re.fullmatch(r"(?:(?:https?|ssh)://[^/]+/|[^/:]+:)([\w.-]+)/[^/]+/?", url or "")
    return found[1] if found else None


def _base(repository: Repository, branch: str) -> str | None:
    """Where donegate.toml names a branch for new work, a pull request goes there too."""
    rule = repository.rules.push_branch
    if rule is None or rule.value == branch or "*" in rule.value or repository.needs_own_branch:
        return None
    return rule.value


def _mark(progress: Progress) -> str:
    return f"<!-- donegate {progress.task.key} -->"


def _body(repository: Repository, landed: Sequence[Progress], commits: Mapping[str, str]) -> str:
    """All that a user or an agent wrote stands in code blocks, where it can mention nobody and close no issue."""
    git, room = repository.target.git, _MAX_BODY // len(landed)
    parts = []
    for progress in landed:
        item, commit = progress.task.item, commits[progress.task.key]
        receipt = read_receipt(git, commit) or receipt_of(progress, git)
        heading = f"{item.id}  {one_line(item.title, 100)}\n{TaskView(progress).proof_text}"
        parts.append(f"{_mark(progress)}\n{commit}\n\n{fenced(plain(heading))}")
        if room > 1000:
            evidence = fenced(clipped(plain(receipt_text(receipt, ())).strip(), room - 600))
            parts.append(f"<details><summary>Receipt</summary>\n\n{evidence}\n\n</details>")
    return masked("\n\n".join([*_closing_lines(landed), *parts]))[:_MAX_BODY]


def _closing_lines(landed: Sequence[Progress]) -> list[str]:
    return [line for progress in landed if (line := closing_line(progress.task))]
