"""An issue of a `github:` queue stays open until its work is on the default branch at GitHub."""

from collections.abc import Iterable

from donegate.core.events import Task
from donegate.core.state import Progress
from donegate.git.branches import TargetBranch
from donegate.git.history import landed_keys
from donegate.github.client import GitHub
from donegate.taskfiles.changes import words_of
from donegate.taskfiles.github import item_of
from donegate.taskfiles.queue import is_tracker


def closing_line(task: Task) -> str:
    """For a pull request's text, outside any code block. Empty unless the task is an issue."""
    return f"Closes #{task.item.id}" if is_tracker(task.file) else ""


def close_if_delivered(target: TargetBranch, landed: Iterable[Progress]) -> None:
    """For work that has got there without a pull request. An issue that was edited since asks for something else."""
    issues = [progress for progress in landed if is_tracker(progress.task.file)]
    if not issues:
        return
    github = GitHub.of(target.git.path)
    commits = landed_keys(target.git, target.ref)
    for task in (progress.task for progress in issues if progress.task.key in commits):
        if github.has_on_default_branch(commits[task.key]):
            issue = github.issue(int(task.item.id))
            if issue.state == "open" and words_of(item_of(issue)) == words_of(task.item):
                github.close_issue(issue.number)
