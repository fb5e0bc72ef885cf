"""The board of donegate's own queues, from their files, the journals and git."""

import dataclasses
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from donegate.board.rows import Board, Row, TaskRow
from donegate.board.tasks import task_row
from donegate.core.events import RunStarted, Task
from donegate.core.state import State
from donegate.errors import UserError
from donegate.git.command import Git, find_root
from donegate.journal.database import Damaged, all_folders, read_runs, read_state
from donegate.journal.liveness import is_running
from donegate.journal.moved import follow_move
from donegate.reports.actions import Action, actions_for, ways_to_reopen
from donegate.reports.end_text import EndReport
from donegate.reports.results import Results
from donegate.reports.strays import repository_notes
from donegate.reports.task_view import TaskView
from donegate.run.project import Project, runs_from
from donegate.system.home import state_folder
from donegate.system.text import one_line
from donegate.taskfiles.beads_database import is_in_database
from donegate.taskfiles.discovery import DEFAULT_FILE, candidates
from donegate.taskfiles.queue import NoTasks, Queue, is_tracker
from donegate.taskfiles.sources import DEEP_PLAN, PLAN

# The order of `You next` over several queues.
_URGENT, _DECISION, _STALLED, _UNREADABLE, _LATER, _ONLY_RUN = range(6)


@dataclass(frozen=True)
class BoardTask:
    """A row, and where its journal and logs are."""

    row: TaskRow
    view: TaskView
    folder: Path
    advice: tuple[str, ...]  # What `You next` says of it.


