"""`donegate show`: one task's evidence."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
from msgspec import structs

from donegate.cli.named_task import file_option, one_task, result_of
from donegate.cli.output import json_option, print_json, print_text
from donegate.core.schedule import record_of
from donegate.errors import UserError
from donegate.gate.receipts import read_receipt
from donegate.git.command import Git
from donegate.reports.actions import actions_for
from donegate.reports.evidence import failing_checks, kept_work
from donegate.reports.log_paths import log_folder
from donegate.reports.pulls import course_of
from donegate.reports.result import Result, by_receipt
from donegate.reports.run_log import builder_facts
from donegate.reports.task_text import ShownTask, request_of
from donegate.reports.task_view import TaskView
from donegate.run.project import Project


@click.command("show")
@click.argument("task_id", metavar="ID")
@file_option
@json_option
def command(task_id: str, file: str | None, as_json: bool) -> int:
    """Show a task: its verdict, concerns and receipt. Of a parked task, also the failing checks and the diff."""
    try:
        project = Project.latest(file, [task_id])
    except UserError:
        if (shown := _from_history(task_id)) is None:
            raise
    else:
        shown = _from_queue(project, task_id)
    if as_json:
        print_json(_document(shown))
    else:
        print_text(shown.text())
    return 0


def _document(shown: ShownTask) -> dict[str, object]:
    return {
        **structs.asdict(shown.result),
        "receipt": shown.receipt,
        "feedback": shown.feedback,
        "logs": shown.logs,
        "failing_checks": shown.failing_checks,
        "diff": {file.path: file.lines for file in shown.diff},
    }


def _from_queue(project: Project, task_id: str) -> ShownTask:
    task = one_task(project, task_id)
    result, progress = result_of(project, task), record_of(project.state(), task)
    checkout, store = project.target.git, Git.bare(project.state_folder / "store.git")
    receipt = read_receipt(checkout, result.commit) if result.commit else None
    advice = [action.beside_its_task for action in actions_for(project.results()) if action.task == task.item.id]
    view = TaskView(progress) if progress else None
    shown = ShownTask(result, receipt, request_of(task.item, view.answers if view else ()), advice)
    if view is None or not view.finished_steps:
        return shown

    facts = [*builder_facts(view), *_follow_ups(project, view)]
    shown = replace(shown, points=view.open_points, feedback=view.feedback, facts=facts)
    if view.state != "done" and os.environ.get("DONEGATE_ROLE"):
        return replace(shown, receipt=None, is_withheld=True)
    receipt = receipt or view.receipt(store)
    return replace(
        shown,
        receipt=receipt,
        failing_checks=failing_checks(view, receipt, store),
        diff=kept_work(view, store, checkout),
        logs=str(log_folder(project.state_folder, view.task)),
    )


def _follow_ups(project: Project, view: TaskView) -> Iterator[str]:
    for each, words in course_of(view.pull) if view.pull else ():
        yield f"{words} ({log_folder(project.state_folder, structs.replace(view.task, key=each.key))})"


def _from_history(task_id: str) -> ShownTask | None:
    """In another clone the task file may be absent, or long since rewritten."""
    git = Git(Path.cwd())
    listed = git.maybe("log", "--format=%H", "--fixed-strings", f"--grep=Donegate-Task: {task_id}", "HEAD", "--")
    for commit in (listed or "").split():
        if (receipt := read_receipt(git, commit)) and receipt.task == task_id:
            result = Result(
                id=task_id,
                title=receipt.title,
                state="done",
                commit=commit,
                checks=len(receipt.checks),
                rounds=receipt.rounds,
                cost=receipt.cost,
                concerns=tuple(concern.text for concern in receipt.concerns),
            )
            return ShownTask(by_receipt(result, receipt.proof, receipt.failing), receipt)
    return None
