"""The planner's reading of a document."""

from msgspec import Struct


class Quote(Struct, frozen=True):
    text: str
    line: int = 0  # It only picks among several places with the same words.


class Proposed(Struct, frozen=True):
    id: str
    title: str
    details: str = ""
    criteria: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    manual: bool = False
    quotes: tuple[Quote, ...] = ()


class LeftOut(Struct, frozen=True):
    first: int
    last: int
    why: str


class Reading(Struct, frozen=True):
    tasks: tuple[Proposed, ...]
    left_out: tuple[LeftOut, ...] = ()
