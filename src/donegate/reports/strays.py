"""What a queue's rows do not show of its repositories, for the end report and the board."""

from collections.abc import Iterator
from pathlib import PurePath

from donegate.reports.results import Results
from donegate.reports.task_view import TaskView
from donegate.system.text import one_line


def repository_notes(results: Results) -> Iterator[str]:
    for state in results.states:
        if state.damage:
            yield f"{state.damage} Tasks are shown as git and the task file have them."
    for repo, branches in _stray_branches(results).items():
        where = f" of {PurePath(repo).name}" if len(results.states) > 1 else ""
        yield f"Earlier work that no task holds is on {one_line(', '.join(branches), 2000)}{where}."


def _stray_branches(results: Results) -> dict[str, list[str]]:
    """Return each repository's branches with work that no row names, and that no task of another file holds."""
    unmerged = {(repo, branch) for repo, branches in results.unmerged.items() for branch in branches}
    strays = unmerged.difference(_held_by_this_queue(results))
    if strays:  # This reads every task that the journals know.
        strays = strays.difference(_held_by_other_queues(results))
    by_repo: dict[str, list[str]] = {}
    for repo, branch in sorted(strays):
        by_repo.setdefault(repo, []).append(branch)
    return by_repo


def _held_by_this_queue(results: Results) -> Iterator[tuple[str, str | None]]:
    for task, view, result in results.units:
        yield task.repo, result.branch
        if view.pull:
            yield from ((task.repo, each.branch) for each in view.pull.rounds)
        if view.continues_parked_work:
            yield task.repo, view.kept_branch
    for view in results.changed.values():
        yield view.task.repo, view.kept_branch


def _held_by_other_queues(results: Results) -> Iterator[tuple[str, str | None]]:
    files = {task.file for task in results.tasks}
    for state in results.states:
        for view in map(TaskView, state.tasks.values()):
            if view.task.file not in files and view.state != "done":
                yield view.task.repo, view.kept_branch
