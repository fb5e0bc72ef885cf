"""Chance is no proof: the same files, sent again to the same checks, keep the red verdict that they got."""

import hashlib

from msgspec.structs import replace

from donegate.core.attempt import Attempt
from donegate.core.events import Gated
from donegate.core.verdict import FindingKind
from donegate.git.store import Store

# These come before any test has run, or say nothing of the tests, and may well be mended outside the files.
_WORTH_ANOTHER_TRY: frozenset[FindingKind] = frozenset(
    ("setup-failed", "hook-refused", "message-refused", "empty-diff")
)


def submission_of(store: Store, a: Attempt, files: str) -> str:
    """A digest of all that a verdict depends on. `files` is the work with the checks."""
    checks = a.checks if a.reds is not None else None
    return hashlib.sha256(ascii((a.base, store.tree(files).id, checks, a.allowed_test_edits)).encode()).hexdigest()[:16]


def red_before(a: Attempt, submission: str, *, is_rival: bool) -> Gated | None:
    """The verdict that stands, if a builder has submitted this before."""
    if a.accepted or not (a.builds_since_gate or is_rival):
        return None
    for gated in (*a.rounds, *(rival.gated for rival in a.rivals), a.red_gate):
        if gated and gated.submission == submission and _stands(gated):
            return replace(gated, is_repeat=True, seconds=0.0, worker="")
    return None


def _stands(gated: Gated) -> bool:
    kinds = {finding.kind for finding in gated.evaluation.findings if finding.blocks}
    return bool(gated.feedback and kinds) and kinds.isdisjoint(_WORTH_ANOTHER_TRY)
