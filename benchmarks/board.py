"""What the board costs with 100 children, and with a journal of 5,000 tasks. Prints ratios from one run."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from donegate.board.read import read_board

CHILDREN, FILES, REPEATS = 100, 50, 7
REPORT = """\
## Definition of Done
- [x] The first half
- [ ] The second half

## Status
- State: working
- Needs from the operator: nothing
- Branch: child/{n}, pushed, not merged
"""


def git(folder: Path, *args: str) -> None:
    subprocess.run(["git", "-C", folder, *args], capture_output=True, check=args[1:2] != ("--verify",))


def commit(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Change")


def make_swarm(root: Path) -> None:
    """Each child has a worktree and two commits. Of ten, one is merged, one squashed, two dirty and five pushed."""
    bullets = (
        f"- Child {n} — session s-{n}; task file tasks/{n}.md; branch child/{n}, worktree ../wt-{n}\n"
        for n in range(CHILDREN)
    )
    git(root.parent, "init", "-q", "--bare", "remote.git")
    git(root.parent, "init", "-qb", "main", root.name)
    git(root, "remote", "add", "origin", "../remote.git")
    commit(root, {"manager.md": "## Swarm\n" + "".join(bullets), **{f"src/{n}.py": f"N = {n}\n" for n in range(FILES)}})
    for n in range(CHILDREN):
        worktree = root.parent / f"wt-{n}"
        git(root, "worktree", "add", "-qb", f"child/{n}", str(worktree))
        commit(worktree, {f"src/part_{n}.py": f"PART = {n}\n"})
        commit(worktree, {f"tasks/{n}.md": REPORT.format(n=n)})
        if n % 10 in (2, 3):
            (worktree / "scratch.txt").write_text("unfinished")
    for n in range(0, CHILDREN, 10):
        git(root, "merge", "-q", "--no-edit", f"child/{n}")
        git(root, "merge", "-q", "--squash", f"child/{n + 1}")
        commit(root, {})
    git(root, "push", "-q", "origin", "main", *(f"child/{n}" for n in range(0, CHILDREN, 2)))
    git(root, "remote", "set-head", "origin", "main")


def child_by_child(root: Path) -> None:
    """The git commands that answer the same questions for one child at a time."""
    git(root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD")
    for n in range(CHILDREN):
        git(root, "show", f"child/{n}:tasks/{n}.md")
        git(root.parent / f"wt-{n}", "status", "--porcelain")
        git(root, "rev-list", "--count", f"origin/main..child/{n}")
        git(root, "branch", "--merged", "origin/main")
        git(root, "rev-parse", "--verify", "--quiet", f"refs/remotes/origin/child/{n}")
        git(root, "remote")


def status(root: Path, *args: str) -> None:
    subprocess.run([sys.executable, "-m", "donegate", "status", *args], cwd=root, capture_output=True, check=True)


def fastest(*jobs: Callable[[], object]) -> list[float]:
    """The jobs take turns, so that other load on the machine falls on all alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(REPEATS):
        for job, taken in zip(jobs, times, strict=True):
            started = time.perf_counter()
            job()
            taken.append(time.perf_counter() - started)
    return [min(taken) for taken in times]


def show(name: str, took: float, against: float, target: float) -> None:
    note = "met" if took <= target * against else "MISSED"
    times = f"{took * 1000:.1f} ms / {against * 1000:.1f} ms"
    print(f"{name}: {took / against:.2f} ({times}; target at most {target:.2g}: {note})")


def measure_swarm(root: Path) -> None:
    make_swarm(root)
    (root / "donegate.toml").write_text("[status]\nsessions = 'echo []'\n")
    rows = read_board(root / "manager.md").children
    assert (len(rows), sum(row.branch.merged for row in rows)) == (CHILDREN, CHILDREN / 5)
    one_by_one, board, command = fastest(
        lambda: child_by_child(root), lambda: read_board(root / "manager.md"), lambda: status(root, "manager.md")
    )
    show(f"{CHILDREN} children, the board / git child by child", board, one_by_one, 1 / 3)
    show(f"{CHILDREN} children, `donegate status` / git child by child", command, one_by_one, 1 / 3)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        os.environ.update(DONEGATE_HOME=str(folder / "state"), GIT_CONFIG_GLOBAL=os.devnull)
        for role in ("AUTHOR", "COMMITTER"):
            os.environ.update({f"GIT_{role}_NAME": "Benchmark", f"GIT_{role}_EMAIL": "benchmark@example.invalid"})
        measure_swarm(folder / "swarm")


if __name__ == "__main__":
    main()
