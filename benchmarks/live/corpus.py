"""The list of repositories and their tasks."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from donegate.errors import UserError

Half = Literal["tune", "held-out"]
LARGE = 100  # Lines of source that upstream added or removed.


class Task(msgspec.Struct, forbid_unknown_fields=True):
    id: Annotated[str, msgspec.Meta(pattern=r"^[A-Z]+-\d+$")]  # Agents see it, so it says nothing of the commit.
    commit: str  # Upstream's. The work starts from its first parent.
    lines: int
    text: str  # Its first line is the title.
    left_out: dict[str, str] = {}  # Why upstream's tests whose names contain the key do not judge.

    @property
    def base(self) -> str:
        return f"{self.commit}^"


class Repository(msgspec.Struct, forbid_unknown_fields=True):
    name: str  # As on GitHub.
    half: Half
    tests: list[str]  # Git pathspecs of what is replaced by upstream's for judging.
    task: list[Task]  # The oldest first.


class _Corpus(msgspec.Struct, forbid_unknown_fields=True):
    repository: list[Repository]


def read_corpus(path: Path) -> list[Repository]:
    try:
        return msgspec.toml.decode(path.read_bytes(), type=_Corpus).repository
    except (OSError, UnicodeDecodeError, msgspec.DecodeError) as error:
        raise UserError(f"{path}: this is no list of tasks ({error}).") from None
