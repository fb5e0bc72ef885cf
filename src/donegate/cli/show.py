"""`donegate show`: one task's evidence."""

from pathlib import Path

import click
import msgspec

from donegate.cli.output import json_option, print_json, print_text
from donegate.cli.parked import file_option, one_task, row_of
from donegate.core.schedule import record_of
from donegate.errors import UserError
from donegate.journal.database import read_state
from donegate.judging.receipts import NOTES, read_receipt, receipt_of
from donegate.project import Project
from donegate.repo.git import Git
from donegate.reporting.evidence import evidence_text
from donegate.reporting.places import log_folder
from donegate.reporting.run_log import builder_facts


@click.command("show")
@click.argument("task_id", metavar="ID")
@file_option
@json_option
def command(task_id: str, file: str | None, as_json: bool) -> int:
    """Show a task's receipt: its intents, each check before and after, the findings, the agents and the cost."""
    try:
        project = Project.find(file or Project.last_file(), [task_id])
    except UserError:
        if _show_from_history(task_id, as_json):
            return 0
        raise
    task, state = one_task(project, task_id), read_state(project.state_folder)
    row = row_of(project, task)
    progress = record_of(state, task)
    progress = progress if progress and progress.results else None
    receipt = read_receipt(project.target.git, row.commit) if row.commit else None
    if receipt is None and progress:
        receipt = receipt_of(progress, Git(project.state_folder / "store.git"))
    feedback = [gated.feedback for gated in progress.attempt.rounds] if progress else []
    logs = str(log_folder(project.state_folder, progress.task)) if progress else None
    if as_json:
        print_json({**msgspec.structs.asdict(row), "receipt": receipt, "feedback": feedback, "logs": logs})
        return 0
    heading = f"{row.id}  {row.title}\n{f'{row.commit[:7]}  ' if row.commit else ''}{row.detail}"
    heading += "".join(f"\n{line}" for line in (builder_facts(progress) if progress else ()))
    absent = f"\nIts receipt is not in this clone. Fetch it: git fetch origin {NOTES}:{NOTES}" if row.commit else ""
    print_text(
        heading + (evidence_text(receipt, feedback) if receipt else absent) + (f"\n\nLogs: {logs}" if logs else "")
    )
    return 0


def _show_from_history(task_id: str, as_json: bool) -> bool:
    """In another clone the task file may be absent, or long since rewritten."""
    git = Git(Path.cwd())
    listed = git.maybe("log", "--format=%H", "--fixed-strings", f"--grep=Donegate-Task: {task_id}", "HEAD", "--")
    for commit in (listed or "").split():
        if (receipt := read_receipt(git, commit)) and receipt.task == task_id:
            if as_json:
                print_json(
                    {"id": task_id, "state": "done", "proof": receipt.proof, "commit": commit, "receipt": receipt}
                )
            else:
                print_text(f"{task_id}  {receipt.title}\n{commit[:7]}  {receipt.proof}" + evidence_text(receipt, []))
            return True
    return False
