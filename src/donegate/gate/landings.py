"""Which tasks' work a branch has, and which it once had. Neither a box nor the journal can say: the user has git."""

from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from donegate.core.events import DoneByHand, Landed, Task
from donegate.core.schedule import records_of
from donegate.core.state import Progress, State
from donegate.gate.earlier_keys import EarlierKeys
from donegate.gate.receipts import all_found_landed
from donegate.git.branches import TargetBranch
from donegate.git.command import Git
from donegate.git.history import Trailers, read_trailers
from donegate.git.presence import Presence


@dataclass
class Landings:
    landed: dict[str, Landed] = field(default_factory=dict)  # By key.
    lost: dict[str, str] = field(default_factory=dict)  # By id: the commit that was reset or reverted away.
    pruned: set[str] = field(default_factory=set)  # Those of these commits that the checkout no longer has.


def landings_on(
    target: TargetBranch, tasks: Sequence[Task], state: State, needed: Container[str], folder: Path
) -> Landings:
    """`needed` are the ids of the ticked tasks whose work has to be looked for, and `folder` is the state folder."""
    apart = _in_pull_requests(tasks, state)
    found = _on_branch(target, [task for task in tasks if task.item.id not in apart], state, needed, folder)
    for task_id, progress in apart.items():
        assert progress.pull is not None
        assert progress.landed is not None
        if progress.pull.state != "closed":
            found.landed[progress.task.key] = progress.landed
        elif not isinstance(progress.outcome, DoneByHand):
            found.lost[task_id] = progress.landed.commit
    return found


def _in_pull_requests(tasks: Sequence[Task], state: State) -> dict[str, Progress]:
    """By id. While each task gets a pull request, the user's branch is not where its work is looked for."""
    if state.run is None or not any(policy.pull_target for policy in state.run.policies.values()):
        return {}
    records = zip(tasks, records_of(state, tasks), strict=True)
    return {task.item.id: record for task, record in records if record and record.pull}


def _on_branch(
    target: TargetBranch, tasks: Sequence[Task], state: State, needed: Container[str], folder: Path
) -> Landings:
    git, tip = target.git, target.tip
    trailers = read_trailers(git, tip)
    keys, judged, deciding, relied_on, vouched = {}, {}, set(), set(), set()
    earlier = EarlierKeys(target, trailers, state)
    for task, record in zip(tasks, records_of(state, tasks), strict=True):
        key = task.key
        if record and task.item.state == "done" and key not in trailers.landed:
            key = record.task.key  # A ticked task may have landed under an earlier key.
        is_unknown = record is None or not record.results
        if is_unknown and task.item.state == "done" and task.item.id in needed:
            key = earlier.landed_as(task)
            if key in earlier.commits:
                judged[key] = earlier.commits[key]
        keys[task.item.id] = key
        if task.item.id in needed or task.item.state != "done":
            deciding.add(key)
        if task.item.id in needed:
            relied_on.add(key)
        if record is None or not record.results:
            continue
        if record.landed and record.task.key == key:
            judged[key] = record.landed.commit
        if _is_users_word(task, record):
            vouched.add(key)

    former = {key: trailers.reverted[key] for key in keys.values() if key in trailers.reverted} | judged
    if unknown := relied_on - trailers.landed.keys() - former.keys():  # The journal may have been lost.
        former |= {key: commit for key, commit in earlier.in_reflog.items() if key in unknown}
    presence = Presence(git, tip, folder / "store.git/objects")
    present = {key: trailers.landed[key] for key in keys.values() if key in trailers.landed}
    absent = {key: commit for key, commit in former.items() if key not in present}
    # Reading patches costs time, so a trailer is doubted only where a start, a tick or a report depends on it.
    doubted = {key: commit for key, commit in present.items() if key in deciding}
    for key in _taken_back(presence, trailers, doubted, judged):
        former[key] = present.pop(key)
    copies = presence.copies(set(absent.values()), trailers.commits)
    for key, commit in absent.items():
        if commit in copies and not trailers.is_reverted(copies[commit]):
            present[key] = copies[commit]
    gone = former.keys() - present.keys() - vouched
    lost = {id: former[key] for id, key in keys.items() if key in gone}
    return Landings(all_found_landed(git, present), lost, _pruned(git, lost.values()))


def _pruned(git: Git, commits: Collection[str]) -> set[str]:
    if not commits:
        return set()
    answers = git("cat-file", "--batch-check", stdin="".join(f"{commit}\n" for commit in commits))
    return {line.split()[0] for line in answers.splitlines() if line.endswith(" missing")}


def _taken_back(
    presence: Presence, trailers: Trailers, commits: Mapping[str, str], judged: Mapping[str, str]
) -> list[str]:
    """The keys whose trailer is on the branch without their work."""
    rewritten = [(judged[key], commit) for key, commit in commits.items() if judged.get(key, commit) != commit]
    empty = presence.undone(set(commits.values()), trailers.commits) | presence.emptied(rewritten)
    return [key for key, commit in commits.items() if commit in empty]


def _is_users_word(task: Task, record: Progress) -> bool:
    """Whether the user says that it is done: with `accept`, or with a tick that donegate did not make."""
    if isinstance(record.outcome, DoneByHand):
        return True
    is_our_tick = isinstance(record.outcome, Landed) and record.ticked
    return task.item.state == "done" and not is_our_tick
