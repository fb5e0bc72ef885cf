"""Measure what donegate costs beside a yardstick from the same run. Exit 1 if a target is missed."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import parts

OWN = {"loop": parts.loop, "jobs": parts.jobs, "scale": parts.scale, "large": parts.large, "start": parts.start}
# Modules in benchmarks/ that print their own figures.
OTHERS = {"output": "agent_output", "hook": "hook", "board": "board", "task-files": "task_files"}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PART", help=f"of {', '.join(OWN | OTHERS)} (default: all)")
    names = parser.parse_args().names or [*OWN, *OTHERS]
    if unknown := [name for name in names if name not in OWN | OTHERS]:
        parser.error(f"no such part: {', '.join(unknown)}. Choose from {', '.join(OWN | OTHERS)}.")
    print("The agents are scripts: these figures are donegate's own cost, and say nothing of a model's.")
    missed = []
    for name in names:
        print(f"\n[{name}]", flush=True)
        if not (_own(name) if name in OWN else _other(OTHERS[name])):
            missed.append(name)
    print(f"\nMISSED: {', '.join(missed)}" if missed else "\nAll targets are met.")
    return int(bool(missed))


def _own(name: str) -> bool:
    with tempfile.TemporaryDirectory(prefix="speed-") as folder:
        return OWN[name](Path(folder).resolve())


def _other(module: str) -> bool:
    done = subprocess.run([sys.executable, "-m", f"benchmarks.{module}"], stdout=subprocess.PIPE, text=True)
    print(done.stdout, end="")
    return not done.returncode and "missed" not in done.stdout.lower()


if __name__ == "__main__":
    sys.exit(main())
