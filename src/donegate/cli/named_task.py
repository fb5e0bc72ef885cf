"""What `answer`, `retry`, `accept` and `drop` share: whether the task allows that decision, and what to say of it."""

import os
import re
import shlex
import sys
from dataclasses import dataclass

import click
from msgspec.structs import replace

from donegate.cli.output import print_json, print_text, say
from donegate.core import events as e
from donegate.core.follow import has_given_up
from donegate.core.pulls import Pull
from donegate.core.schedule import record_of
from donegate.core.state import Progress
from donegate.errors import UserError
from donegate.gate.receipts import what_fails
from donegate.git.gitdir import Checkout
from donegate.git.store import Store
from donegate.journal.accepted_needs import keep_needs, with_accepted_needs
from donegate.journal.database import read_state
from donegate.journal.inbox import DecisionEvent, UserDecision
from donegate.plans.answers import is_yes
from donegate.reports.actions import run_command
from donegate.reports.result import Result
from donegate.reports.results import Results
from donegate.run.decisions import carry_out
from donegate.run.locked_project import require_landable
from donegate.run.project import Project
from donegate.taskfiles.changes import words_of

file_option = click.option("--file", metavar="FILE", help="The task file. Default: that of the last run.")


def one_task(project: Project, task_id: str) -> e.Task:
    tasks = project.selected([task_id])
    if len(tasks) != 1:
        raise UserError(f"{task_id} is a group. Name one of its tasks: {', '.join(task.item.id for task in tasks)}.")
    return tasks[0]


def result_of(project: Project, task: e.Task) -> Result:
    results = [
        result
        for result in project.results().by_item(project.queue.items)
        if (result.unit or result.id) == task.item.id
    ]
    return next((result for result in results if result.state != "done"), results[-1])


