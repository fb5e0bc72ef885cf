"""How far a task that is done can be trusted. The report and the board mark and count these kinds apart."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from donegate.core.verdict import Proof

# These are values of the public JSON.
Trust = Literal["proven", "unproven", "failing", "missing", "unjudged"]


class Look(NamedTuple):
    mark: str
    words: str


LOOKS: dict[Trust, Look] = {
    "proven": Look("✓", "proven"),
    "unproven": Look("○", "unproven"),
    "failing": Look("✗", "accepted while failing"),
    "missing": Look("↶", "reverted or missing"),
    "unjudged": Look("x", "ticked but not judged"),
}


def trust_in(proof: Proof | None, failing: Sequence[str]) -> Trust:
    """Of a commit that has landed."""
    if failing:
        return "failing"
    return proof or "unproven"


def tally(trusts: Iterable[Trust | None]) -> str:
    """Return words such as "✓ 9 proven  ○ 1 unproven", which also explain the marks."""
    counts = Counter(trusts)
    return "  ".join(f"{look.mark} {counts[trust]} {look.words}" for trust, look in LOOKS.items() if counts[trust])