@dataclass
class QueueFindings:
    """What has been found, queue by queue."""

    here: Path
    besides: Queue | None = None  # One to leave out.
    only: Path | None = None  # The one task file to show.
    tasks: list[BoardTask] = field(default_factory=list)
    unreadable: list[Row] = field(default_factory=list)
    actions: list[tuple[int, str]] = field(default_factory=list)  # Each with its place in the board's order.
    notes: list[str] = field(default_factory=list)
    without_tasks: NoTasks | None = None

    def __post_init__(self) -> None:
        self.state = cache(read_state)
        self._seen: set[tuple[str, str]] = set()

    @classmethod
    def of(
        cls, folder: Path, *, everywhere: bool, besides: Queue | None = None, only: Path | None = None
    ) -> "QueueFindings":
        root = find_root(folder)
        findings = cls(root or folder, besides, only)
        follow_move(findings.here)
        own = state_folder(findings.here)
        findings._add_own_queues(own, folder, in_repository=root is not None)
        if everywhere:
            for other in all_folders():
                if other != own:
                    findings._add_others_queues(other)
        return findings

    def board(self) -> Board:
        rows = [*(task.row for task in self.tasks if task.row.state != "closed"), *self.unreadable]
        dropped = tuple(task.row for task in self.tasks if task.row.state == "closed")
        if self.without_tasks and not self.tasks:
            raise self.without_tasks
        notes = self.notes
        if not rows and not dropped:
            notes = [f"Nothing to show: {self.here} has no task in a {DEFAULT_FILE}."]
        ranked = sorted(self.actions, key=lambda action: action[0])
        return replace(Board.of(rows, len(dropped), notes, (text for _, text in ranked)), dropped=dropped)

    def add(self, project: Project, tasks: Sequence[Task], *, is_latest: bool = True) -> None:
        tasks = [task for task in tasks if (task.repo, task.key) not in self._seen]
        if not tasks:
            return
        self._seen.update((task.repo, task.key) for task in tasks)
        is_unborn = project.in_repository and Git(project.root).commit_id("HEAD") is None
        if is_unborn:
            results = Results(tasks, project.queue.name, [State()], {})
        else:
            results = project.results(tasks, self.state)
        where, go_there = "", ""
        if project.here != self.here:
            where, go_there = f"In {project.here}: ", f"cd {shlex.quote(str(project.here))} && "
        actions = actions_for(results, is_latest=is_latest)
        shown = list(self._board_tasks(results, actions, go_there, is_latest=is_latest))
        self.tasks += shown
        self.actions += [(rank, where + text) for rank, text in _ranked(actions, [task.row for task in shown])]
        self.notes += [where + note for note in repository_notes(results)]

    def _board_tasks(
        self, results: Results, actions: Sequence[Action], go_there: str, *, is_latest: bool
    ) -> Iterator[BoardTask]:
        folders = {repo: state_folder(Path(repo)) for repo in {task.repo for task in results.tasks}}
        running = {repo: is_running(self.state(folder), results.tasks) for repo, folder in folders.items()}
        points = {view.task.key: listed for view, listed in results.open_points}
        reopening = ways_to_reopen(results, is_latest=is_latest)
        by_task: dict[str, list[Action]] = {}
        for action in actions:
            by_task.setdefault(action.task, []).append(action)

        for unit in results.units:
            own, folder = by_task.get(unit.result.id, []), folders[unit.task.repo]
            command = own[0].command if own else ""
            command = command or reopening.get(unit.result.id, "")
            row = task_row(
                unit,
                self.state(folder),
                folder,
                points.get(unit.view.task.key, ()),
                command and go_there + command,
                is_running=running[unit.task.repo],
            )
            yield BoardTask(row, unit.view, folder, tuple(action.beside_its_task for action in own))

    def _add_own_queues(self, own: Path, folder: Path, *, in_repository: bool) -> None:
        try:
            runs = read_runs(own)
        except Damaged:
            runs = []  # As in the report, git then speaks for it.
        except UserError as error:
            runs = []
            self._cannot_read(own.name, error)
        # The oldest journals name no root.
        runs = [replace(run, root=run.root or str(self.here)) for run in runs]
        for run in runs:
            self._add_run(run, is_latest=run is runs[0])

        # The task file may lie here, above the repositories that its tasks are for.
        below = [run for other, run in runs_from(self.here).items() if other != own and run.root]
        for run in below:
            self._add_run(run, is_latest=not runs and run is below[0])

        files = {Path(run.root) / run.file for run in (*runs, *below)}
        for path in _unnamed_files(folder, self.here, has_runs=bool(files)):
            if path not in files:
                never_run = RunStarted(str(path), (), (), root=str(self.here), in_repository=in_repository)
                self._add_run(never_run, is_latest=not runs)

    def _add_others_queues(self, state: Path) -> None:
        try:
            runs = read_runs(state)
        except UserError as error:
            self._cannot_read(state.name, error)
            return
        for run in runs:
            if run.root:
                self._add_run(run, is_latest=run is runs[0])

    def _add_run(self, run: RunStarted, *, is_latest: bool) -> None:
        root = Path(run.root)
        path = root / run.file
        if not root.is_dir() or self.only not in (None, path.resolve()):
            return
        if self.besides and (path.resolve() == self.besides.path or run.file == self.besides.name_in(root)):
            return
        name = os.path.relpath(path, root)
        if root == self.here and path != root / DEFAULT_FILE:
            name = os.path.relpath(path)
        is_plan = run.format in (PLAN, DEEP_PLAN)
        is_in_tracker = is_tracker(run.file) or is_in_database(path)
        try:
            if not is_plan and not is_in_tracker and os.path.lexists(path):
                self._add_file(run, name, is_latest=is_latest)
            elif is_plan or is_in_tracker or is_running(self.state(state_folder(root)), run.tasks):
                # A plan is one task, and a tracker is never asked.
                queue = Queue.empty(path, name if path.exists() else run.file)
                tasks = list(_as_recorded(run, self.state(state_folder(root))))
                self.add(Project(queue, root, run.in_repository, root), tasks, is_latest=is_latest)
        except NoTasks as error:
            # A list that was emptied once its work was done asks for nothing, unless it is the one to run next.
            if is_latest and _run_from(run) == self.here:
                self.without_tasks = error
                self._cannot_read(name, error)
        except UserError as error:
            if root != self.here:
                name = str(path)
            self._cannot_read(name, error)

    def _add_file(self, run: RunStarted, name: str, *, is_latest: bool) -> None:
        root = Path(run.root)
        path = root / run.file
        if _is_for_several_repositories(run):
            name = str(path)
        queue = dataclasses.replace(Queue.find(path, root, run.format), name=name)
        project = Project(queue, root, run.in_repository, _run_from(run))
        tasks = self._with_those_in_hand(project)
        if not tasks:
            queue.require_tasks()
        self.add(project, tasks, is_latest=is_latest)

    def _with_those_in_hand(self, project: Project) -> list[Task]:
        """A run goes on with a task as it read it, even if that is reworded or deleted meanwhile."""
        tasks, state = {task.item.id: task for task in project.all_tasks}, self.state(project.state_folder)
        if state.run and state.run.file == project.queue.name_in(project.root) and is_running(state, state.run.tasks):
            for key in state.run.selected:
                view = TaskView(state.tasks[key])
                if view.is_in_hand:
                    tasks[view.id] = view.task
        return list(tasks.values())

    def _cannot_read(self, title: str, error: UserError) -> None:
        self.unreadable.append(Row(title=title, state="unknown", reason=one_line(str(error), 600)))
        self.actions.append((_UNREADABLE, f"Mend {one_line(str(error), 600)}"))


