"""A night in which everything goes wrong: kills, usage limits, agents that hang, and a disk that fills up.

Every task has to land, proven and exactly once, and no process may be left. The agent is a script. The repository and
the state folder are on a small tmpfs in a mount namespace of their own, so this needs Linux and `unshare`.
"""

import argparse
import contextlib
import json
import os
import random
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.speed.project import DONEGATE, Project, write

USERS_FILES = {"values/first.conf": "first\nedited and not committed\n", "notes.txt": "untracked\n"}
# Each fault happens once. A builder that has hung never writes its file again, so that must not get lost.
FAULTS = """\
own={shared}/$DONEGATE_TASK-$DONEGATE_ROLE; echo >>{shared}/calls
if rm "$own.limit" 2>/dev/null; then echo 'RETRY-AFTER: 1'; exit 75; fi
if [ $DONEGATE_ROLE = builder ] && [ -e "$own.hung" ]; then echo 'STATUS: ready'; exit; fi
if [ -e "$own.hang" ]; then
    [ $DONEGATE_ROLE != builder ] || echo $DONEGATE_TASK >values/$DONEGATE_TASK.conf || exit 1
    mv "$own.hang" "$own.hung"; trap '' TERM; setsid sleep 600 & exec sleep 600
fi
"""


class Fault(Exception):
    """donegate has broken a promise."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Fault(otherwise)


class Soak:
    def __init__(self, disk: Path, shared: Path, options: argparse.Namespace) -> None:
        self.options, self.shared, self.draw = options, shared, random.Random(options.seed)
        config = (
            f'agent_timeout = {options.timeout}\n[sandbox]\nmode = "{options.sandbox}"\n'
            f"writable = {json.dumps([str(shared)])}"
        )
        before = FAULTS.format(shared=shlex.quote(str(shared)))
        self.project = project = Project(disk, options.tasks, before=before, config=config)
        (disk / "tmp").mkdir()
        project.variables["TMPDIR"] = str(disk / "tmp")
        write(project.path, USERS_FILES)
        calls = [f"{task}-{role}" for task in project.ids for role in ("check-writer", "builder", "reviewer")]
        for kind, count in (("limit", options.limits), ("hang", options.hangs)):
            write(shared, {f"{call}.{kind}": "" for call in self.draw.sample(calls, count)})
        self.landed: list[str] = []
        self.suffered: Counter[str] = Counter()

    def run(self) -> None:
        troubles = ["kill"] * self.options.kills + ["full disk"] * self.options.full_disks
        self.draw.shuffle(troubles)
        for number, trouble in enumerate(troubles):
            # They are spread over the tasks, but for the last fifth, which might land before the trouble comes.
            due = number * len(self.project.ids) * 4 // 5 // len(troubles)
            lines = self.draw.choice((0, *range(4, 20))) if due >= len(self.landed) else self.draw.randrange(7)
            self.live(trouble, landings=due - len(self.landed), lines=lines)
        self.live(None, landings=0, lines=0)

    def live(self, trouble: str | None, landings: int, lines: int) -> None:
        """One `donegate run`. Going by its progress, trouble comes in every step however fast the machine is."""
        project, ballast = self.project, self.project.folder / "ballast"
        with subprocess.Popen(
            [*DONEGATE, "run", "--jobs", "4"],
            cwd=project.path,
            env=project.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as runner:
            said = ""
            while said.count("landed as") < landings and (line := runner.stdout.readline()):
                said += line
            said += "".join(runner.stdout.readline() for _ in range(lines))
            time.sleep(self.draw.random() * (0.05 if said else 0.6))
            expected = {0}
            if trouble and runner.poll() is None:
                self.suffered[trouble] += 1
                if trouble == "kill":
                    number = self.draw.choices((signal.SIGKILL, signal.SIGINT, signal.SIGTERM), (8, 1, 1))[0]
                    os.killpg(runner.pid, number)
                    # Python itself, as it starts, answers an interrupt with 1.
                    expected |= {-number, 130} | ({1} if not said else set())
                else:
                    _fill(ballast, room=self.draw.choice((0, 0, 4096, 40_000)))
                    expected |= {1, 2}
            said += runner.stdout.read()
        said = re.sub(r"(?m)^[·✓] .*\n", "", said)[-6000:]
        ballast.unlink(missing_ok=True)
        require(runner.returncode in expected, f"After {trouble or 'no trouble'} it exits {runner.returncode}:\n{said}")
        require(not re.search(r"(?m)^T\d+ .*\b(blocked|held)\b", said), f"A task is parked:\n{said}")
        self.check_so_far()

    def check_so_far(self) -> None:
        ticked = re.findall(r"(?m)^- \[x\] (\S+)", (self.project.path / "loop-tasks.md").read_text())
        before, self.landed = self.landed, self.project.landed()
        require(self.landed[: len(before)] == before, f"The branch held {before}, and now holds {self.landed}.")
        require(len(set(self.landed)) == len(self.landed), f"A task landed twice: {self.landed}")
        require(set(ticked) <= set(self.landed), f"Ticked, and not landed: {set(ticked) - set(self.landed)}")

    def check_end(self) -> None:
        project, ids = self.project, self.project.ids
        require(not (left := self.processes()), f"Processes are left: {[p.cmdline() for p in left]}")
        require(sorted(self.landed) == sorted(ids), f"Not landed: {set(ids) - set(self.landed)}")
        require(project.proven() == ids, f"Not proven: {set(ids) - set(project.proven())}")
        require("- [ ]" not in (project.path / "loop-tasks.md").read_text(), "A box is not ticked.")
        logged = Counter(re.findall(r"(?m)^## (T\d+) ", (project.path / "loop-tasks-run.md").read_text()))
        require(logged == Counter(ids), f"Not logged exactly once: {[i for i in ids if logged[i] != 1]}")
        checks = "".join(f"test -s tests/test_{i}.sh; sh tests/test_{i}.sh; " for i in ids)
        require(not subprocess.run(["sh", "-ec", checks], cwd=project.path).returncode, "A landed check fails.")
        status = project.git("status", "--porcelain")
        require(status == " M values/first.conf\n?? notes.txt\n", f"The checkout is not as it was:\n{status}")
        require(all((project.path / n).read_text() == t for n, t in USERS_FILES.items()), "The user's edits are lost.")
        require(not project.git("rev-list", "--merges", "HEAD"), "The history is not linear.")
        require(not (branches := project.git("branch", "--list", "donegate/*")), f"Branches are left:\n{branches}")
        require(not (unmet := [*self.shared.glob("*.limit"), *self.shared.glob("*.hang")]), f"Never met: {unmet}")
        project.git("fsck", "--strict", "--no-dangling")

    def processes(self) -> list[psutil.Process]:
        """Those that have the project's home, which nothing else has."""
        found = psutil.process_iter(["environ"])
        return [p for p in found if (p.info["environ"] or {}).get("HOME") == self.project.variables["HOME"]]


