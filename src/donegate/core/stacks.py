"""Which pull request stands on which."""

from collections.abc import Sequence

from donegate.core.needs import Dependencies
from donegate.core.pulls import Pull
from donegate.core.schedule import records_of
from donegate.core.state import Progress, State


def pull_of(progress: Progress) -> Pull:
    assert progress.pull is not None
    return progress.pull


def beneath(state: State, progress: Progress) -> tuple[Progress, ...]:
    """Return the tasks of its repository that it rests on, directly or not."""
    if progress.pull:
        return tuple(state.tasks[key] for key in progress.pull.needs)
    assert state.run is not None
    task = progress.task
    is_sequence = state.run.policies[task.repo].is_sequence
    ids = Dependencies(state.run.tasks, is_sequence=is_sequence).beneath(task.item.id)
    tasks = [other for other in state.run.tasks if other.item.id in ids and other.repo == task.repo]
    return tuple(filter(None, records_of(state, tasks)))


def uncovered(below: Sequence[Progress]) -> list[Progress]:
    """Return those with a pull request, less those whose work one of the open ones has already."""
    with_pulls = [progress for progress in below if progress.pull]
    covered: set[str] = set()
    for pull in map(pull_of, with_pulls):
        if pull.state == "open":
            covered.update(pull.needs)
    return [progress for progress in with_pulls if progress.task.key not in covered]


def parents(below: Sequence[Progress]) -> list[Progress]:
    """Return those whose work the target branch lacks. A pull request can be stacked on only one."""
    return [progress for progress in uncovered(below) if pull_of(progress).state != "merged"]


def has_its_place(state: State, progress: Progress) -> bool:
    """Tell whether the branch that it is built on is there to be the base of its pull request."""
    pull, below = pull_of(progress), beneath(state, progress)
    if pull.number:
        return True
    match parents(below):
        case []:
            return bool(pull.onto) and all(each.pull is None or each.pull.branch != pull.onto for each in below)
        case [parent]:
            under = pull_of(parent)
            return under.state == "open" and under.is_published and (under.branch, under.head) == (pull.onto, pull.base)
    return False


def beneath_heads(below: Sequence[Progress]) -> list[str]:
    """Return every commit that their branches are known to have been at."""
    return [head for each in below if each.pull for head in (each.pull.head, *each.pull.own_heads)]
