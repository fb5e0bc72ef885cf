"""`You next`: what the user has to do about a queue, for the end report and the board."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from donegate.core.closure import closure
from donegate.reports import delivery
from donegate.reports.result import Result
from donegate.reports.results import Results, TaskResult
from donegate.reports.task_view import TaskView
from donegate.reports.wording import some_of
from donegate.system.text import counted, one_line
from donegate.taskfiles.discovery import DEFAULT_FILE
from donegate.taskfiles.queue import is_tracker
from donegate.taskfiles.sources import DEEP_PLAN, PLAN

_PLAN_FLAGS: dict[str | None, str] = {PLAN: "--plan ", DEEP_PLAN: "--deep-plan "}


class Action(NamedTuple):
    """`urgent` holds up the queue; `question` and `decision` one task. `run` only starts the queue again."""

    kind: Literal["urgent", "question", "decision", "run", "later"]
    text: str
    task: str = ""  # The id of the one task that it is about.
    command: str = ""  # The likeliest of those in the text, as it can be typed.
    question: str = ""  # What the user is to answer.

    @property
    def beside_its_task(self) -> str:
        """The text for a place that shows the task's branch and its failure anyway."""
        if self.kind == "question":
            return f"Answer it (or retry, or drop): {self.command}"
        return self.text


def run_command(file: str, format: str | None) -> str:
    if file == DEFAULT_FILE:
        return "donegate run"
    return f"donegate run {_PLAN_FLAGS.get(format, '')}{shlex.quote(file)}"


def actions_for(results: Results, *, is_latest: bool = True) -> list[Action]:
    """Return what holds work up first, and what is only to be read last.

    Without `is_latest`, another queue has run since, in a repository that is not one of this one's.
    """
    advice = _Advice(results, is_latest)
    actions = [*advice.urgent(), *advice.on_parked_tasks(), *advice.lost_work(), *advice.dead_ends()]
    actions += advice.on_pull_requests()
    if not results.is_running:
        actions += advice.next_run()
        actions += advice.next_look()
    actions += advice.manual_steps()
    later = list(_after_landing(results))
    for state in results.states:
        later += delivery.you_next(state)
    later += advice.open_points()
    return actions + [Action("later", text) for text in later]


def ways_to_reopen(results: Results, *, is_latest: bool) -> dict[str, str]:
    """By id, the command for each dropped task. Nothing asks for it, so it is no action."""
    advice = _Advice(results, is_latest)
    return {
        result.id: advice.command("retry", result.id) for _, _, result in results.units if result.state == "dropped"
    }


