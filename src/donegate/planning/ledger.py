"""What the runner saw of a subtask. It lies outside the repository, so nothing typed into a document gets in."""

from pathlib import Path

import msgspec
from msgspec import Struct

from donegate.errors import UserError
from donegate.repo import disk

VERSION = 1
GATES = 3  # Failures in a row, after which the user decides.


class Seen(Struct, frozen=True):
    tree: str
    passed: bool
    actual: str
    output: str
    remedy: str = ""


class Gate(Struct, frozen=True):
    tree: str
    asked: str  # Stands for the checks and criteria that it judged.
    passed: bool


class Ledger(Struct):
    version: int = VERSION
    base: str | None = None  # HEAD, when the subtask was first seen.
    start: str | None = None  # The working tree then, where donegate made the document.
    plan: str = ""  # The file that it was made from.
    spec: str = ""  # That file's text.
    seen: dict[str, list[Seen]] = {}  # By each check's key, the latest run first.
    assumed: dict[str, Seen] = {}
    agreed: dict[str, str] = {}  # The criteria and the plan's checks, by key.
    litter: list[str] = []  # Untracked files that are no part of the work, such as what the checks write.
    gate: Gate | None = None
    failures: int = 0
    # Of a subtask that `run --deep-plan` works:
    task: str = ""  # Its key in the journal.
    parked: str = ""  # Why it waits for the user.
    answers: int = 0  # How many of the user's answers have been dealt with.
    proposal: str = ""  # A correction as the planner restated it, until the user has confirmed it.


class _Versioned(Struct):
    version: int


def load(path: Path) -> Ledger:
    """A damaged ledger is an empty one: evidence can always be gathered again."""
    try:
        data = path.read_bytes()
        if msgspec.json.decode(data, type=_Versioned).version > VERSION:
            raise UserError(f"{path} was written by a newer donegate. Upgrade donegate, or remove that file.")
        return msgspec.json.decode(data, type=Ledger)
    except (FileNotFoundError, msgspec.DecodeError):
        return Ledger()


def save(path: Path, ledger: Ledger) -> None:
    disk.write(path, msgspec.json.encode(ledger))
