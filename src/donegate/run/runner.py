"""A run from its start to its end, over the repositories that it holds: all that goes around the coordinator."""

import contextlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from msgspec.structs import replace

from donegate.core import events as e
from donegate.core.delivery import WrapUp
from donegate.core.faults import Fault
from donegate.core.state import Progress, State
from donegate.core.step import Step
from donegate.core.task import Box
from donegate.errors import UserError
from donegate.journal.inbox import UserDecision
from donegate.journal.several import Journals
from donegate.reports.display import Display
from donegate.reports.end_report import Ending, ending_of
from donegate.run.branch_watch import WATCHED, BranchWatch
from donegate.run.coordinator import coordinate
from donegate.run.delivery.blockers import may_have_cleared, recheck
from donegate.run.executor import Executor
from donegate.run.local_executor import LocalExecutor
from donegate.run.locked_project import LockedProject
from donegate.run.pulls.consent import publish_waiting
from donegate.run.steps.bookkeeping import commit_bookkeeping
from donegate.run.steps.deliver import wrap_up
from donegate.run.steps.record import has_to_wait
from donegate.run.steps.users_word import seek_word
from donegate.run.upkeep.awake import awake
from donegate.run.upkeep.notify import notify
from donegate.run.upkeep.prune import prune
from donegate.system.text import one_line


