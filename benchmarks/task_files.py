"""How reading a task file grows with its tasks, and how a tick does. Prints ratios from one run."""

import gc
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from donegate.taskfiles.queue import Queue


def phases(count: int, heading: str, line: str) -> str:
    """Ten tasks under each heading."""
    rows = (
        (heading.format(phase=n // 10 + 1) if n % 10 == 0 else "")
        + line.format(n=n + 1, phase=n // 10 + 1, step=n % 10 + 1)
        for n in range(count)
    )
    return "".join(rows)


def records(count: int, **fields: object) -> list[dict[str, object]]:
    return [{"id": f"a-{n}", "title": f"Add thing {n}", "description": "It works.", **fields} for n in range(count)]


def backlog(count: int) -> dict[str, str]:
    text = "---\nid: TASK-{0}\ntitle: Add thing {0}\nstatus: To Do\n---\n## Acceptance Criteria\n- [ ] #1 It works\n"
    return {f"backlog/tasks/task-{n} - Thing.md": text.format(n) for n in range(count)}


FILES: dict[str, Callable[[int], dict[str, str]]] = {
    "loop": lambda n: {"loop-tasks.md": phases(n, "", "- [ ] T{n} | . | Add thing {n} - notes\n")},
    "spec-kit": lambda n: {
        "specs/a/tasks.md": phases(n, "## Phase {phase}: User Story {phase}\n", "- [ ] T{n:03} [P] Add thing {n}\n")
    },
    "kiro": lambda n: {
        ".kiro/specs/a/tasks.md": phases(
            n, "- [ ] {phase}. Add things\n", "- [ ] {phase}.{step} Add thing {n}\n  - _Requirements: 1.1_\n"
        )
    },
    "openspec": lambda n: {
        "openspec/changes/a/tasks.md": phases(n, "## {phase}. Things\n", "- [ ] {phase}.{step} Add thing {n}\n")
    },
    "ralph-fix-plan": lambda n: {"fix_plan.md": phases(n, "## Priority {phase}\n", "- [ ] Add thing {n}\n")},
    "plain": lambda n: {"PLAN.md": phases(n, "", "### Task {n}: Add thing {n}\n- [ ] Step 1: Do it\n")},
    "ralph-prd": lambda n: {"prd.json": json.dumps({"userStories": records(n, passes=False)}, indent=2)},
    "taskmaster": lambda n: {"tasks/tasks.json": json.dumps({"tasks": records(n, status="pending")}, indent=2)},
    "beads": lambda n: {"issues.jsonl": "\n".join(map(json.dumps, records(n, status="open")))},
    "backlog-md": backlog,
}


def measure(format: str, count: int, repeats: int, *, ticks: bool = False) -> float:
    """The least CPU time of reading and planning the file, or else the mean of ticking each unit."""
    times = []
    with tempfile.TemporaryDirectory() as folder:
        root, files = Path(folder), FILES[format](count)
        for repeat in range(repeats):
            for name, text in files.items() if ticks or not repeat else ():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_text(text)
            path = root / ("backlog" if len(files) > 1 else next(iter(files)))
            gc.collect()
            start = time.process_time()
            queue = Queue.find(path, root)
            units = [task.item for task in queue.tasks(root)]
            if ticks:
                start = time.process_time()
                assert all(queue.tick(unit, "done") for unit in units)
            times.append((time.process_time() - start) / (len(units) if ticks else 1))
            assert (queue.format, sum(item.role == "task" for item in queue.items)) == (format, count)
            del queue, units
    return min(times)


def main() -> None:
    print("format          read 1,000  read 10,000  ratio (at most 12)  a tick at 50  at 500")
    for format in FILES:
        small, large = measure(format, 1_000, 5), measure(format, 10_000, 2)
        few, many = (measure(format, count, 1, ticks=True) * 1000 for count in (50, 500))
        verdict = "met" if large <= 12 * small else "missed"
        print(
            f"{format:15} {small:8.2f} s {large:10.2f} s {large / small:6.1f} {verdict:12} {few:9.2f} ms {many:5.2f} ms"
        )


if __name__ == "__main__":
    main()
