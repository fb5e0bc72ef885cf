"""Work that goes into the user's repository ungated still goes without the environment's secrets."""

import os

from donegate.core.secrets import Secrets
from donegate.repo.store import Store
from donegate.upkeep.keys import leaked_keys


def without_keys(store: Store, base: str, work: str) -> str:
    secrets, tree = Secrets(os.environ), store.tree(work)
    paths = {finding.location.rpartition(":")[0] for finding in leaked_keys(store, base, work)}
    masked = {path: secrets.mask(text) for path in paths if (text := tree.read(path))}
    return store.edit(work, masked, base) if masked else work
