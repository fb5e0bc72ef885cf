"""One command's hold on a repository: the lock, the journal and the workspaces, around the coordinator."""

import contextlib
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from donegate import process
from donegate.config import Config, load_config
from donegate.coordinator import coordinate
from donegate.core.events import Event, Landed, RunStarted, Task
from donegate.core.schedule import is_workable, reconcile
from donegate.core.task import Box, Item
from donegate.errors import UserError
from donegate.executors.local import LocalExecutor
from donegate.home import state_folder
from donegate.journal import lock
from donegate.journal.database import Journal, read_state
from donegate.judging.receipts import found_landed
from donegate.repo.branches import Target
from donegate.repo.git import Git, find_root
from donegate.repo.history import landed_keys
from donegate.repo.store import Store
from donegate.repo.workspaces import Workspaces
from donegate.reporting.display import Display
from donegate.reporting.end_report import EndReport, end_report
from donegate.steps.bookkeeping import commit_bookkeeping
from donegate.steps.site import Site
from donegate.taskfiles.queue import DEFAULT_FILE, Queue


@dataclass(frozen=True)
class Project:
    """A queue and the repository that it is for. Making one changes nothing."""

    queue: Queue
    root: Path
    config: Config
    target: Target
    elsewhere: frozenset[str]  # The ids of the queue's tasks for other repositories.

    @classmethod
    def find(cls, file: Path | None, ids: Sequence[str] = ()) -> "Project":
        here = find_root(Path.cwd())
        queue = Queue.read(file or _default_file(here))
        wanted = [item for task_id in ids for item in queue.select(task_id)]
        wanted = wanted or [item for item in queue.runnable if item.state == "open"] or queue.runnable[:1]
        here = here or find_root(queue.path.parent) or Path.cwd()
        roots = {repo: _root_of(queue, item, here) for repo, item in {i.repo: i for i in wanted}.items()}
        if len(set(roots.values())) > 1:
            other = next(item for item in wanted if roots[item.repo] != roots[wanted[0].repo])
            raise UserError(
                f"{queue.name}:{other.line}: {other.id} is for another repository than {wanted[0].id}. "
                "One run serves one repository: pick its tasks with --task."
            )
        root = next(iter(roots.values()), None) or _root_of(queue, Item(id="", title=""), here)
        elsewhere = frozenset(item.id for item in queue.runnable if not _is_for(queue, item, here, root))
        return cls(queue, root, load_config(root), Target.current(Git(root)), elsewhere)

    @staticmethod
    def last_file() -> Path | None:
        """The task file of the current repository's latest run."""
        root = find_root(Path.cwd())
        run = read_state(state_folder(root)).run if root else None
        return Path(os.path.relpath(root / run.file)) if root and run and (root / run.file).exists() else None

    @property
    def state_folder(self) -> Path:
        return state_folder(self.root)

    @cached_property
    def tasks(self) -> tuple[Task, ...]:
        return self.queue.tasks(self.root)

    def landed(self, tasks: Iterable[Task] | None = None) -> dict[str, Landed]:
        """What the branch shows of these tasks, whatever the journal and the boxes say."""
        git, commits = self.target.git, landed_keys(self.target.git, self.target.ref)
        return {t.key: found_landed(git, t.key, commits[t.key]) for t in tasks or self.tasks if t.key in commits}

    def selected(self, ids: Sequence[str]) -> list[Task]:
        wanted = {item.id for task_id in ids for item in self.queue.select(task_id)}
        return [task for task in self.tasks if task.item.id in wanted or not (ids or task.item.state == "other")]

    def report(self) -> EndReport:
        return end_report(self.tasks, read_state(self.state_folder), self.landed(), self.queue.name)


@dataclass(frozen=True)
class Session:
    project: Project
    site: Site
    journal: Journal
    display: Display

    def begin(self, tasks: Collection[Task], *events: Event) -> None:
        """Start a run on those tasks. They may include one that has since been reworded in the file."""
        project = self.project
        listed = {task.item.id: task for task in (*project.tasks, *tasks)}
        keys = tuple(task.key for task in tasks)
        file = project.queue.name_in(project.root)
        for event in (RunStarted(file, tuple(listed.values()), keys, project.config.run.land_unproven), *events):
            self.journal.record(event)

    def resume(self, tasks: Collection[Task]) -> None:
        """Start a run on those of the tasks that have something left to do, from wherever each of them stands."""
        landed, known = self.project.landed(), self.journal.state.tasks
        ours = [task for task in tasks if task.item.id not in self.project.elsewhere]
        self.begin([task for task in ours if is_workable(task, known.get(task.key), landed)])
        for event in list(reconcile(self.journal.state, landed)):
            self.journal.record(event)

    def report(self) -> EndReport:
        """On the file's tasks as they are now. For those of this run the journal speaks, whatever their lines say."""
        project, state = self.project, self.journal.state
        try:
            now = Queue.read(project.queue.path).tasks(project.root)
        except UserError:  # The user may be half-way through an edit.
            now = project.tasks
        ours = [state.tasks[key] for key in state.run.selected] if state.run else []
        boxes: dict[str, Box] = {p.task.key: "blocked" if p.outcome else "open" for p in ours}
        listed = {task.item.id: task for task in now}
        listed |= {p.task.item.id: replace(p.task, item=replace(p.task.item, state=boxes[p.task.key])) for p in ours}
        return end_report(list(listed.values()), state, project.landed(listed.values()), project.queue.name)

    def work(self) -> None:
        with self.display:
            coordinate(self.journal, LocalExecutor(self.site), self.display)
        commit_bookkeeping(self.site, self.journal.state)


@contextlib.contextmanager
def session(project: Project, display: Display) -> Iterator[Session]:
    git, folder = project.target.git, project.state_folder
    with lock.held(project.root / git("rev-parse", "--git-dir")):
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        process.take_over(folder.name[-10:])
        if busy := project.target.busy_with:
            raise UserError(f"A {busy} is under way in {project.root}. Finish or abort it, then run this again.")
        store = Store.open(project.root, folder)
        workspaces = Workspaces(project.root, folder, store, project.config.sandbox)
        workspaces.salvage()
        site = Site(
            project.root, folder, project.config, project.queue, project.target, store, workspaces, display.action
        )
        with contextlib.closing(Journal(folder)) as journal:
            if any(p.parked and p.parked.branch == project.target.name for p in journal.state.tasks.values()):
                raise UserError(f"{project.target.name} holds a parked task's work. Switch to the branch to land on.")
            yield Session(project, site, journal, display)


def _default_file(root: Path | None) -> Path:
    """In the current folder, or else at the repository's root."""
    here = Path(DEFAULT_FILE)
    return root / here if root and not here.exists() and (root / here).exists() else here


def _root_of(queue: Queue, item: Item, here: Path) -> Path:
    folder = queue.folder_of(item, here)
    if root := find_root(folder):
        return root
    raise UserError(
        f"{folder} is not in a git repository, and work lands as commits. Run `git init` there, and commit."
    )


def _is_for(queue: Queue, item: Item, here: Path, root: Path) -> bool:
    try:
        folder = queue.folder_of(item, here)
    except UserError:
        return False
    return folder == root or find_root(folder) == root
