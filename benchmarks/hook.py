"""What a hook costs where it has nothing to do, beside a bare start of Python. Prints ratios from one run."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET = 3
REPEATS = 60


def main() -> None:
    program = str(Path(sys.executable).with_name("donegate-hook"))
    with tempfile.TemporaryDirectory() as scratch:
        empty, finished = Path(scratch, "empty"), Path(scratch, "finished")
        for root in (empty, finished):
            (root / "src/package").mkdir(parents=True)
            subprocess.run(["git", "init", "-q", root], check=True)
        for number in range(10):
            text = "# Old work\n\nstatus: completed\n\n" + "- [x] A step of it.\n" * 200
            (finished / f"subtask_{number:03}_old_20260101.md").write_text(text)
        cases = {"bare Python": ([sys.executable, "-c", "pass"], empty)}
        for event in ("stop", "session-start"):
            cases[f"{event}, no subtask"] = ([program, event], empty)
            cases[f"{event}, ten completed"] = ([program, event], finished)
        variables = {name: value for name, value in os.environ.items() if not name.startswith(("DONEGATE", "CLAUDE"))}
        variables["DONEGATE_HOME"] = str(Path(scratch, "state"))
        times: dict[str, list[float]] = {name: [] for name in cases}
        for _ in range(REPEATS):  # In turns, so that other work on the machine slows all alike.
            for name, (command, root) in cases.items():
                event = json.dumps({"cwd": str(root / "src/package")}).encode()
                start = time.perf_counter()
                done = subprocess.run(command, input=event, env=variables, capture_output=True, check=True)
                times[name].append(time.perf_counter() - start)
                assert not done.stdout + done.stderr, done
    bare = statistics.median(times.pop("bare Python"))
    print(f"{'bare Python':30} {bare * 1000:5.1f} ms")
    for name, taken in times.items():
        ratio = statistics.median(taken) / bare
        print(f"{name:30} {ratio * bare * 1000:5.1f} ms  x{ratio:.2f}  {'met' if ratio <= TARGET else 'missed'}")


if __name__ == "__main__":
    main()
