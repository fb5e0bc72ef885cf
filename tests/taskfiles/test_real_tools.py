"""Each format's own tool reads back what donegate ticked."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from donegate.taskfiles.queue import Queue
from tests.support import task_files as plans

TOOLS = Path(__file__).parents[1] / "tools" / "planners" / "node_modules" / ".bin"
OFFLINE = {
    "CI": "1",
    "DO_NOT_TRACK": "1",
    "OPENSPEC_TELEMETRY": "0",
    "OPENSPEC_NO_UPDATE_CHECK": "1",
    "TASKMASTER_SKIP_AUTO_UPDATE": "1",
}

pytestmark = pytest.mark.system


def tool(repo, name, *args):
    env = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"], **OFFLINE}
    result = subprocess.run([TOOLS / name, *args], cwd=repo.path, env=env, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def json_in(output):
    return json.JSONDecoder().raw_decode(output, output.index("{"))[0]


def test_task_master(make_repo):
    settings = json.dumps({"global": {"anonymousTelemetry": False}})
    repo = make_repo({".taskmaster/tasks/tasks.json": plans.TASKMASTER, ".taskmaster/config.json": settings})
    queue = Queue.find(repo.path, None)
    assert queue.tick(*queue.select("1"), "blocked")
    assert queue.tick(*queue.select("2"), "done")
    tasks = json_in(tool(repo, "task-master", "list", "--with-subtasks", "--format", "json"))["tasks"]
    assert [task["status"] for task in tasks] == ["blocked", "done", "done", "deferred"]
    assert [subtask["status"] for subtask in tasks[1]["subtasks"]] == ["done"] * 3


def test_backlog(make_repo):
    repo = make_repo(
        {"backlog/config.yml": 'project_name: "Sums"\nremote_operations: false\nstatuses: [To Do, Done]\n'}
    )
    tool(repo, "backlog", "task", "create", "Add double: it's easy", "--ac", "21 gives 42")
    tool(repo, "backlog", "task", "create", "Add twice", "--dep", "1", "--priority", "high")
    queue = Queue.find(repo.path, None)
    first, second = queue.runnable
    assert (first.title, first.criteria, second.needs) == ("Add double: it's easy", ("21 gives 42",), (first.id,))
    assert queue.tick(first, "done")
    done = tool(repo, "backlog", "task", "list", "--plain", "--status", "Done")
    assert ("Add double" in done, "Add twice" in done) == (True, False)


def test_openspec(make_repo):
    repo = make_repo(
        {"openspec/changes/add-double/tasks.md": plans.OPENSPEC, "openspec/config.yaml": "schema: spec-driven\n"}
    )
    queue = Queue.find(repo.path, None)
    assert queue.tick(*queue.select("1.1"), "done")
    assert queue.tick(*queue.select("2.2"), "blocked")
    (change,) = json_in(tool(repo, "openspec", "list", "--json"))["changes"]
    assert (change["completedTasks"], change["totalTasks"]) == (5, 7)
