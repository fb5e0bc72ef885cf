"""The two ways to get a task done. Both start from the same repository, text, agent, sandbox and test command."""

import json
import re
import subprocess
import textwrap
import time
from pathlib import Path
from typing import Any

from benchmarks.live.corpus import Task
from benchmarks.live.project import TASK_FILE, Project, commit_on, fetch
from benchmarks.live.results import Result
from donegate.errors import UserError
from donegate.git.command import Git
from donegate.journal.database import read_state
from donegate.system import disk
from donegate.system.home import state_folder

SOLO = """\
You are a senior engineer, working unattended in the repository in your current folder. Do this task completely, to a
standard that the project's maintainers would merge as it is.

<task>
{task}
</task>

- Read the code around the change, and the repository's own instructions. Keep to its style, and add what it asks of a
  change, such as docs or a changelog entry.
- Mend a fault's cause, not only its example. Think of the edge cases, and of what your change could break.
- Add tests for your change. The whole suite must pass: `{test}`
- Read your diff before you finish, and take out scratch files and what the task does not need.
- Leave your changes in the working tree. They are committed for you.

Nobody can answer a question. If you could not do the task properly, say so: that is better than a false "done".
End your reply in this form, with a commit message in the style of `git log`:

STATUS: done | not done
COMMIT: the subject

The body of the message, if it needs one.
"""
_ENDING = re.compile(r".*^\W*STATUS:\W*(not done|done)\b[^\n|]*$(?:.*?^\W*COMMIT:\**(.*))?", re.S | re.M | re.I)


def alone(project: Project, task: Task, folder: Path) -> Result:
    """One call. It is done if the agent says so, and the suite passes as the agent left it."""
    git = project.start(folder, task.base)
    base, test = git("rev-parse", "HEAD"), str(project.config.verify.test)
    started = time.monotonic()
    with project.workspace(git, base) as workspace:
        prompt = SOLO.format(task=task.text.strip(), test=test)
        reply = project.ask(workspace, "solo", "builder", task.id, prompt, folder / "solo.log")
        files, _, _ = workspace.all_work()
        suite = workspace.run(test, timeout=project.config.run.check_timeout, log=folder / "suite.log")
    seconds = time.monotonic() - started

    says_done, message = read_ending(reply.text)
    fetch(git, Git(state_folder(git.path) / "store.git"), files)
    work = commit_on(git, base, f"{files}^{{tree}}", message)
    git("branch", "work", work)
    if reply.failure:
        detail = reply.failure.message
    elif not says_done:
        detail = "it does not say done"
    elif not suite.ok:
        detail = "its suite fails"
    else:
        detail = "done"
    return Result(is_done=detail == "done", detail=detail, work=work, calls=1, seconds=seconds, cost=reply.cost)


def read_ending(reply: str) -> tuple[bool, str]:
    """Whether the last status is "done", and the commit message after it."""
    ending = _ENDING.match(reply)
    if not ending:
        return False, ""
    message = (ending[2] or "").strip().removesuffix("```").strip()
    return ending[1].lower() == "done", f"{message}\n"


def with_donegate(project: Project, task: Task, folder: Path, executable: str) -> Result:
    """`donegate run` on a list of this one task. A run that was cut off is resumed."""
    git = Git(project.checkout_in(folder))
    if not (git.path / TASK_FILE).exists():
        git = project.start(folder, task.base)
        disk.write(git.path / TASK_FILE, task_list(task))
    log, started = folder / "donegate.log", time.monotonic()
    report = _run(executable, git.path, log)
    seconds = time.monotonic() - started
    (row,) = report["tasks"]
    if row["state"] == "open":
        raise UserError(f"donegate stopped early ({report['stopped']}). See {log}, and run this again to go on.")
    (progress,) = read_state(state_folder(git.path)).tasks.values()
    work = row["commit"] or row["branch"]
    return Result(
        is_done=row["state"] == "done",
        detail=row["detail"],
        work=work and git.commit_id(work),
        calls=len(progress.calls),
        seconds=seconds,
        cost=row["cost"],
    )


def task_list(task: Task) -> str:
    title, _, rest = task.text.strip().partition("\n")
    return f"- [ ] {task.id} | | {title} -\n{textwrap.indent(rest, '  ')}\n"


def _run(executable: str, checkout: Path, log: Path) -> dict[str, Any]:
    command = [executable, "run", "--json", "--allow-failing"]  # Some real commits leave a test failing.
    with log.open("a") as progress:
        done = subprocess.run(command, cwd=checkout, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=progress)
    output = done.stdout.decode(errors="replace")
    if done.returncode not in (0, 1) or not output:
        raise UserError(f"`donegate run` failed: {output.strip()} See {log}.")
    disk.write(log.with_name("report.json"), output)
    return json.loads(output)