def with_other_queues(report: EndReport, project: Project, *, to_run_too: bool = False) -> EndReport:
    """With what the board asks for besides: an earlier run's file may have a task that still waits for the user."""
    others = QueueFindings.of(project.here, everywhere=False, besides=project.queue)
    ranked = sorted(others.actions, key=lambda action: action[0])
    actions = [text for rank, text in ranked if to_run_too or rank != _ONLY_RUN]
    return replace(report, you_next=tuple(dict.fromkeys([*report.you_next, *actions])))


def _unnamed_files(folder: Path, root: Path, *, has_runs: bool) -> list[Path]:
    """What `run` would take if it were given no file."""
    folders = dict.fromkeys([folder, root])
    defaults = [each / DEFAULT_FILE for each in folders if os.path.lexists(each / DEFAULT_FILE)]
    if defaults or has_runs:
        return defaults
    found = next(filter(None, map(candidates, folders)), {})
    return list(found) if len(found) == 1 else []


def _is_for_several_repositories(run: RunStarted) -> bool:
    if Path(run.root, run.file).is_relative_to(run.root):
        return False
    return bool(run.tasks) and all(task.item.repo not in ("", ".") for task in run.tasks)


def _run_from(run: RunStarted) -> Path:
    """A queue for several repositories is run from the one that holds its file."""
    if not _is_for_several_repositories(run):
        return Path(run.root)
    folder = Path(run.root, run.file).parent
    return find_root(folder) or folder


def _as_recorded(run: RunStarted, state: State) -> Iterator[Task]:
    for task in run.tasks:
        item = task.item
        if state.tasks[task.key].state not in ("open", "done"):
            item = replace(item, state="blocked")
        yield replace(task, repo=run.root, item=item)


def _ranked(actions: Iterable[Action], rows: Sequence[TaskRow]) -> Iterator[tuple[int, str]]:
    """Each with its place in the board's order."""
    stalled = one_line(", ".join(row.id for row in rows if row.state == "stalled"), 80)
    for kind, text, task, _, question in actions:
        match kind:
            case "urgent":
                yield _URGENT, text
            case "question":
                yield _DECISION, f"{task}: {one_line(question, 200)} → {text}"
            case "decision":
                yield _DECISION, text
            case "later":
                yield _LATER, text
            case "run" if stalled:
                yield _STALLED, f"{text} (it goes on with {stalled}; nothing is lost)"
            case "run":
                yield _ONLY_RUN, text
