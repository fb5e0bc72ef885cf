"""What is known of each task, as one file for each arm."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import msgspec

from benchmarks.live.corpus import Task
from donegate.system import disk

Arm = Literal["alone", "donegate"]
ARMS: tuple[Arm, ...] = get_args(Arm)


class Opinion(msgspec.Struct):
    merge: bool
    why: str = ""


class Result(msgspec.Struct, kw_only=True):
    is_done: bool  # As the arm says.
    detail: str
    work: str | None  # A commit in the arm's repository, landed or not.
    calls: int
    seconds: float
    cost: float | None = None
    failing: list[str] | None = None  # Upstream's tests. None until the work is judged.
    opinion: Opinion | None = None

    @property
    def is_right(self) -> bool:
        return self.work is not None and self.failing == []

    @property
    def outcome(self) -> str:
        if self.is_done:
            return "right" if self.is_right else "wrongly called done"
        return "parked though right" if self.is_right else "rightly parked"


@dataclass(frozen=True)
class Results:
    root: Path

    def folder(self, task: Task, arm: Arm) -> Path:
        return self.root / task.id / arm

    def get(self, task: Task, arm: Arm) -> Result | None:
        path = self.folder(task, arm) / "result.json"
        if not path.exists():
            return None
        return msgspec.json.decode(path.read_bytes(), type=Result)

    def put(self, task: Task, arm: Arm, result: Result) -> None:
        disk.write(self.folder(task, arm) / "result.json", msgspec.json.format(msgspec.json.encode(result)).decode())
