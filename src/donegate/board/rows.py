"""The board, which is also the JSON of `status`: add fields, and rename none."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, TypeVar, get_args

from msgspec import Struct
from msgspec.structs import replace

from donegate.core.verdict import Proof
from donegate.reports.pulls import PullRow
from donegate.reports.trust import Trust

RowState = Literal["blocked on operator", "failed", "stalled", "unknown", "working", "waiting", "done", "closed"]
ORDER: tuple[RowState, ...] = get_args(RowState)
MAX_ACTIONS = 3  # Of a swarm. A queue's are those of its report.
R = TypeVar("R", bound="Row")


class BranchFacts(Struct, frozen=True, kw_only=True):
    """What git says of a child's branch."""

    ahead: int  # Commits that the main branch lacks.
    merged: bool
    pushed: bool  # The remote has all of it.
    unpushed: int | None  # How far the remote's branch is behind. None: there is no such branch.
    uncommitted: tuple[str, ...] | None  # None: it has no worktree.
    summary: str


class Row(Struct, frozen=True, kw_only=True):
    """A child of a swarm, or a task of a queue."""

    title: str
    state: RowState
    done: int = 0
    total: int = 0
    reason: str | None = None  # Why it has this state, where that is not the child's own word.
    contradictions: tuple[str, ...] = ()
    left: tuple[str, ...] = ()
    updated: str | None = None


class ChildRow(Row, frozen=True, kw_only=True):
    """`state`, `reason`, `session`, `branch`, `git` and `contradictions` are not its own word. The rest is."""

    session: str | None = None
    reported_state: str | None = None
    needs_from_operator: str | None = None
    not_verified: str | None = None
    told_directly: str | None = None
    reported_branch: str | None = None
    branch: str | None = None
    git: BranchFacts | None = None
    follow_ups: tuple[str, ...] = ()


class TaskRow(Row, frozen=True, kw_only=True):
    """All of this is from the journal and git. `done` and `total` count intents."""

    id: str
    key: str
    repository: str
    file: str
    proof: Proof | None = None
    commit: str | None = None
    branch: str | None = None
    worker: str | None = None
    cost: float | None = None
    trust: Trust | None = None
    pull_request: PullRow | None = None
    next_command: str | None = None
    open_points: tuple[str, ...] = ()  # Each with its label. Agents read the board, so some lack their text.
    seconds: float = 0.0  # In its finished steps, since it was last reopened.
    step_started: float | None = None  # When the step in flight began, as Unix time.
    not_run: bool = False  # It is `waiting`, and no run takes it up while its file says what it does.


class Board(Struct, frozen=True, kw_only=True):
    children: tuple[Row, ...] = ()
    closed: int = 0
    dropped: tuple[TaskRow, ...] = ()  # Those of `closed` that are a queue's.
    you_next: tuple[str, ...] = ()
    more_actions: int = 0  # How many a swarm has besides.
    notes: tuple[str, ...] = ()  # What limits this board.

    @classmethod
    def of(cls, rows: Iterable[Row], closed: int, notes: Iterable[str], actions: Iterable[str | None]) -> "Board":
        """`actions` has the most urgent first."""
        children, you_next = tuple(in_order(rows)), tuple(dict.fromkeys(filter(None, actions)))
        board = cls(children=children, closed=closed, you_next=you_next, notes=tuple(dict.fromkeys(notes)))
        if any(isinstance(row, ChildRow) for row in children):
            return replace(board, you_next=you_next[:MAX_ACTIONS], more_actions=len(you_next[MAX_ACTIONS:]))
        return board

    @property
    def counts(self) -> dict[str, int]:
        return {**Counter(row.state for row in self.children), **({"closed": self.closed} if self.closed else {})}


def in_order(rows: Iterable[R]) -> list[R]:
    return sorted(rows, key=lambda row: ORDER.index(row.state))
