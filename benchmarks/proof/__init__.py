"""Fakes and their honest twins in four languages, each played through a real `donegate run`.

To run one from a test: `assert play(case, tmp_path).miss is None` for a `case` of `CASES`.
"""

from benchmarks.proof import go, javascript, python, rust
from benchmarks.proof.harness import Outcome, play

CASES = [*python.CASES, *javascript.CASES, *go.CASES, *rust.CASES]

__all__ = ["CASES", "Outcome", "play"]
