"""What a task, a failing round and `verify` cost on real projects, in plain passes of build, lint, types and tests."""

import json
import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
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
_LATE = {"T3": "redoubled"}  # The branch moves while this one is at the gate.
_COUNTED = 'def test_counted():\n    with open({notes!r}, "a") as file:\n        file.write("x")\n'
_CONFIG = '[agents.script]\nkind = "command"\ncommand = {agent}\n[run]\nagent = "script"\n{settings}\n'
_REPORT = "COMPLETION_CHECKLIST:\n[x] I1 done\nSTATUS: ready\nSUMMARY: Added it."


class Trial:
    def __init__(self, project: RealProject, folder: Path, clones: Path, settings: str, files: dict[str, str]) -> None:
        self._project, self._folder, self._path = project, folder, folder / "project"
        folder.mkdir()
        subprocess.run(["git", "clone", "-q", "--no-checkout", clones / project.name, self._path], check=True)
        path = os.pathsep.join([str(self._path / ".venv/bin"), os.environ["PATH"]])
        self._variables = os.environ | {"PATH": path, "DONEGATE_HOME": str(folder / "state")}
        self._sh("git config user.name Benchmark && git config user.email benchmark@example.invalid")
        self._sh(f"git remote remove origin && git checkout -qB trial {project.commit} && {project.setup}")
        agent = json.dumps(["sh", "-c", f'. {shlex.quote(str(folder))}/agent/"$DONEGATE_TASK-$DONEGATE_ROLE"'])
        self.commit({"donegate.toml": _CONFIG.format(agent=agent, settings=settings), **files})

    def commit(self, files: dict[str, str]) -> None:
        write(self._path, files)
        self._sh(f"git add {shlex.join(files)} && git commit -qm 'Add files'")

    def _work(self, tasks: dict[str, str], jobs: int, calls: int) -> list[float]:
        """Run these tasks, which must land proven in so many calls. The times of those calls, and of the end."""
        for task, name in tasks.items():
            write(self._folder / "agent", _scripts(self._project, task, name))
        lines = (f"- [ ] {task} | . | Add {name}(n), twice n\n" for task, name in tasks.items())
        self.commit({"loop-tasks.md": "".join(lines)})
        started = time.time()
        report = json.loads(self._sh(shlex.join([*DONEGATE, "run", "--jobs", str(jobs), "--json"])))
        ended = time.time()
        prompts = (path.stat().st_mtime for path in self._folder.glob("state/*/logs/**/*.prompt.md"))
        asked = sorted(moment for moment in prompts if moment > started)
        proofs = {task["proof"] for task in report["tasks"] if task["id"] in tasks}
        if proofs != {"proven"} or len(asked) != calls:
            sys.exit(f"The tasks did not go as scripted, in {len(asked)} calls:\n{json.dumps(report, indent=1)}")
        return [*asked, ended]

    def plain_pass(self) -> float:
        """In a checkout with its dependencies, and with nothing built."""
        store = Store.open(self._path, self._folder / "store")
        tree = store.tree(self._sh("git rev-parse HEAD").strip())
        commands = detect_commands(tree, VerifyConfig()).by_name(*STATIC, "test")
        self._sh("git checkout -q . && git clean -qfdx -e .venv -e node_modules -e '*.egg-info' -e _version.py")
        started = time.monotonic()
        for name, command in commands.items():
            # A project may have lint errors of its own. A suite that fails may have ended early, and is no yardstick.
            self._sh(command if name == "test" else f"({command}) || true")
        seconds = time.monotonic() - started
        self._sh("git checkout -q .")
        return seconds

    def run(self) -> tuple[float, float]:
        """The seconds of the first-pass task, and those from a builder's wrong work to its feedback."""
        times = self._work(_TASKS, 1, _CALLS)
        return times[-1] - times[4], times[2] - times[1]

    def rebase(self) -> float:
        """From the review to the landing of a task during whose gate the user has committed another file."""
        with ThreadPoolExecutor() as thread:
            working = thread.submit(self._work, _LATE, 1, 3)
            while not (working.done() or any(self._folder.glob("state/*/logs/T3*/*gate*"))):
                time.sleep(0.1)
            self.commit({"NOTES.md": "Written meanwhile.\n"})
            times = working.result()
        return times[-1] - times[-2]

    def run_side_by_side(self, count: int) -> None:
        self._work({f"S{number}": f"doubled{number}" for number in range(count)}, count, 3 * count)

    def megabytes(self) -> tuple[int, int]:
        """Of all that donegate keeps, and of the checkout."""
        state, checkout = (int(self._sh(f"du -sm ../{name}").split()[0]) for name in ("state", "project"))
        return state, checkout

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
        texts = {filled(path): filled(text, factor=factor) for path, text in project.source.items()}
        # A file of the task's own is new, and so starts with no empty line.
        texts = {path: text.lstrip() if name in path else text for path, text in texts.items()}
        return "\n".join(f"printf %s {shlex.quote(text)} >>{path}" for path, text in texts.items())

    numbers = range(1, CHECKS + 1)
    listed = "".join(filled(project.listed_test, n=n) for n in numbers)
    tests = "".join(
        [filled(project.header), *(filled(project.test, n=n) for n in numbers), filled(project.footer, listed=listed)]
    )
    reply = {
        "intents": [{"id": "I1", "text": f"{name}(n) is twice n."}],
        "interface": f"{name}(n) in {filled(', '.join(project.source))}",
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
    """The yardstick is the quicker of a pass before the run and one after it, since the first may fill caches."""
    trial = Trial(project, folder / "small", clones, settings, {})
    before, (task, _), after = trial.plain_pass(), trial.run(), trial.plain_pass()
    return _judged(f"{project.name}, a task with {CHECKS} checks", task, min(before, after), 3)


def slow(project: RealProject, folder: Path, clones: Path, settings: str) -> bool:
    trial = Trial(project, folder / "slow", clones, settings, project.waiting)
    plain, name = trial.plain_pass(), f"{project.name} with tests that wait"
    task, failing = trial.run()
    met = [_judged(f"{name}, a task", task, plain, 1.2), _judged(f"{name}, a failing round", failing, plain, 0.2)]
    met.append(_judged(f"{name}, a rebase", trial.rebase(), plain, 1.1))
    return all([*met, _judged(f"{name}, verify with nothing cached", trial.verify(), plain, 1.3)])


def batch(project: RealProject, folder: Path, clones: Path, settings: str) -> bool:
    """A test far from every change counts the runs of the whole suite."""
    notes = folder / "counted/notes"
    write(folder, {"counted/notes": ""})
    settings += f"\n[sandbox]\nwritable = {json.dumps([str(notes.parent)])}"
    counting = {"tests/test_counted.py": _COUNTED.format(notes=str(notes))}
    Trial(project, folder / "batch", clones, settings, counting).run_side_by_side(8)
    runs = len(notes.read_text())
    return judged(f"{project.name}, whole suite runs for eight tasks", runs, "at most", 3, "with the base's")


def disk(project: RealProject, folder: Path, clones: Path, settings: str) -> bool:
    trial = Trial(project, folder / "disk", clones, settings, {})
    trial.run_side_by_side(4)
    state, checkout = trial.megabytes()
    what = f"{project.name}, disk after --jobs 4 / the checkout"
    return judged(what, state / checkout, "at most", 1.5, f"{state} MB and {checkout} MB")


def _judged(what: str, seconds: float, plain: float, target: float) -> bool:
    return judged(f"{what} / a plain pass", seconds / plain, "at most", target, f"{seconds:.1f} s and {plain:.1f} s")
