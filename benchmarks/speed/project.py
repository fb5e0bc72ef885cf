"""A generated repository with a list of independent tasks, and the shell script that is its agent."""

import json
import os
import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

SUITE = "sh tests/smoke.sh"
# Shell built-ins alone, so that a call is one small process. `{before}` runs first.
AGENT = """\
#!/bin/sh
{before}
t=$DONEGATE_TASK
case $DONEGATE_ROLE in
check-writer)
    echo "read -r value <values/$t.conf && test \\"\\$value\\" = $t" >tests/test_$t.sh
    printf '{{"intents": [{{"id": "I1", "text": "values/%s.conf holds the id."}}], ' $t
    printf '"checks": [{{"intent": "I1", "run": "sh tests/test_%s.sh"}}]}}\\n' $t;;
builder)
    echo $t >values/$t.conf
    printf 'COMPLETION_CHECKLIST:\\n[x] I1 the value\\nSTATUS: ready\\nSUMMARY: Added the value.\\n';;
*)
    echo '{{"findings": []}}';;
esac
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu: float  # Of all the processes.


class Project:
    """Everything is under `folder`, the home and donegate's state included."""

    def __init__(self, folder: Path, tasks: int, *, files: int = 0, before: str = "", config: str = "") -> None:
        self.folder, self.path, self.agent = folder, folder / "project", folder / "agent/agent.sh"
        self.ids = [f"T{number}" for number in range(1, tasks + 1)]
        self.variables = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "HOME": str(folder / "home"),
            "DONEGATE_HOME": str(folder / "state"),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        settings = (
            f'[verify]\ntest = "{SUITE}"\n'
            f'[agents.script]\nkind = "command"\ncommand = {json.dumps([str(self.agent)])}\n'
            f'[run]\nagent = "script"\n{config}\n'
        )
        write(folder, {"agent/agent.sh": AGENT.format(before=before), "home/.profile": ""})
        write(self.path, {f"src/part_{n // 100}/file_{n}.py": _module(n) for n in range(files)})
        write(
            self.path,
            {
                "loop-tasks.md": "".join(f"- [ ] {i} | . | Add the value {i}\n" for i in self.ids),
                "donegate.toml": settings,
                "values/first.conf": "first\n",
                "tests/smoke.sh": "test -f values/first.conf\n",
            },
        )
        self.git("init", "-q", "-b", "main")
        self.git("config", "user.name", "Benchmark")
        self.git("config", "user.email", "benchmark@example.invalid")
        self.git("add", "-A")
        self.git("-c", "gc.auto=0", "commit", "-qm", "Start")
        if files:
            self.git("gc", "-q")

    def git(self, *args: str) -> str:
        return subprocess.check_output(["git", *args], cwd=self.path, env=self.variables, text=True)

    def landed(self) -> list[str]:
        return self.git("log", "--reverse", "--format=%(trailers:key=Donegate-Task,valueonly)").split()

    def proven(self) -> list[str]:
        report = subprocess.check_output([*DONEGATE, "report", "--json"], cwd=self.path, env=self.variables)
        return [task["id"] for task in json.loads(report)["tasks"] if task["proof"] == "proven"]

    def timed(self, *argv: str | Path) -> Timing:
        """The command must succeed."""
        cpu, started = _cpu_so_far(), time.perf_counter()
        done = subprocess.run(argv, cwd=self.path, env=self.variables, stdin=subprocess.DEVNULL, capture_output=True)
        timing = Timing(time.perf_counter() - started, _cpu_so_far() - cpu)
        if done.returncode:
            sys.exit(f"{argv} exits {done.returncode}:\n{os.fsdecode(done.stdout + done.stderr)[-4000:]}")
        return timing

    def run(self, *args: str) -> Timing:
        """`donegate run`, which must prove and land every task."""
        timing = self.timed(*DONEGATE, "run", *args)
        proven = self.proven()
        if proven != self.ids or sorted(self.landed()) != sorted(self.ids):
            sys.exit(f"Of {len(self.ids)} tasks, {len(proven)} are proven and {len(self.landed())} landed.")
        return timing


DONEGATE = (sys.executable, "-P", "-m", "donegate")


def _module(number: int) -> str:
    """About 2 kB, which is small for a source file."""
    return "".join(f"def step_{number}_{n}(value):\n    return value * {number + n} + {n}\n\n\n" for n in range(36))


def write(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
        if text.startswith("#!"):
            (root / name).chmod(0o755)


def _cpu_so_far() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
