"""What a task, a failing round and `verify` cost on real projects, in plain passes of build, lint, types and tests."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path
from string import Template

from benchmarks.speed.parts import judged
from benchmarks.speed.project import DONEGATE, write
from benchmarks.speed.real_projects import CHECKS, RealProject
from donegate.config import VerifyConfig
from donegate.git.store import Store
from donegate.languages.commands import STATIC, detect_commands

_TASKS = {"T1": "doubled", "T2": "twofold"}  # The first fails a round and warms the workspaces. The second passes.
_CALLS = 7  # A check-writer, a builder and a reviewer for each, and the first builder once more.
_CONFIG = '[agents.script]\nkind = "command"\ncommand = {agent}\n[run]\nagent = "script"\n{settings}\n'
_REPORT = "COMPLETION_CHECKLIST:\n[x] I1 done\nSTATUS: ready\nSUMMARY: Added it."


class Trial:
    def __init__(self, project: RealProject, folder: Path, clones: Path, *, is_slow: bool, settings: str) -> None:
        self._project, self._folder, self._path = project, folder, folder / "project"
        folder.mkdir()
        subprocess.run(["git", "clone", "-q", "--no-checkout", clones / project.name, self._path], check=True)
        path = os.pathsep.join([str(self._path / ".venv/bin"), os.environ["PATH"]])
        self._variables = os.environ | {"PATH": path, "DONEGATE_HOME": str(folder / "state")}
        self._sh("git config user.name Benchmark && git config user.email benchmark@example.invalid")
        self._sh(f"git remote remove origin && git checkout -qB trial {project.commit} && {project.setup}")
        agent = json.dumps(["sh", "-c", f'. {shlex.quote(str(folder))}/agent/"$DONEGATE_TASK-$DONEGATE_ROLE"'])
        files = {
            "donegate.toml": _CONFIG.format(agent=agent, settings=settings),
            "loop-tasks.md": "".join(f"- [ ] {task} | . | Add {name}(n), twice n\n" for task, name in _TASKS.items()),
            **(project.waiting if is_slow else {}),
        }
        write(self._path, files)
        self._sh(f"git add {shlex.join(files)} && git commit -qm 'Add tasks'")
        for task, name in _TASKS.items():
            write(folder / "agent", _scripts(project, task, name))

    def plain_pass(self) -> float:
        """In a checkout with its dependencies, and with nothing built."""
        store = Store.open(self._path, self._folder / "store")
        tree = store.tree(self._sh("git rev-parse HEAD").strip())
        commands = detect_commands(tree, VerifyConfig()).by_name(*STATIC, "test")
        self._sh("git checkout -q . && git clean -qfdx -e .venv -e node_modules -e '*.egg-info'")
        started = time.monotonic()
        for command in commands.values():
            subprocess.run(command, shell=True, cwd=self._path, env=self._variables, capture_output=True)
        seconds = time.monotonic() - started
        self._sh("git checkout -q .")
        return seconds

    def run(self) -> tuple[float, float]:
        """The seconds of the first-pass task, and those from a builder's wrong work to its feedback."""
        report = json.loads(self._sh(shlex.join([*DONEGATE, "run", "--jobs", "1", "--json"])))
        ended = time.time()
        asked = sorted(path.stat().st_mtime for path in self._folder.glob("state/*/logs/**/*.prompt.md"))
        if [task["proof"] for task in report["tasks"]] != ["proven", "proven"] or len(asked) != _CALLS:
            sys.exit(f"The tasks did not go as scripted, in {len(asked)} calls:\n{json.dumps(report, indent=1)}")
        return ended - asked[4], asked[2] - asked[1]

    def verify(self) -> float:
        """Of the second task's change, as a commit with no receipt, and with nothing cached."""
        landed = self._sh("git log -1 --format=%H --grep='^Donegate-Task: T2'").strip()
        commit = self._sh(f"git commit-tree -p {landed}~ -m Change {landed}^{{tree}}").strip()
        self._variables["DONEGATE_HOME"] = str(self._folder / "empty-state")
        started = time.monotonic()
        self._sh(shlex.join([*DONEGATE, "verify", f"{commit}~..{commit}", "--require-proof"]))
        return time.monotonic() - started

    def _sh(self, line: str) -> str:
        done = subprocess.run(
            line, shell=True, cwd=self._path, env=self._variables, input="", capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(f"`{line}` exits {done.returncode}:\n{(done.stdout + done.stderr)[-4000:]}")
        return done.stdout


def _scripts(project: RealProject, task: str, name: str) -> dict[str, str]:
    def filled(text: str, **values: object) -> str:
        return Template(text).substitute(name=name, **values)

    def appending(factor: int) -> str:
        texts = {path: filled(text, factor=factor) for path, text in project.source.items()}
        return "\n".join(f"printf %s {shlex.quote(text)} >>{path}" for path, text in texts.items())

    numbers = range(1, CHECKS + 1)
    listed = "".join(filled(project.listed_test, n=n) for n in numbers)
    tests = "".join(
        [project.header, *(filled(project.test, n=n) for n in numbers), filled(project.footer, listed=listed)]
    )
    reply = {
        "intents": [{"id": "I1", "text": f"{name}(n) is twice n."}],
        "interface": f"{name}(n) in {', '.join(project.source)}",
        "checks": [{"intent": "I1", "run": filled(project.check, n=n), "sealed": n % 2 == 0} for n in numbers],
    }
    writer = [f"printf %s {shlex.quote(tests)} >{filled(project.test_file)}", filled(project.registration)]
    builder = appending(2)
    if task == "T1":
        sources = shlex.join(project.source)
        builder = (
            f"if grep -q {name} {sources}; then git checkout -q HEAD {sources}\n{builder}\nelse {appending(3)}\nfi"
        )
    return {
        f"{task}-check-writer": "\n".join([*writer, f"printf '%s\\n' {shlex.quote(json.dumps(reply))}\n"]),
        f"{task}-builder": f"{builder}\necho {shlex.quote(_REPORT)}\n",
        f"{task}-reviewer": "echo '{\"findings\": []}'\n",
    }


def small(project: RealProject, folder: Path, clones: Path, settings: str) -> bool:
    """The yardstick is the mean of a pass before the run and one after it."""
    trial = Trial(project, folder / "small", clones, is_slow=False, settings=settings)
    before, (task, _), after = trial.plain_pass(), trial.run(), trial.plain_pass()
    return _judged(f"{project.name}, a task with {CHECKS} checks", task, statistics.mean([before, after]), 3)


def slow(project: RealProject, folder: Path, clones: Path, settings: str) -> bool:
    trial = Trial(project, folder / "slow", clones, is_slow=True, settings=settings)
    plain, name = trial.plain_pass(), f"{project.name} with tests that wait"
    task, failing = trial.run()
    met = [_judged(f"{name}, a task", task, plain, 1.2), _judged(f"{name}, a failing round", failing, plain, 0.2)]
    return all([*met, _judged(f"{name}, verify with nothing cached", trial.verify(), plain, 1.3)])


def _judged(what: str, seconds: float, plain: float, target: float) -> bool:
    return judged(f"{what} / a plain pass", seconds / plain, "at most", target, f"{seconds:.1f} s and {plain:.1f} s")
