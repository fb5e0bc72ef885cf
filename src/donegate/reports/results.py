"""What became of each task, by its box, the journal and what the branch shows. The end report and the board use it."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from donegate.core import events as e
from donegate.core.claims import manual_steps
from donegate.core.schedule import records_of
from donegate.core.state import Progress, State, TaskState
from donegate.core.task import Item
from donegate.core.times import Times
from donegate.journal.liveness import is_running
from donegate.reports.pulls import PullRow, pull_row
from donegate.reports.result import (
    Result,
    as_done,
    as_dropped,
    as_lost,
    as_member,
    as_not_run,
    as_open,
    as_parked,
    bare_result,
    needs_text,
)
from donegate.reports.task_view import OpenPoint, TaskView
from donegate.reports.wording import POSTPONED
from donegate.taskfiles.follow_ups import kept_apart, quotes
from donegate.taskfiles.identity import find_again
from donegate.taskfiles.queue import is_tracker
from donegate.taskfiles.step_kinds import kind_of


class TaskResult(NamedTuple):
    task: e.Task  # As the file has it now. The view's may be an earlier text.
    view: TaskView
    result: Result


@dataclass(frozen=True)
class Results:
    """Of one queue."""

    tasks: Sequence[e.Task]
    file: str  # As the user would name it.
    states: Sequence[State]  # Of each of its repositories.
    landed: Mapping[str, e.Landed]  # What their branches show, by key.
    git_folders: Mapping[str, Path] = field(default_factory=dict)  # Of those of them that are plain folders.
    checked_out: Mapping[str, str | None] = field(default_factory=dict)  # The user's branch in each of the others.
    lost: Mapping[str, str] = field(default_factory=dict)  # By id: the commit that was reset or reverted away.
    pruned: Container[str] = ()  # Those of these commits that git no longer has.
    resting_on_lost: Mapping[str, Sequence[str]] = field(default_factory=dict)  # By id: which of those it needs.
    branches: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Each repository's `donegate/ID`.
    unmerged: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Those of them that hold work.

    @cached_property
    def units(self) -> list[TaskResult]:
        """One for each task as it runs, which may be several items of the file."""
        return [TaskResult(task, view, self._result(task, view)) for task, view in self._views]

    def by_item(self, items: Sequence[Item]) -> Iterator[Result]:
        """Yield one for each task of the file, in its order. The members of a unit share the unit's result."""
        by_id = {unit.result.id: unit.result for unit in self.units}
        unit_of = {member: unit.result for unit in self.units for member in unit.task.item.members}
        closing = {member for task in self.tasks for member in task.item.closing}
        shown = set()
        for item in items:
            if item.role != "task":
                continue
            # Once the rest has landed, a closing step is a unit of its own.
            stands_alone = item.id in closing and item.id in by_id
            if item.id in unit_of and not stands_alone:
                shown.add(unit_of[item.id].id)
                yield as_member(item, unit_of[item.id], is_closing=item.id in closing)
            elif item.id in by_id:
                shown.add(item.id)
                yield by_id[item.id]
        yield from (result for result in by_id.values() if result.id not in shown)

    @cached_property
    def stop(self) -> e.Stop | None:
        """Why the latest run ended early, if that was a run of this queue."""
        ends = [(state.ended, state.run) for state in self.states if state.ended]
        if not ends:
            return None
        ended, run = max(ends, key=lambda pair: pair[0].at)
        if run is None or run.file not in self._files:
            return None
        return ended.stop

    @cached_property
    def times(self) -> Times:
        """Where the time of the latest run went, if that was a run of this queue."""
        own = (state.times for state in self.states if state.run and state.run.file in self._files)
        return sum(own, Times())

    def postponed(self, why: e.Postponement) -> list[TaskView]:
        """Return the tasks that the latest run left for that reason, as it had read them."""
        found = []
        for state in self.states:
            for key, event in state.postponed.items():
                if event.why == why and state.tasks[key].task.file in self._files:
                    found.append(TaskView(state.tasks[key]))
        return found

    @cached_property
    def changed(self) -> dict[str, TaskView]:
        """What became of the earlier text of each task that changed during the latest run, by its id as it is now."""
        items = [task.item for task in self.tasks]
        changed = {}
        for view in self.postponed("changed"):
            item = find_again(view.task.item, items) or view.task.item
            changed[item.id] = view
        return changed

    @cached_property
    def ready(self) -> list[str]:
        """The ids of the open tasks that a run would take up now."""
        is_open = (unit.task for unit in self.units if unit.result.state == "open" and not unit.result.not_run)
        return [task.item.id for task in is_open if not self._why_it_waits(task)]

    @cached_property
    def built(self) -> list[TaskView]:
        """The tasks that a run has brought to their end."""
        built = [view for _, view, result in self.units if result.state == "done" and view.finished_steps]
        return built + [view for view in self.changed.values() if view.landed and view not in built]

    @cached_property
    def manual_steps(self) -> list[tuple[TaskView, list[str]]]:
        """What the user has yet to do for each task that has landed, but for the urgent steps."""
        found = []
        for view in self.built:
            if view.has_done_manual_steps or isinstance(view.outcome, e.DoneByHand):
                continue
            if view.id in self.lost:
                continue
            asked = [f"{text} (the task asks for it)" for text in view.task.item.criteria if kind_of(text) == "manual"]
            if steps := [*manual_steps(view.builds), *asked]:
                found.append((view, steps))
        return found

    @cached_property
    def open_points(self) -> list[tuple[TaskView, list[OpenPoint]]]:
        """The concerns and open findings that the user has neither closed nor made a task of."""
        parked = [view for _, view, result in self.units if result.state in ("held", "blocked")]
        landed = [view for view in self.built if not view.has_done_manual_steps and view.id not in self.lost]
        raised = [view for view in (*parked, *landed) if view.open_points]
        items = [task.item for task in self.tasks]
        for repo in {view.task.repo for view in raised}:
            items += kept_apart(Path(repo))
        found = [(view, _not_taken_up(view, items)) for view in raised]
        return [(view, points) for view, points in found if points]

    @cached_property
    def pull_requests(self) -> list[tuple[str, PullRow]]:
        """Each with its task's id. Also those that are open, and whose task has since been taken out of the file."""
        found = [(result.id, result.pull_request) for _, _, result in self.units if result.pull_request]
        shown = {view.task.key for _, view, _ in self.units}
        for state in self.states:
            for progress in (state.tasks[key] for key in state.pulls if key not in shown):
                is_ours = progress.task.file in (*self._files, self.file)
                if is_ours and (row := pull_row(state, progress)) and row.state != "closed":
                    found.append((progress.task.item.id, row))
        return found

    @cached_property
    def is_running(self) -> bool:
        return any(is_running(state, self.tasks) for state in self.states)

    def elsewhere(self, view: TaskView) -> str | None:
        """Return the branch that the task landed on, if the user is on another."""
        if view.landed is None or view.task.repo not in self.checked_out:
            return None
        if view.landed.branch == self.checked_out[view.task.repo]:
            return None
        return view.landed.branch

    def is_earlier(self, view: TaskView) -> bool:
        """Tell whether the task was settled before the latest run."""
        return view.outcome is not None and view.outcome.at < max(state.since for state in self.states)

    @cached_property
    def _files(self) -> set[str]:
        return {task.file for task in self.tasks}

    @cached_property
    def _views(self) -> list[tuple[e.Task, TaskView]]:
        known, *others = self.states
        if others:
            tasks = {key: progress for state in self.states for key, progress in state.tasks.items()}
            known = replace(known, tasks=tasks)
        records = zip(self.tasks, records_of(known, self.tasks), strict=True)
        return [(task, TaskView(progress or Progress(task=task))) for task, progress in records]

    @cached_property
    def _done(self) -> set[str]:
        return {task.item.id for task, view in self._views if self._state(task, view) == "done"}

    def _state(self, task: e.Task, view: TaskView) -> TaskState:
        """Only the branch or a tick makes a task done. A box that the user has opened again outranks the journal."""
        if task.key in self.landed or task.item.state == "done":
            return "done"
        is_reopened = view.is_marked and task.item.state == "open"
        has_record = view.outcome is not None or view.was_ever_logged
        if has_record and view.state != "done" and not is_reopened:
            return view.state
        return "blocked" if task.item.state == "blocked" else "open"

    def _result(self, task: e.Task, view: TaskView) -> Result:
        result = bare_result(task, view, self._state(task, view))
        match result.state:
            case "done" if result.id in self.lost:
                result = as_lost(result, self._why_gone(result.id, view))
            case "done":
                result = as_done(result, view, self.landed.get(task.key) or self.landed.get(view.task.key))
            case "open" if task.item.state == "other":
                result = as_not_run(result, task.item, _why_it_does_not_run(task))
            case "open":
                result = self._open(result, task, view)
            case "dropped":
                result = as_dropped(result, view)
            case "held" | "blocked":
                result = as_parked(result, view, task.item)

        if result.branch and self._is_deleted(task.repo, result.branch):
            result = replace(result, branch=None, detail=f"{result.detail} ({result.branch} has been deleted)")
        if task.repo in self.git_folders:
            result = replace(result, commit=None)
        if view.pull:
            state = next(state for state in self.states if view.task.key in state.tasks)
            result = replace(result, pull_request=pull_row(state, state.tasks[view.task.key]))
        return result

    def _open(self, result: Result, task: e.Task, view: TaskView) -> Result:
        reason = self._why_it_waits(task)
        if reason is None and result.id in self.changed:
            reason = POSTPONED["changed"]
        result = as_open(result, view, reason)
        is_lost = view.landed is not None and result.id in self.lost
        if is_lost and not self.resting_on_lost.get(result.id):
            return replace(result, detail=f"{result.detail}; {self._why_gone(result.id, view)}")
        return result

    def _why_it_waits(self, task: e.Task) -> str | None:
        unmet = [need for need in task.item.needs if need not in self._done]
        lost = self.resting_on_lost.get(task.item.id, ())
        if unmet or lost:
            return needs_text(unmet, lost)
        return None

    def _why_gone(self, task_id: str, view: TaskView) -> str:
        if view.pull and view.pull.state == "closed":
            return "its pull request was closed without a merge"
        why = "reverted, reset away, or rewritten so that git cannot tell"
        if branch := self.elsewhere(view):
            why = f"it landed on {branch}"
        return f"its commit {self.lost[task_id][:7]} is not on this branch: {why}"

    def _is_deleted(self, repo: str, branch: str) -> bool:
        return repo in self.branches and branch not in self.branches[repo]


def _why_it_does_not_run(task: e.Task) -> str:
    if task.item.reason:
        return task.item.reason
    if is_tracker(task.file):
        return "it lacks the label, is not planned, or waits in a pull request"
    return "the file marks it as neither open nor done"


def _not_taken_up(view: TaskView, items: Sequence[Item]) -> list[OpenPoint]:
    others = [item for item in items if item.id != view.id]
    return [point for point in view.open_points if not any(quotes(item, point.text) for item in others)]
