"""A queue, and the repositories that its tasks are for. Nothing here changes a checkout or a journal's events."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os.path import relpath
from pathlib import Path

from msgspec.structs import replace

from donegate.agents.choose import agent_for
from donegate.agents.protocol import RUN_ROLES, Agent
from donegate.config import FILE_NAME, Config, load_config
from donegate.core.budget import Amounts
from donegate.core.events import Event, Landed, RunStarted, Task
from donegate.core.fold import fold
from donegate.core.needs import Dependencies
from donegate.core.rules import Rules
from donegate.core.state import State
from donegate.core.task import Item
from donegate.errors import UserError
from donegate.gate.landings import Landings, landings_on
from donegate.git.branches import TargetBranch
from donegate.git.command import Git, find_root
from donegate.git.parked import recovered, unmerged_branches, work_branches
from donegate.git.plain_folder import git_folder, history_of
from donegate.journal.accepted_needs import with_accepted_needs
from donegate.journal.database import all_folders, read_runs, read_state
from donegate.journal.moved import follow_move
from donegate.reports.end_report import report_on
from donegate.reports.end_text import EndReport
from donegate.reports.results import Results
from donegate.rules import read_rules
from donegate.system.home import state_folder
from donegate.taskfiles.beads_database import is_in_database
from donegate.taskfiles.queue import Queue, is_tracker, stored_name
from donegate.taskfiles.sources import DEEP_PLAN, PLAN


@dataclass(frozen=True)
class Project:
    """A queue's part in one repository, or in one folder that is none."""

    queue: Queue
    root: Path
    in_repository: bool
    here: Path  # Where the command was given: the repository that a task means if it names none.
    targets: dict[Path, TargetBranch] = field(
        default_factory=dict
    )  # Each is fixed once, whatever the user switches to.
    is_deep: bool = False  # Its one task is a deep plan.

    @classmethod
    def find(
        cls, file: Path | str | None, ids: Sequence[str] = (), format: str | None = None, *, remembered: bool = True
    ) -> "Project":
        """That of the first task that is asked for. With `remembered`, a file is read as its last run read it."""
        repository, here = _here()
        if file and remembered:
            state, path = read_state(state_folder(here)), Path(file).resolve()
            format, key = state.readings.get(stored_name(path, here), (format, ""))
            if format in (PLAN, DEEP_PLAN):
                return cls.of_plan(Path(file), state.tasks[key].task.item.text, is_deep=format == DEEP_PLAN)
        return cls._of(Queue.find(file, repository, format), repository, ids)

    @classmethod
    def of_plan(cls, path: Path, text: str | None = None, *, is_deep: bool = False) -> "Project":
        repository, here = _here()
        queue = Queue.of_plan(path, text)
        return cls(queue, here, repository is not None, here, is_deep=is_deep)

    @classmethod
    def _of(cls, queue: Queue, root: Path | None, ids: Sequence[str]) -> "Project":
        queue.require_tasks()
        here = root or find_root(queue.path.parent) or Path.cwd().resolve()
        wanted = [item for task_id in ids for item in queue.select(task_id)]
        wanted = wanted or [item for item in queue.runnable if item.state == "open"]
        for item in {item.repo: item for item in wanted}.values():
            queue.folder_of(item, here)  # A folder that is missing is an error only where there is work to do.
        first = next(iter(wanted or queue.runnable), Item(id="", title=""))
        return cls(queue, *_place_of(queue, first, here), here)

    @classmethod
    def latest(cls, file: str | None = None, ids: Sequence[str] = ()) -> "Project":
        """Like `find`, but the default is the task file of the current repository's latest run."""
        _, root = _here()
        run = None if file else read_state(state_folder(root)).run or next(iter(runs_from(root).values()), None)
        if run is None:
            return cls.find(file, ids)
        if is_tracker(run.file) or (root / run.file).exists() or is_in_database(root / run.file):
            return cls.find(run.file if is_tracker(run.file) else relpath(root / run.file), ids)
        try:
            return cls.find(None, ids)
        except UserError:
            raise UserError(
                f"{run.file}, the task file of the last run, is not there. Switch to its branch, or name another file."
            ) from None

    @cached_property
    def _places(self) -> dict[str, tuple[Path, bool]]:
        samples = {item.repo: item for item in self.queue.runnable}
        return {repo: _place_of(self.queue, item, self.here) for repo, item in samples.items()}

    @cached_property
    def family(self) -> list["Project"]:
        """The queue's projects, with this one first."""
        others = dict.fromkeys(place for place in self._places.values() if place[0] != self.root)
        return [self, *(Project(self.queue, *place, self.here, self.targets) for place in others)]

    @cached_property
    def tasks(self) -> tuple[Task, ...]:
        own = (task for task in self.queue.tasks(self.root) if self._places[task.item.repo][0] == self.root)
        placed = (replace(task, repo=str(self.root)) for task in own)
        return with_accepted_needs(self.state_folder, placed, self.queue.runnable)

    @cached_property
    def all_tasks(self) -> tuple[Task, ...]:
        """Those of the whole queue, in its order."""
        by_id = {task.item.id: task for project in self.family for task in project.tasks}
        return self.tasks if len(self.family) == 1 else tuple(by_id[item.id] for item in self.queue.runnable)

    @cached_property
    def _settings(self) -> tuple[Config, Path]:
        own = load_config(self.root)
        if self.root == self.here or own.run.agent or own.agents:
            return own, self.root
        # A repository's commands and rules are its own. The agents may be the queue's.
        shared = load_config(self.here)
        if not (self.root / FILE_NAME).exists():
            return replace(own, run=shared.run, budget=shared.budget, **_agent_settings(shared)), self.here
        run = replace(own.run, agent=shared.run.agent, fallback=shared.run.fallback)
        return replace(own, run=run, **_agent_settings(shared)), self.here

    @property
    def config(self) -> Config:
        return self._settings[0]

    @property
    def agents_from(self) -> Path:
        return self._settings[1]

    @cached_property
    def agents_by_role(self) -> dict[str, list[Agent]]:
        """In order of preference."""
        config, folder = self.config, self.agents_from
        further = [agent_for(config, "builder", folder, name) for name in config.run.fallback]
        return {role: _distinct([agent_for(config, role, folder), *further]) for role in RUN_ROLES}

    @property
    def agents(self) -> list[Agent]:
        return _distinct(agent for listed in self.agents_by_role.values() for agent in listed)

    @cached_property
    def run_config(self) -> Config:
        """For what the queue's repositories share: jobs, the run's budget, and who is notified."""
        return load_config(self.here) if (self.here / FILE_NAME).exists() else self.config

    @cached_property
    def rules(self) -> Rules:
        return read_rules(self.root, self.config)

    @property
    def has_history(self) -> bool:
        return self.in_repository or self.root in self.targets or history_of(self.root) is not None

    @property
    def target(self) -> TargetBranch:
        if self.root in self.targets:
            return self.targets[self.root]
        if not self.has_history:
            raise UserError(f"{self.root} is no git repository, and no run has worked in it yet.")
        return self.targets.setdefault(self.root, TargetBranch.current(Git(self.root)))

    @property
    def file(self) -> str:
        """The task file, as this repository's journal names it."""
        return self.queue.name_in(self.root)

    @property
    def format(self) -> str:
        return DEEP_PLAN if self.is_deep else self.queue.format

    @property
    def state_folder(self) -> Path:
        return state_folder(self.root)

    @property
    def has_spent(self) -> bool:
        """Whether a run of the queue that has yet to get to its end has paid for work here."""
        return read_state(self.state_folder).accounts.get(self.file, Amounts()) != Amounts()

    def state(self, read: Callable[[Path], State] = read_state) -> State:
        """The journal's, with the parked tasks that only their branches still show."""
        state = read(self.state_folder)
        found = self.recovered(state)
        return fold(found, state) if found else state

    def recovered(self, state: State) -> list[Event]:
        """What a journal with that state has lost of this queue's parked tasks."""
        boxes = ("blocked",) if self.queue.marks_blocked else ("blocked", "open")
        tasks = [task for task in self.tasks if task.item.state in boxes]
        return recovered(self.target, tasks, state) if tasks and self.has_history else []

    def landed(self) -> dict[str, Landed]:
        """What the branch shows of this repository's tasks, whatever the journal and the boxes say."""
        needed = self._needs(self.all_tasks).still_needed()
        return self._own_landings(self.tasks, read_state(self.state_folder), needed).landed

    def landings(
        self, tasks: Sequence[Task], read: Callable[[Path], State] = read_state, *, of_all: bool = False
    ) -> Landings:
        """What the branches of all the queue's repositories have of those tasks, and what they have lost.

        Without `of_all`, the work of a ticked task is looked for only if an unfinished one rests on it.
        """
        found = Landings()
        needed = {task.item.id for task in tasks} if of_all else self._needs(tasks).still_needed()
        for project in self.family:
            own = project._own_landings(tasks, read(project.state_folder), needed)
            found.landed |= own.landed
            found.lost |= own.lost
            found.pruned |= own.pruned
        return found

    def _own_landings(self, tasks: Sequence[Task], state: State, needed: set[str]) -> Landings:
        own = [task for task in tasks if task.repo == str(self.root)]
        if not own or not self.has_history:
            return Landings()
        return landings_on(self.target, own, state, needed, self.state_folder)

    def _needs(self, tasks: Sequence[Task]) -> Dependencies:
        return Dependencies(tasks, is_sequence=self.queue.is_sequence)

    def selected(self, ids: Sequence[str]) -> list[Task]:
        """Of the whole queue."""
        wanted = {item.id for task_id in ids for item in self.queue.select(task_id)}
        if not ids:
            return [task for task in self.all_tasks if task.item.state != "other"]
        # A task that the user names does not wait for those that merely stand before it in the file.
        named = [task for task in self.all_tasks if task.item.id in wanted]
        needs = [tuple(n for n in t.item.needs if n in wanted or n not in t.item.implied) for t in named]
        return [replace(task, item=replace(task.item, needs=own)) for task, own in zip(named, needs, strict=True)]

    def reread(self) -> "Project":
        """With the file as it is now, unless the user is half-way through an edit."""
        try:
            return dataclasses.replace(self, queue=self.queue.reread())
        except UserError:
            return self

    def results(self, tasks: Sequence[Task] | None = None, read: Callable[[Path], State] = read_state) -> Results:
        """`read` gives the state that a state folder holds."""
        tasks = tasks or self.all_tasks
        states = {project.state_folder: project.state(read) for project in self.family}
        landings = self.landings(tasks, states.__getitem__, of_all=True)
        repos = {task.repo for task in tasks}
        targets = {str(p.root): p.target for p in self.family if str(p.root) in repos and p.has_history}
        plain = {str(project.root): git_folder(project.root) for project in self.family if not project.in_repository}
        branches = {repo: work_branches(target) for repo, target in targets.items()}
        return Results(
            tasks,
            self.queue.name,
            list(states.values()),
            landings.landed,
            plain,
            checked_out={repo: target.checked_out for repo, target in targets.items() if repo not in plain},
            lost=landings.lost,
            pruned=landings.pruned,
            resting_on_lost=self._needs(tasks).resting_on(landings.lost),
            branches=branches,
            unmerged={repo: unmerged_branches(targets[repo]) for repo in targets if branches[repo]},
        )

    def report(self) -> EndReport:
        return report_on(self.results(), self.queue.items)