class _Advice:
    def __init__(self, results: Results, is_latest: bool) -> None:
        self._results = results
        self._run = run_command(results.file, _format_of(results))
        self._has_several_repos = len({task.repo for task in results.tasks}) > 1
        # A decision takes the file of the last run, and another file may have a task of the same id.
        files = {task.file for task in results.tasks}
        ran_last = is_latest and all(state.run.file in files for state in results.states if state.run)
        self._file_option = "" if ran_last else f" --file {shlex.quote(results.file)}"
        self._file_argument = "" if ran_last else f" {shlex.quote(results.file)}"

    def urgent(self) -> Iterator[Action]:
        for _, _, result in self._results.units:
            if result.urgent_steps:
                accept = self.command("accept", result.id)
                yield Action(
                    "urgent", f"Do the urgent step of {result.id}, marked [!], then: {accept}", result.id, accept
                )
        stop = self._results.stop
        if stop and stop.kind != "urgent" and self._results.ready:
            width = 4000 if stop.kind == "tests" else 400  # That one names tests, and ends with what to do.
            yield Action("urgent", f"The run stopped. {one_line(stop.message, width)} Then: {self._run}")

    def on_parked_tasks(self) -> Iterator[Action]:
        """Those that the most tasks wait for come first. Then those that need only a word, before those that fail."""
        needed_by: dict[str, list[str]] = {}
        for task, _, result in self._results.units:
            if result.state == "open":
                for need in task.item.needs:
                    needed_by.setdefault(need, []).append(result.id)
        parked = [unit for unit in self._results.units if unit.result.state in ("held", "blocked")]
        held_up = {result.id: closure(needed_by.get(result.id, ()), needed_by) for _, _, result in parked}
        for unit in sorted(parked, key=lambda unit: (-len(held_up[unit.result.id]), unit.view.is_red)):
            action = self._decision(unit) or self._question(unit)
            sentences = [action.text]
            if waiting := held_up[unit.result.id]:
                sentences.append(f"It holds up {counted(len(waiting), 'task')}")
            # What another role was denied may quote a hidden check, and agents read the board.
            if denied := [denial.text for denial in unit.view.denials if denial.role == "builder"]:
                sentences.append(f"The cause may be a call that the builder was denied: {one_line(denied[-1])}")
            yield action._replace(text=". ".join(sentences))

    def next_run(self) -> Iterator[Action]:
        results = self._results
        has_said_to_run = results.stop is not None and results.stop.kind != "urgent"
        if unmarked := results.postponed("busy"):
            yield Action("run", f"Finish or abort your rebase, merge or the like, then: {self._run_to_mark(unmarked)}")
        elif unmarked := results.postponed("switched"):
            branch = next(filter(None, map(results.elsewhere, unmarked)), None)
            switch = f"git switch {shlex.quote(branch)}, then: " if branch else ""
            yield Action("run", switch + self._run_to_mark(unmarked))
        elif results.ready and not has_said_to_run:
            yield Action("run", self._run)

    def on_pull_requests(self) -> Iterator[Action]:
        to_review = []
        for task_id, pull in self._results.pull_requests:
            yield from (Action("decision", need, task_id) for need in pull.needs)
            if pull.state == "waiting for review" and not (pull.needs or pull.is_due):
                to_review.append(pull.number or 0)
        if to_review:
            names = [f"#{number}" for number in sorted(to_review)]  # So none comes before the one it is stacked on.
            yield Action("later", f"Review and merge {some_of(names)}, then: {self._follow}")

    def next_look(self) -> Iterator[Action]:
        if any(pull.is_due for _, pull in self._results.pull_requests):
            yield Action("run", f"{self._follow} (it sees the pull requests through)", command=self._follow)

    @property
    def _follow(self) -> str:
        return f"donegate follow {shlex.quote(self._results.file)}" if self._file_option else "donegate follow"

    def lost_work(self) -> Iterator[Action]:
        """Yield advice on work that has left the branch, and that no run will do again by itself."""
        results = self._results
        unfinished = [result.id for _, _, result in results.units if result.state not in ("done", "dropped")]
        for unit in results.units:
            task_id = unit.result.id
            if task_id not in results.lost or unit.result.state not in ("done", "dropped"):
                continue
            waiting = [other for other in unfinished if task_id in results.resting_on_lost.get(other, ())]
            if waiting:
                fault = f"{one_line(', '.join(waiting), 200)} cannot go on, since the work of {task_id}"
                otherwise = "If it is there in another form"
            elif unit.result.is_lost:
                fault = f"{task_id} is ticked, but its work"
                otherwise = "If it is there in another form, or no longer wanted"
            else:
                continue
            accept = self.command("accept", task_id)
            text = f"{fault} is not on the branch. {self._ways_back(unit)}. {otherwise}: {accept}"
            yield Action("decision", text, task_id)

    def dead_ends(self) -> Iterator[Action]:
        """Yield advice on open tasks that wait for one that no run will take up."""
        closed = {}  # By id: why no run takes it up, and how to change that.
        waiting: dict[str, list[str]] = {}  # By id: the open tasks that need it.
        for task, _, result in self._results.units:
            if result.state == "dropped":
                closed[result.id] = f"dropped: {self.command('retry', result.id)}, tick it"
            elif result.state == "open" and task.item.state == "other":
                closed[result.id] = "not open: mark it as open, tick it"
                if is_tracker(task.file):
                    closed[result.id] = "not in the queue: give it the label, close it"
            elif result.state == "open":
                for need in task.item.needs:
                    waiting.setdefault(need, []).append(result.id)
        for need, advice in closed.items():
            if need in waiting:
                ids = ", ".join(waiting[need])
                text = f"{ids} cannot start, since {need} is {advice}, or take it out of the needs."
                yield Action("decision", text, need)

    def manual_steps(self) -> Iterator[Action]:
        for view, steps in self._results.manual_steps:
            noun = "step" if len(steps) == 1 else "steps"
            listed, accept = one_line("; ".join(steps), 300), self.command("accept", view.id)
            yield Action("later", f"Do the manual {noun} of {view.id} ({listed}), then: {accept}", view.id)

    def open_points(self) -> Iterator[str]:
        """Yield one action for them all, since thirty tasks may have a hundred."""
        raised = self._results.open_points
        if not raised:
            return
        count = sum(len(points) for _, points in raised)
        what = "1 concern or finding" if count == 1 else f"{count} concerns and findings"
        ids = [view.id for view, _ in raised]
        where = self.command("show", ids[0])
        if len(ids) > 1:
            where = f"donegate report{self._file_argument} has them all"
        text = f"Read {what} of {some_of(ids)}: {where}"
        if landed := [(view, points) for view, points in raised if view.landed]:
            view, points = landed[0]
            add = f"donegate tasks{self._file_argument} --add {shlex.quote(points[0].label)}"
            text += f". To make a task of one: {add}. To close those of a task: {self.command('accept', view.id)}"
        yield text

    def _decision(self, unit: TaskResult) -> Action | None:
        """Return what to do about a parked task, unless it waits for an answer."""
        _, view, result = unit
        parked = view.parked
        accept, retry, drop = (self.command(word, result.id) for word in ("accept", "retry", "drop"))

        def advice(text: str, command: str) -> Action:
            return Action("decision", text, result.id, command)

        if view.is_held_by_git:
            return advice(self._on_refusal_by_git(unit), self._run)
        if parked and parked.by_bug:
            return advice(f"Report the bug that stopped {result.id}. {retry} goes on from there (or drop)", retry)
        if parked and parked.by_budget:
            others = "accept, or drop" if result.branch else "drop"
            return advice(f"{retry}, to go on with more budget (or {others})", retry)
        if result.state == "held" and not view.needs_answer:
            return advice(f"{self._show(result)}, then: {accept} (or retry, or drop)", accept)
        if result.branch:
            return None
        if parked and parked.unfit == "no-task":
            return advice(f"If {result.id} is no task: {drop}. To have it built: {retry}", drop)
        if parked and parked.unfit:
            return advice(f"Do {result.id} yourself, then: {accept}. To have it built: {retry}", accept)
        if "manual" in view.task.item.tags and view.task.item.reason:
            held_back = f"Only its wording holds it back; to have it built: {retry}"
            return advice(f"Do {result.id} yourself, then: {accept}. {held_back}", accept)
        if "manual" in view.task.item.tags:
            return advice(f"Do {result.id} yourself, then: {accept}", accept)
        if parked and parked.cause:
            return advice(f"Mend what stopped {result.id}, then: {retry} (or answer, or drop)", retry)
        return None

    def _on_refusal_by_git(self, unit: TaskResult) -> str:
        task_id = unit.result.id
        if unit.view.task.key != unit.task.key:
            return f"{self._run}, to build {task_id} from its new text (or accept, to land the earlier one's work)"
        if unit.task.repo in self._results.git_folders:
            # In a plain folder the next run records the user's edits, and merges with them.
            return f"{self._run}, to merge {task_id} with your edits"
        return f"Clear what is in the way of {task_id}, then: {self._run}"

    def _question(self, unit: TaskResult) -> Action:
        _, view, result = unit
        answer = self.command("answer", result.id, ' "…"')
        text = f"{answer} (or retry, or drop)"
        if result.branch and result.repository in self._results.git_folders:
            text += f"; its work: {self._show(result)}"
        elif result.branch:
            text += f"; its work is on {result.branch}"
        if view.is_red:
            text += f"; what fails: {self.command('show', result.id)}"
        return Action("question", text, result.id, answer, question=result.reason or "")

    def _ways_back(self, unit: TaskResult) -> str:
        results, result = self._results, unit.result
        commit = results.lost[result.id]
        again = f"Open the box of {result.id} to have it done again"
        if branch := results.elsewhere(unit.view):
            return f"{again}, or merge {branch}"
        if unit.task.repo in results.git_folders or commit in results.pruned:
            return again
        return f"{again}, or {self._git(result)} cherry-pick {commit[:10]}"

    def _run_to_mark(self, views: Sequence[TaskView]) -> str:
        ids = one_line(", ".join(view.id for view in views), 80)
        return f"{self._run} (it marks {ids} in the task file)"

    def command(self, decision: str, task_id: str, text: str = "") -> str:
        return f"donegate {decision} {shlex.quote(task_id)}{text}{self._file_option}"

    def _show(self, result: Result) -> str:
        if result.branch is None:
            return self.command("show", result.id)
        if git_folder := self._results.git_folders.get(result.repository):
            return f"git --git-dir {shlex.quote(str(git_folder))} show {result.branch}"
        return f"{self._git(result)} show {result.branch}"

    def _git(self, result: Result) -> str:
        if self._has_several_repos:
            return f"git -C {shlex.quote(result.repository)}"
        return "git"


def _format_of(results: Results) -> str | None:
    """Return the format in which the last run read the queue's file."""
    if not results.tasks:
        return None
    format, _ = results.states[0].readings.get(results.tasks[0].file, (None, ""))
    return format


def _after_landing(results: Results) -> Iterator[str]:
    landed = [view for _, view, result in results.units if result.state == "done" and not results.is_earlier(view)]
    manifests = dict.fromkeys(path for view in landed if not view.pull for path in view.changed_manifests)
    if manifests:
        yield f"Install the dependencies again in your checkout: {', '.join(manifests)} changed."
    missing_tools = [finding for view in landed for finding in view.findings if finding.kind == "tool-missing"]
    yield from dict.fromkeys(f"{finding.issue} {finding.remediation}" for finding in missing_tools)
    for view in landed:
        locations = {finding.kind: finding.location for finding in view.findings}
        if "regression" in locations:
            yield f"Update {locations['regression'] or 'the tests'}: {view.id} outdates it, and it fails now."
        if "lint-failed" in locations:
            yield f"Fix a lint error in the checks of {view.id}, at {locations['lint-failed']}."