@dataclass
class Run:
    """Each part has begun its run in its own journal."""

    parts: Sequence[LockedProject]
    display: Display
    wanted: Collection[str] = ()  # The ids that the user asked for. Empty: it only carries out a decision.
    left_out: Sequence[str] = ()  # Why other repositories of the queue are no part of it.
    reopened: set[str] = field(default_factory=set)  # Once a run is enough: a task may block on the same thing again.

    def __post_init__(self) -> None:
        self.project = self.parts[0].project
        self._parts = {str(part.project.root): part for part in self.parts}
        begun = {t.item.id: t for part in self.parts if part.journal.state.run for t in part.journal.state.run.tasks}
        tasks = {task.item.id: task for task in self.project.all_tasks} | begun
        journals = {repo: part.journal for repo, part in self._parts.items()}
        self.journals = Journals(journals, list(tasks.values()), self._wants)
        self._watch = BranchWatch(self.project, self._parts, self.journals)

    @property
    def selected(self) -> list[Progress]:
        """With those that it has postponed."""
        state = self.journals.state
        return [state.tasks[key] for key in (*state.run.selected, *state.postponed)] if state.run else []

    @property
    def _follows(self) -> bool:
        return self.journals.state.run is not None and self.journals.state.run.follows

    def work(self, executor: Executor | None = None) -> e.Stop | None:
        executor = executor or LocalExecutor({repo: part.context for repo, part in self._parts.items()})
        try:
            self._write_up(self.journals.state)  # The last run may have been cut off before it could.
            with self.display, awake():
                stop = coordinate(self.journals, executor, self.display, self._observe, self._postpone, self._amend)
                while stop is None and self._take_up_more():
                    stop = coordinate(self.journals, executor, self.display, self._observe, self._postpone, self._amend)
        except UserError as error:
            with contextlib.suppress(UserError):  # The error may be a full disk.
                self._end(e.Stop("error", str(error)))
            raise
        if stop is None and self.left_out:
            stop = e.Stop("error", "\n".join(self.left_out))
        self._end(stop)
        return stop

    def recheck_blocked(self, *, quietly: bool = False) -> bool:
        """Test each blocked line again, and take up those that nothing blocks any more. Whether there are such."""
        if not any(p.task.item.state == "blocked" or p.state == "blocked" for p in self.journals.state.tasks.values()):
            return False
        if has_to_wait(self.project.queue):
            return False
        now = self.project.reread()
        cleared, waiting = {}, []
        for task in filter(self._may_have_cleared, now.all_tasks):
            item, context = task.item, self._parts.get(task.repo, self.parts[0]).context
            found = recheck(now.queue, item, context.root, context.config)
            if found.cleared and task.repo in self._parts:
                now.queue.tick(item, "open")
                now.queue.set_clause(item, found.clause(date.today()))
                cleared[item.line] = found.cleared
            else:
                waiting.append(f"{item.id} (waits for {found.waits_for})")
        ids = self._take_up(cleared) if cleared else []
        if ids or (waiting and not quietly):
            told = [f"No longer blocked: {', '.join(ids)}."] if ids else []
            told += [f"Still blocked: {', '.join(waiting)}."] if waiting else []
            self.display.say(" ".join(told))
        return bool(ids)

    def _take_up_more(self) -> bool:
        return self._take_up_changed() or self._take_up_waiting() or self.recheck_blocked(quietly=True)

    def _take_up_waiting(self) -> bool:
        """Join each task that had to wait for work which is on the branch again. Whether there are such."""
        state = self.journals.state
        left = [state.tasks[key] for key, event in state.postponed.items() if event.why in WATCHED]
        ready = [progress.task for progress in left if self._watch.postponement(progress) is None]
        for task in ready:
            self.journals.record(e.Joined(task.key, task, works=True))
        return bool(ready)

    def _take_up_changed(self) -> bool:
        """Join the new text of each task that changed before its turn. Whether there are such."""
        state = self.journals.state
        changed = (state.tasks[key] for key, event in state.postponed.items() if event.why == "changed")
        ids = {p.task.item.id for p in changed if not p.outcome} - self.reopened
        if not ids:
            return False
        now = (task for task in self.project.reread().all_tasks if task.item.id in ids and task.repo in self._parts)
        # A unit's steps are ticked by the version of the file that the run began with.
        tasks = [task for task in now if task.item.state == "open" and not task.item.members]
        tasks = [task for task in tasks if not (task.key in state.tasks and state.tasks[task.key].outcome)]
        for task in tasks:
            self.journals.record(e.Joined(task.key, task, works=True))
        self.reopened |= ids
        return bool(tasks)

    def _may_have_cleared(self, task: e.Task) -> bool:
        item, progress = task.item, self.journals.state.tasks.get(task.key)
        if item.id not in self.wanted or item.id in self.reopened:
            return False
        return may_have_cleared(item, progress) and not self._watch.waits(task)

    def _take_up(self, cleared: Mapping[int, str]) -> list[str]:
        """`cleared` says by line what no longer blocks it. A task may get another id and key with its new clause."""
        tasks = [task for task in self.project.reread().all_tasks if task.item.line in cleared]
        for task in tasks:
            self.journals.record(e.Joined(task.key, task, works=True))
            if self.journals.state.tasks[task.key].outcome:
                self.journals.record(e.Reopened(task.key, f"It no longer has to wait: {cleared[task.item.line]}."))
        self.reopened.update(task.item.id for task in tasks)
        return [task.item.id for task in tasks]

    def ending(self) -> Ending:
        """Report on the file's tasks as they are now. For those that this run saw to the end, the journal speaks."""
        now = self.project.reread()
        listed = {task.item.id: task for task in now.all_tasks}
        for p in (p for p in self.selected if p.task.key not in self.journals.state.postponed):
            box = _box_of(p, listed.get(p.task.item.id))
            listed[p.task.item.id] = replace(p.task, item=replace(p.task.item, state=box))
        return ending_of(now.results(list(listed.values())), now.queue.items)

    def _postpone(self, step: Step) -> e.Event | None:
        """No task is begun from a text that the user has since changed or taken out, or without what it needs."""
        if step.name in e.PULL_STEPS or step.progress.task.follow_up:
            return None  # Neither the file nor the user's branch has a say in a pull request.
        for progress in step.members if step.members and step.name != "find-base" else (step.progress,):
            if instead := self._watch.instead_of(replace(step, progress=progress)):
                if isinstance(instead, e.Reopened):
                    self.display.say(f"{progress.task.item.id} starts afresh: git has pruned the base of its work.")
                return instead
        context = self._parts[step.progress.task.repo].context
        # On another branch, or half-way through a rebase, the file may merely be an older one.
        if step.name != "prepare" or not context.target.is_checked_out or context.target.busy_with:
            return None
        with contextlib.suppress(UserError):  # A tracker that does not answer is asked again before the tick.
            standing = context.queue.standing(step.progress.task.item)
            if standing == "changed" or standing == "gone":
                return e.Postponed(step.key, standing)
        return None

    def _wants(self, decision: UserDecision) -> bool:
        if decision.task.file != self._parts[decision.task.repo].project.file:
            return False
        if isinstance(decision.event, e.Pursued):
            return False
        return decision.task.item.id in self.wanted or not isinstance(decision.event, e.Reopened | e.Acknowledged)

    def _amend(self, event: e.Event) -> e.Event:
        """Get the user's word on tests that fail, and say of a fault which repository it is about."""
        if not isinstance(event, e.Surveyed | e.Faulted):
            return event
        repo = self.journals.state.tasks[event.key].task.repo
        place = f"In {self._parts[repo].project.root.name}: " if len(self.parts) > 1 else ""
        if isinstance(event, e.Surveyed):
            event = seek_word(event, place, self.display)
        if isinstance(event, e.Faulted) and event.kind != "bug":
            return replace(event, message=place + event.message)
        return event

    def _observe(self, event: e.Event, state: State) -> None:
        self._watch.observe(event, state)
        self._write_up(state)
        if isinstance(event, e.Faulted):
            self._say_fault(state.faults[event.key], state)
        if isinstance(event, e.Triaged):
            self._tell_of_questions(event, state.tasks[event.key])
        if isinstance(event, e.Parked) and (self.wanted or state.tasks[event.key].task.follow_up):
            task = state.tasks[event.key].task.item.id
            row = {"id": task, "state": event.state, "reason": event.reason}
            self.tell(
                "needs-you", f"{self.project.root.name}: {task} is {event.state}: {event.reason}", {"tasks": [row]}
            )

    def _tell_of_questions(self, event: e.Triaged, progress: Progress) -> None:
        for remark in progress.pull.questions if progress.pull else ():
            if remark.id in event.kinds:
                asked = f"{remark.author} asks of {progress.task.item.id}: {one_line(remark.text, 300)} {remark.url}"
                self.tell("needs-you", f"{self.project.root.name}: {asked}", {"you_next": [asked]})

    def _write_up(self, state: State) -> None:
        if deep_plan := self.parts[0].context.deep_plan:
            deep_plan.write_up(state)

    def _say_fault(self, fault: Fault, state: State) -> None:
        """At once where the run goes on. Where it ends with this, its last words say it."""
        task = state.tasks[fault.event.key].task
        others = (state.tasks[key] for key in (state.run.selected if state.run else ()))
        goes_on = any(p.running or (p.task.repo != task.repo and not p.outcome) for p in others)
        if fault.parks_task and not state.tasks[task.key].outcome:
            return  # Its parking says it.
        if fault.wants_retry or not fault.stops_repository:
            self.display.say(f"{task.item.id}    {one_line(fault.event.message, 240)}")
        elif goes_on:
            self.display.say(fault.event.message)
            self.tell("needs-you", fault.event.message, {"error": fault.event.message})

    def tell(self, event: Literal["ended", "needs-you"], text: str, report: object) -> None:
        for warning in notify(self.project.run_config, event, text, report):
            self.display.say(f"warning: {warning}")

    def _end(self, stop: e.Stop | None) -> None:
        self._watch.take_back_ticks()
        for part in self.parts:
            if (
                part.context.pull_target
            ):  # The ticks stay uncommitted, so that the user's branch can follow the remote's.
                publish_waiting(part, "ask")
            elif part.project.in_repository:
                earlier = {key: p for key, p in part.journal.state.tasks.items() if p.task.file == part.project.file}
                known = {**earlier, **self.journals.state.tasks}.values()
                # What is written of work that has left the branch stays uncommitted.
                commit_bookkeeping(part.context, (progress for progress in known if not self._watch.is_lost(progress)))
                if (
                    done := wrap_up(part.context, part.journal.state)
                ) != WrapUp() or part.journal.state.awaiting_wrap_up:
                    part.journal.record(e.WrappedUp(done))
            part.journal.record(e.RunEnded(stop, settles=stop is None and (bool(self.wanted) or self._follows)))
            prune(part.project.state_folder, part.journal.state, part.context.store)


def _box_of(progress: Progress, in_file: e.Task | None) -> Box:
    match progress.outcome:
        case None:
            return "open"
        case e.DoneByHand():
            return "done"
        case e.Landed():  # Its box decides only if the branch no longer shows it.
            return in_file.item.state if in_file else "open"
    return "blocked"