def runs_from(root: Path) -> dict[Path, RunStarted]:
    """By state folder, the latest first: other repositories' runs of a task file that lies in `root`."""
    found = []
    for folder in all_folders():
        with contextlib.suppress(UserError):  # Another project's damaged journal is no concern here.
            runs = (run for run in read_runs(folder) if Path(run.file).is_relative_to(root))
            found += [(folder, run) for run in runs if Path(run.file).exists()][:1]
    return dict(sorted(found, key=lambda pair: -pair[1].at))


def _here() -> tuple[Path | None, Path]:
    """The current repository's root if there is one, and that or else the current folder."""
    root = find_root(Path.cwd())
    here = root or Path.cwd().resolve()
    follow_move(here)
    return root, here


def _distinct(agents: Iterable[Agent]) -> list[Agent]:
    return list({agent.name: agent for agent in agents}.values())


def _agent_settings(config: Config) -> dict[str, object]:
    return {"agents": config.agents, "roles": config.roles, "sandbox": config.sandbox}


def _place_of(queue: Queue, item: Item, here: Path) -> tuple[Path, bool]:
    """The root of the task's repository, or else its folder."""
    try:
        folder = queue.folder_of(item, here)
    except UserError:
        folder = here
    root = find_root(folder)
    follow_move(root or folder)
    is_stand_in = root is not None and not (root / ".git").exists()
    return root or folder, root is not None and not is_stand_in
