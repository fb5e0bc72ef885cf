"""Measure what donegate costs beside a yardstick from the same run. Exit 1 if a target is missed."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import gate, interfaces, parts
from benchmarks.speed.real_projects import APART, PROJECTS

OWN = {"loop": parts.loop, "jobs": parts.jobs, "scale": parts.scale, "large": parts.large, "start": parts.start}
OWN |= {"interfaces": interfaces.interfaces}
# On real projects. Those with tests that wait are also measured with a suite of a minute.
REAL = {name: (gate.small, project) for name, project in PROJECTS.items()}
REAL |= {f"{name}-slow": (gate.slow, project) for name, project in PROJECTS.items() if project.waiting}
REAL |= {"batch": (gate.batch, APART["sqlparse"]), "disk": (gate.disk, APART["ufo"])}
# Modules in benchmarks/ that print their own figures.
OTHERS = {"output": "agent_output", "hook": "hook", "board": "board", "task-files": "task_files"}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    known = [*OWN, *REAL, *OTHERS]
    parser.add_argument("names", nargs="*", metavar="PART", help=f"of {', '.join(known)} (default: all)")
    parser.add_argument(
        "--clones", type=Path, metavar="FOLDER", help="holds a clone of each real project, as OWNER/NAME"
    )
    parser.add_argument("--no-mutation", action="store_true", help="on real projects, set mutation_seconds = 0")
    options = parser.parse_args()
    names = options.names or known
    if unknown := [name for name in names if name not in known]:
        parser.error(f"no such part: {', '.join(unknown)}. Choose from {', '.join(known)}.")
    print("The agents are scripts: these figures are donegate's own cost, and say nothing of a model's.")
    missed = []
    for name in names:
        print(f"\n[{name}]", flush=True)
        if name in REAL:
            is_met = _real(name, options.clones, "mutation_seconds = 0" if options.no_mutation else "")
        else:
            is_met = _own(name) if name in OWN else _other(OTHERS[name])
        if not is_met:
            missed.append(name)
    print(f"\nMISSED: {', '.join(missed)}" if missed else "\nAll targets are met.")
    return int(bool(missed))


def _own(name: str) -> bool:
    with tempfile.TemporaryDirectory(prefix="speed-") as folder:
        return OWN[name](Path(folder).resolve())


def _real(name: str, clones: Path | None, settings: str) -> bool:
    measure, project = REAL[name]
    if clones is None or not (clones / project.name).exists():
        print(f"Not measured. Clone {project.name} into FOLDER/{project.name}, and pass --clones FOLDER.")
        return False
    with tempfile.TemporaryDirectory(prefix="speed-") as folder:
        return measure(project, Path(folder).resolve(), clones.resolve(), settings)


def _other(module: str) -> bool:
    done = subprocess.run([sys.executable, "-m", f"benchmarks.{module}"], stdout=subprocess.PIPE, text=True)
    print(done.stdout, end="")
    return not done.returncode and "missed" not in done.stdout.lower()


if __name__ == "__main__":
    sys.exit(main())