@dataclass
class NamedTask:
    project: Project
    task: e.Task
    progress: Progress | None
    is_handed_over: bool = False

    @classmethod
    def find(cls, task_id: str, file: str | None) -> "NamedTask":
        return cls.of(Project.latest(file, [task_id]), task_id)

    @classmethod
    def of(cls, project: Project, task_id: str) -> "NamedTask":
        task = one_task(project, task_id)
        own = next(other for other in project.family if str(other.root) == task.repo)
        state = own.state()
        require_landable(own, state)
        return cls(own, task, record_of(state, task))

    @property
    def result(self) -> Result:
        return result_of(self.project.reread(), self.task)

    def reopen(self, answer: str = "", *, is_run_next: bool = False) -> str:
        progress = self.progress
        if answer and progress and progress.urgent:
            return self.accept()
        if progress and progress.pull and progress.pull.state == "open":
            return self._pursue(progress, progress.pull, answer)
        states = ["held", "blocked", "dropped"]
        if answer and progress and (progress.attempt.base or progress.running):
            states.append("open")
        self._require(*states)
        base, work = self._users_work()
        if not work and progress and progress.task.key != self.task.key:  # The line was reworded since.
            base, work = progress.attempt.base or None, progress.attempt.work
        on_needs = self._settle_offered_needs(answer)
        self._carry_out(self.task, e.Reopened(self.task.key, answer, base, work))
        news = f"{self.task.item.id} is open again"
        if answer:
            news += ", with your answer"
        if is_run_next:
            return f"{news}.{on_needs}"
        return f"{news}.{on_needs} {self._taker()} takes it up."

    def _settle_offered_needs(self, answer: str) -> str:
        """Keep them if the answer starts with a yes, and say which way it went."""
        parked = self.progress.outcome if self.progress else None
        if not isinstance(parked, e.Parked) or not parked.offered_needs:
            return ""
        ids = ", ".join(parked.offered_needs)
        if not (is_yes(answer) or re.match(r"(?i)\W*yes\b", answer)):
            return f" It does not wait for {ids}."
        folder = self.project.state_folder
        keep_needs(folder, self.task.key, parked.offered_needs)
        (self.task,) = with_accepted_needs(folder, [self.task], self.project.queue.runnable)
        return f" It waits for {ids}."

    def _pursue(self, progress: Progress, pull: Pull, answer: str) -> str:
        name = self.task.item.id
        if not has_given_up(pull):
            raise UserError(
                f"{name} is done, and nothing is given up on its pull request. To have it changed, or to answer a "
                f"reviewer, comment there, then: donegate follow\n{pull.url}".strip()
            )
        self._carry_out(progress.task, e.Pursued(progress.task.key, answer))
        return f"`donegate follow` tries again what it gave up on the pull request of {name}."

    def _taker(self) -> str:
        if self.is_handed_over:
            current = read_state(self.project.state_folder).run
            if current and self.task.key in current.selected:
                return "The run in progress"
        return f"`{run_command(self.project.queue.name, self.project.format)}`"

    def accept(self, *, anyway: bool = False) -> str:
        progress, name = self.progress, self.task.item.id
        if os.environ.get("DONEGATE_ROLE"):
            raise UserError("`accept` is the user's word, and this is one of donegate's agents (DONEGATE_ROLE is set).")
        if progress and progress.urgent:
            self._carry_out(progress.task, e.Acknowledged(progress.task.key))
            return f"The urgent step of {name} is acknowledged."
        results = self.project.results()
        if closed := self._close_landed(results):
            return closed
        self._require("held", "blocked", "dropped", "open")
        is_manual = "manual" in self.task.item.tags or bool(progress and progress.unfit)
        if is_manual and not (progress and progress.attempt.work):
            self._carry_out(self.task, e.DoneByHand(self.task.key))
            return f"{name} is done, on your word."
        if progress is None or not progress.attempt.work or not (progress.outcome or progress.attempt.accepted):
            raise UserError(f"{name} has no parked work to accept. `donegate retry {name}` reopens a parked task.")
        if lost := ", ".join(results.resting_on_lost.get(name, ())):
            raise UserError(
                f"{name} cannot land, since the work of {lost} is not on the branch. `donegate report` says what to do."
            )
        acceptance = replace(self._acceptance(progress), anyway=anyway)
        if progress.attempt.red_gate:
            self._confirm_red(progress, is_edited=bool(acceptance.work), anyway=anyway)
            acceptance = replace(acceptance, anyway=True)
        self._carry_out(progress.task, acceptance)
        if self.is_handed_over:
            return f"{name} is accepted. The run in progress lands it.{self._caveats(progress)}"
        return self._news_of_accepted(progress)

    def _news_of_accepted(self, progress: Progress) -> str:
        name, result = self.task.item.id, self.result
        if result.state != "done":
            news = f"{name} is still {result.detail}"
        elif result.commit:
            news = f"{name} landed as {result.commit[:7]}, {result.detail}{self._caveats(progress)}"
        else:
            news = f"{name} landed, {result.detail}{self._caveats(progress)}"
        return news + "".join(f"\nUrgent: {step}" for step in result.urgent_steps)

    def _close_landed(self, results: Results) -> str | None:
        """Take the user's word for what is left of a task that has landed, if anything is."""
        name, progress = self.task.item.id, self.progress
        result = next(result for _, _, result in results.units if result.id == name)
        has_work = progress is not None and progress.attempt.work and progress.state in ("held", "blocked", "open")
        if name in results.lost and (result.state == "done" or not has_work):
            record = progress.task if progress else self.task
            self._carry_out(record, e.DoneByHand(record.key))
            return f"{name} is done, on your word that its work is on the branch."
        if result.state not in ("done", "open"):
            return None
        points = [(view, [point.text for point in listed]) for view, listed in results.open_points if view.landed]
        lines, own = [], None
        for noun, pending in (("manual steps", results.manual_steps), ("concerns and findings", points)):
            for landed, entries in pending:
                if landed.task.item.id == name or landed == results.changed.get(name):
                    own = landed.task
                    lines += [f"These {noun} of {name} are closed:", *(f"- {entry}" for entry in entries)]
        if own is None:
            return None
        self._carry_out(own, e.Acknowledged(own.key, all_steps=True))
        return "\n".join(lines)

    def drop(self) -> str:
        self._require("held", "blocked", "dropped", "open")
        record = self.progress.task if self.progress else self.task
        self._carry_out(record, e.Dropped(record.key))
        if self.is_handed_over and self.result.state != "dropped":
            return f"The run in progress drops {record.item.id} once its present step has ended, and keeps its work."
        branch = self.result.branch
        return f"{record.item.id} is dropped." + (f" Its work stays on {branch}." if branch else "")

    def show(self, message: str, as_json: bool) -> None:
        if as_json:
            say(message)
            print_json(self.result)
        else:
            print_text(message)

    def _require(self, *states: str) -> None:
        result, name = self.result, self.task.item.id
        if result.state in states:
            return
        if result.state != "done":
            raise UserError(
                f"{name} is {result.state}, not parked. `donegate report` shows the tasks that wait for you."
            )
        run = f"then: {run_command(self.project.queue.name, self.project.format)}"
        if result.reason:
            raise UserError(f"{name} is {result.detail}, {run}")
        if self.project.queue.is_plan:
            raise UserError(f"{name} is done, not parked.")
        steps = "open its box"
        if result.commit:
            steps = f"revert {result.commit[:7]} and {steps}"
        raise UserError(f"{name} is done, not parked. To have it done again, {steps}, {run}")

    def _users_work(self) -> tuple[str, str] | tuple[None, None]:
        """The base and the tip of the task's branch, if the user has changed it or it is all that is left."""
        left = self.progress.parked if self.progress else None
        if left is None:
            return None, None
        target = self.project.target
        tip = target.git.commit_id(f"refs/heads/{left.branch}")
        if tip is None or (tip == left.commit and self._is_whole()):
            return None, None
        footing = self.progress.attempt.footing if self.progress else None
        base = target.git.maybe("merge-base", tip, footing.commit if footing else target.tip)
        return (base, tip) if base else (None, None)

    def _is_whole(self) -> bool:
        """Whether git still has the attempt, and the commits that it stands on."""
        if self.progress is None or not self.progress.attempt.base:
            return True
        attempt, parked = self.progress.attempt, self.progress.parked
        if parked and parked.is_found and attempt.work == parked.commit:
            return self.project.target.git.commit_id(f"{parked.commit}^") is not None
        store = Store(Checkout.at(self.project.root), self.project.state_folder / "store.git")
        return store.has_history(attempt.base, attempt.work)

    def _acceptance(self, progress: Progress) -> e.Accepted:
        base, work = self._users_work()
        branch, target = progress.parked and progress.parked.branch, self.project.target.name
        if work and base == work:
            raise UserError(f"{branch} has nothing to land on {target}. If you merged it, tick its box.")
        if not work and not self._is_whole():
            name = self.task.item.id
            raise UserError(
                f"The work of {name} is gone: git has pruned the commits that it stood on. "
                f"To have it built afresh: donegate retry {shlex.quote(name)}"
            )
        if progress.attempt.conflicts and not work:
            raise UserError(f"{branch} conflicts with {target}. Rebase it, then accept it again.")
        return e.Accepted(progress.task.key, base, work)

    def _confirm_red(self, progress: Progress, *, is_edited: bool, anyway: bool) -> None:
        """Show what fails, and return only on the user's word."""
        name = self.task.item.id
        when = ", before your commits" if is_edited else ""
        faults = "".join(f"\n  {fault}" for fault in what_fails(progress.attempt))
        shown = f"The last gate of {name} was red{when}:{faults}"
        refusal = f"Nothing has landed. To land it as it is: {self._accept_anyway()}"
        if not anyway and not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
            raise UserError(f"{shown}\n{refusal}")
        say(shown)
        if not anyway and not click.confirm("Land it anyway?", err=True):
            raise UserError(refusal)

    def _accept_anyway(self) -> str:
        command = f"donegate accept {shlex.quote(self.task.item.id)} --anyway"
        run = read_state(self.project.state_folder).run
        if run and run.file == self.task.file:
            return command
        return f"{command} --file {shlex.quote(self.project.queue.name)}"

    def _caveats(self, progress: Progress) -> str:
        """What the user may not have known of the work that they accept."""
        # A key also changes when the task file moves.
        if progress.task.key == self.task.key or words_of(progress.task.item) == words_of(self.task.item):
            return ""
        return "\nIt was built from the task's earlier text."

    def _carry_out(self, task: e.Task, event: DecisionEvent) -> None:
        # The line may have been reworded since the task was parked, and has to be found as it is now.
        decision = UserDecision(e.Task(task.key, task.file, self.task.item, self.task.repo), event)
        self.is_handed_over = not carry_out(self.project, decision)
