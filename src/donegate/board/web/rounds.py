"""What each round changed."""

from collections.abc import Iterable
from typing import NamedTuple

from donegate.core import events as e
from donegate.git.command import Git
from donegate.reports.diff import FileDiff, diff_of

_LINES = 400  # Of each round.


class RoundDiff(NamedTuple):
    files: tuple[FileDiff, ...]
    is_whole: bool  # It is against the base, and not against the round before.


def round_diffs(events: Iterable[e.Event], store: Git) -> dict[float, RoundDiff]:
    """By the time of the build that was judged. Work in which the gate found a secret is left out."""
    diffs = {}
    base = before = ""
    built = None
    for event in events:
        match event:
            case e.Prepared() | e.Rebased():
                base = before = event.base
                built = None
            case e.Built():
                built = event
            case e.Gated() if built and not event.evaluation.has("leaked-secret"):
                start = base if built.rival else before
                diffs[built.at] = RoundDiff(diff_of(store, start, built.work, _LINES), is_whole=start == base)
                before = base if built.rival else built.work
                built = None
    return diffs
