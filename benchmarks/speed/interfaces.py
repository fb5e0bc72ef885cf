"""Every command, hook, MCP tool and page of the board, on a small input and on one ten times as large."""

import asyncio
import json
import re
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from functools import partial
from pathlib import Path

from mcp import Client, StdioServerParameters

from benchmarks.speed.parts import judged
from benchmarks.speed.project import DONEGATE, Project, write
from tests.support.plans import NAME, SCRIPT, SUBTASK

TASKS, FILES, TIMES = 10, 500, 10
_REPEATS = 3
_READING = (
    "status",
    "report",
    "show T1",
    "stats",
    "tasks",
    "memory",
    "doctor",
    "run --dry-run",
    "next",
    "checkpoint --finding Noted",
    "check-report ../report.txt --all --tasks ../tasks.txt",
    "evaluate",
    "verify HEAD~2..HEAD~",
)
_DECIDING = ("answer D1 Yes", "retry D2", "drop D3")  # Each can be done once.
Seconds = dict[str, float]


def interfaces(folder: Path) -> bool:
    small, large = (_measure(folder / str(scale), scale) for scale in (1, TIMES))
    print(f"{TASKS * TIMES} landed tasks in {FILES * TIMES} files / {TASKS} in {FILES}; the least of {_REPEATS} tries")
    met = []
    for name in small:
        detail = f"{large[name]:.2f} s and {small[name]:.2f} s"
        met.append(judged(name, large[name] / small[name], "at most", TIMES, detail))
    return all(met)


def _measure(folder: Path, scale: int) -> Seconds:
    project = _after_a_night(folder, scale)
    seconds = {"python -c ''": _least(partial(project.timed, sys.executable, "-c", ""))}
    for line in _READING:
        seconds[line] = _least(partial(project.timed, *DONEGATE, *line.split()))
    for event in ("session-start", "stop"):
        seconds[f"hook {event}"] = _least(partial(_hook, project, event))
    seconds |= asyncio.run(_tools(project)) | _pages(project)
    for line in _DECIDING:
        seconds[line] = project.timed(*DONEGATE, *line.split()).seconds
    return seconds


def _after_a_night(folder: Path, scale: int) -> Project:
    """With tasks that have landed, as many that wait for a decision, and a subtask in hand."""
    project = Project(folder, TASKS * scale, files=FILES * scale)
    project.run()
    with (project.path / "loop-tasks.md").open("a") as file:
        file.writelines(f"- [ ] D{n} | . | Choose colour {n} (decision)\n" for n in range(1, TASKS * scale + 1))
    subprocess.run([*DONEGATE, "run"], cwd=project.path, env=project.variables, input=b"", capture_output=True)
    write(project.path, {NAME: SUBTASK + "\n- A note on the way.\n" * 100 * scale, "double.py": SCRIPT})
    tasks = [f"Add the value {task}\n" for task in project.ids]
    report = "COMPLETION_CHECKLIST:\n" + "".join(f"[x] {task}" for task in tasks)
    write(folder, {"tasks.txt": "".join(tasks), "report.txt": report})
    return project


def _least(job: Callable[[], object]) -> float:
    taken = []
    for _ in range(_REPEATS):
        started = time.perf_counter()
        job()
        taken.append(time.perf_counter() - started)
    return min(taken)


def _hook(project: Project, event: str) -> None:
    program, given = Path(sys.executable).with_name("donegate-hook"), json.dumps({"cwd": str(project.path)})
    done = subprocess.run([program, event], input=given, env=project.variables, capture_output=True, text=True)
    if done.stderr:
        sys.exit(done.stderr)


async def _tools(project: Project) -> Seconds:
    report = (project.folder / "report.txt").read_text()
    calls: dict[str, dict[str, object]] = {
        "status": {},
        "next": {},
        "checkpoint": {"finding": "Noted"},
        "check-report": {"report": report, "tasks": (project.folder / "tasks.txt").read_text().splitlines()},
        "evaluate": {},
        "verify": {"revisions": "HEAD~2..HEAD~"},
    }
    arguments = [*DONEGATE[1:], "mcp"]
    server = StdioServerParameters(command=DONEGATE[0], args=arguments, cwd=project.path, env=project.variables)
    taken: dict[str, list[float]] = {}
    async with Client(server) as client:
        for name, values in list(calls.items()) * _REPEATS:
            started = time.perf_counter()
            if (result := await client.call_tool(name, values)).is_error:
                raise RuntimeError(f"The tool {name} fails: {result}")
            taken.setdefault(f"MCP {name}", []).append(time.perf_counter() - started)
    return {name: min(seconds) for name, seconds in taken.items()}


def _pages(project: Project) -> Seconds:
    command = [*DONEGATE, "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=project.path, env=project.variables, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout is not None
            url = re.findall(r"http://[\d.:]+", server.stdout.readline().decode())[0]
            task = re.findall(r'"(/task/[^"#]+)', _fetch(url))[-1]
            return {"the board": _least(partial(_fetch, url)), "a task's page": _least(partial(_fetch, url + task))}
        finally:
            server.terminate()


def _fetch(url: str) -> str:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
        return str(page.read().decode())
