"""A project that one command has to itself: the lock, the journal and the workspaces."""

import contextlib
import os
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from donegate.core.budget import UNLIMITED, Amounts
from donegate.core.events import Joined, Policy, RunStarted, Task
from donegate.core.schedule import changed_while_held, is_workable, reconcile
from donegate.core.state import State
from donegate.errors import UserError
from donegate.git import plain_folder
from donegate.git.command import Git
from donegate.git.store import Store
from donegate.journal import inbox, lock
from donegate.journal.database import Journal
from donegate.journal.moved import note_place
from donegate.plans.deep_plan import DeepPlan
from donegate.run.project import Project
from donegate.run.pulls.settings import pull_target
from donegate.run.steps.context import StepContext
from donegate.run.steps.record import has_to_wait
from donegate.system import process
from donegate.taskfiles.places import with_places
from donegate.workspace.services.services import ServiceSetup
from donegate.workspace.workspaces import Workspaces


@dataclass(frozen=True)
class Limits:
    jobs: int
    budget: Amounts
    allows_failing: bool = False
    follows: bool = False
    watch_seconds: float = 0.0


@dataclass(frozen=True)
class LockedProject:
    project: Project
    context: StepContext
    journal: Journal

    def begin(self, tasks: Collection[Task], limits: Limits | None = None) -> None:
        """Start a run on those tasks, or with no limits a decision. One may since have been reworded in the file."""
        import psutil

        project = self.project
        listed = {task.item.id: task for task in (*project.tasks, *tasks)}
        self.journal.record(
            RunStarted(
                project.file,
                tuple(listed.values()),
                tuple(task.key for task in tasks),
                {str(project.root): _policy(project)},
                jobs=limits.jobs if limits else 1,
                budget=limits.budget if limits else UNLIMITED,
                format=project.format,
                is_decision=limits is None,
                root=str(project.root),
                in_repository=project.in_repository,
                pid=os.getpid(),
                pid_since=psutil.Process().create_time(),
                allows_failing=limits is not None and limits.allows_failing,
                follows=limits is not None and limits.follows,
                watch_seconds=limits.watch_seconds if limits else 0.0,
            )
        )

    def resume(self, tasks: Collection[Task], limits: Limits) -> None:
        """Start a run on those of the tasks that have something left to do, from wherever each of them stands."""
        for decision in inbox.take(self.journal):
            self.journal.record(Joined(decision.task.key, decision.task, works=False))
            self.journal.record(decision.event)
        landed, known = self.project.landed(), self.journal.state.tasks
        ours = self._open_changed([task for task in tasks if task.repo == str(self.project.root)])
        for task in ours if not self.project.in_repository else ():
            # There is no commit to revert here, so opening the box is all that the user can do.
            if task.item.state == "open" and task.key in landed and task.key in known and known[task.key].marked:
                plain_folder.forget(self.project.root, landed.pop(task.key).commit)
        workable = [task for task in ours if is_workable(task, known.get(task.key), landed)]
        self.begin(with_places(self.project.queue, workable), limits)
        for event in list(reconcile(self.journal.state, landed)):
            self.journal.record(event)

    def _open_changed(self, tasks: list[Task]) -> list[Task]:
        """The tasks, with the box opened of each that was edited after git had refused to land it."""
        queue, opened = self.project.queue, {}
        for task in changed_while_held(self.journal.state, tasks):
            if not has_to_wait(queue) and queue.tick(task.item, "open"):
                queue.set_clause(task.item, None)
                opened[task.key] = replace(task, item=replace(task.item, state="open"))
        return [opened.get(task.key, task) for task in tasks]


def _policy(project: Project) -> Policy:
    budget, agents = project.config.budget, {}
    with contextlib.suppress(UserError):  # Landing and dropping need none.
        agents = {role: tuple(agent.name for agent in listed) for role, listed in project.agents_by_role.items()}
    allowed = Amounts(budget.task_usd, budget.task_tokens, budget.task_minutes * 60)
    return Policy(
        land_unproven=project.config.run.land_unproven,
        agents=agents,
        task_budget=allowed,
        pull_target=pull_target(project),
        is_sequence=project.queue.is_sequence,
    )


def _deep_plan(project: Project) -> DeepPlan | None:
    if not project.is_deep:
        return None
    (task,) = project.tasks
    return DeepPlan(project.root, project.queue.path, task.item.text)


def require_landable(project: Project, state: State) -> None:
    name = project.target.name
    is_named_so = any(name == f"donegate/{task.item.id}" for task in project.tasks)  # The journal may be gone.
    if is_named_so or any(p.parked and p.parked.branch == name for p in state.tasks.values()):
        raise UserError(f"{name} holds a parked task's work. Switch to the branch to land on.")


@contextlib.contextmanager
def locked(project: Project) -> Iterator[LockedProject]:
    root, folder = project.root, project.state_folder
    with contextlib.ExitStack() as stack:
        stack.enter_context(lock.held(Git(root).git_dir if project.in_repository else root))
        if project.in_repository and (busy := project.target.busy_with):
            raise UserError(f"A {busy} is under way in {root}. Finish or abort it, then run this again.")
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        process.take_over(folder.name[-10:])
        stack.callback(process.hand_back, folder.name[-10:])
        if not project.in_repository:
            plain_folder.open_history(root)
            plain_folder.record_files(root)
        store = Store.open(root, folder)
        services = ServiceSetup.of(project.config, project.target.tip)
        workspaces = Workspaces(store, project.config.sandbox, services, are_many=True)
        stack.callback(workspaces.close)
        workspaces.salvage()
        context = StepContext(
            root=root,
            state_folder=folder,
            config=project.config,
            queue=project.queue,
            target=project.target,
            store=store,
            workspaces=workspaces,
            rules=project.rules,
            agents_from=project.agents_from,
            in_repository=project.in_repository,
            deep_plan=_deep_plan(project),
            pull_target=pull_target(project),
        )
        journal = stack.enter_context(contextlib.closing(Journal(folder)))
        require_landable(project, journal.state)
        note_place(root)
        if journal.set_aside:
            print(
                f"The journal was damaged, and is kept as {journal.set_aside}. Tasks are known from git.",
                file=sys.stderr,
            )
        for event in project.recovered(journal.state):
            journal.record(event)
        yield LockedProject(project, context, journal)