def _fill(ballast: Path, room: int) -> None:
    with ballast.open("wb", buffering=0) as file:
        for size in (1 << 20, 4096):
            with contextlib.suppress(OSError):
                while True:
                    file.write(bytes(size))
        file.truncate(max(file.tell() - room, 0))


def soak(folder: Path, options: argparse.Namespace) -> int:
    disk, shared = folder / "disk", folder / "shared"
    disk.mkdir()
    shared.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={40 + options.tasks}m", "soak", disk], check=True)
    night, started = Soak(disk, shared, options), time.monotonic()
    try:
        night.run()
        night.check_end()
    except Fault as fault:
        print(f"MISSED, with seed {options.seed}, after {dict(night.suffered)}: {fault}")
        if options.keep:
            subprocess.run(["cp", "-a", disk, options.keep])
        return 1
    finally:
        for process in night.processes():
            process.kill()
    calls = (shared / "calls").read_text().count("\n")
    print(
        f"{options.tasks} tasks with --jobs 4, {night.suffered['kill']} kills, {options.limits} limits, "
        f"{options.hangs} hangs, {night.suffered['full disk']} full disks: {time.monotonic() - started:.0f} s, "
        f"{calls / options.tasks:.1f} calls of the scripted agent a task (3 without trouble)\n"
        "Each task landed once, proven; nothing is lost, and no process is left: met"
    )
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    numbers = {"tasks": 200, "kills": 200, "limits": 20, "hangs": 20, "full-disks": 20, "timeout": 10, "seed": 1}
    for name, default in numbers.items():
        parser.add_argument(f"--{name}", type=int, default=default, metavar="N", help=f"default: {default}")
    parser.add_argument("--sandbox", choices=("off", "on"), default="off", help="default: off, where orphans survive")
    parser.add_argument("--keep", metavar="DIR", help="where to copy the disk after a fault")
    parser.add_argument("--in-namespace", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.in_namespace:
        return soak(options.in_namespace, options)
    with tempfile.TemporaryDirectory(prefix="soak-") as folder:
        again = [sys.executable, "-m", "benchmarks.soak", *sys.argv[1:], "--in-namespace", os.path.realpath(folder)]
        return subprocess.run(["unshare", "--user", "--map-root-user", "--mount", *again]).returncode


if __name__ == "__main__":
    sys.exit(main())
