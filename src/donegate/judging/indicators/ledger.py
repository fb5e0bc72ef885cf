"""What `evaluate` remembers of one criteria file between calls: failures in a row, and attestations."""

import contextlib
import fcntl
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from donegate.errors import UserError
from donegate.judging.indicators.measure import Attestation

VERSION = 1


class Attested(msgspec.Struct, frozen=True):
    attestation: Attestation
    trees: tuple[str, ...]  # The tree that was attested, and that tree with the litter of the latest commands.


class Ledger(msgspec.Struct):
    version: int = VERSION
    failures: int = 0
    attested: dict[str, Attested] = {}

    def attest(self, name: str, attestation: Attestation, tree: str) -> None:
        self.attested[name] = Attested(attestation, (tree,))

    def attestations(self, tree: str) -> dict[str, Attestation]:
        return {name: entry.attestation for name, entry in self.attested.items() if tree in entry.trees}

    def carry(self, tree: str, littered: str) -> None:
        """Let what holds for `tree` hold for `littered` too."""
        for name, entry in self.attested.items():
            if tree in entry.trees and littered not in entry.trees:
                self.attested[name] = Attested(entry.attestation, (entry.trees[0], littered))


class _Versioned(msgspec.Struct):
    version: int


@contextlib.contextmanager
def open_ledger(state: Path, criteria: Path | None) -> Iterator[Ledger]:
    """The ledger, under a lock. It is saved however the block ends, so an interrupt loses no attestation."""
    key = hashlib.sha256(os.fsencode(criteria.resolve())).hexdigest()[:16] if criteria else "defaults"
    path = state / "evaluations" / f"{key}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        ledger = _load(path)
        try:
            yield ledger
        finally:
            with path.with_suffix(".new").open("wb") as new:
                new.write(msgspec.json.encode(ledger))
                new.flush()
                os.fsync(new.fileno())
            path.with_suffix(".new").replace(path)


def _load(path: Path) -> Ledger:
    try:
        data = path.read_bytes()
        if msgspec.json.decode(data, type=_Versioned).version > VERSION:
            raise UserError(f"{path}: a newer donegate wrote this. Upgrade donegate.")
        return msgspec.json.decode(data, type=Ledger)
    except FileNotFoundError:
        return Ledger()
    except (ValueError, msgspec.MsgspecError):
        raise UserError(f"{path}: this record is damaged. Delete it; its count and attestations start anew.") from None
