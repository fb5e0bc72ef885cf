"""Keeping the environment's secrets out of commits."""

import os

from donegate.core.secrets import Secrets
from donegate.core.verdict import Finding
from donegate.repo.objects import SUBMODULE
from donegate.repo.store import Store

_LONG = 16  # A shorter value without a digit, such as "test-key", is one that honest tests hold too.


def leaked_keys(store: Store, base: str, work: str) -> tuple[Finding, ...]:
    """A finding for each file of `work` that holds a secret value, unless the base has that value already."""
    secrets, objects, findings = Secrets(os.environ), store.objects, []
    for path, _, entry in objects.differences(objects.tree_id(base), objects.tree_id(work)) if secrets else ():
        if entry is None or entry[0] == SUBMODULE:
            continue
        text = os.fsdecode(objects.read(entry[1]).content)
        for value, name in secrets.found_in(f"{text}\n{path}").items():
            if (len(value) >= _LONG or any(map(str.isdigit, value))) and not _is_in(store, base, value):
                line = text.count("\n", 0, max(text.find(value), 0)) + 1
                issue = f"The value of {name} is written here, and would be committed."
                fix = f"Take it out. Read {name} from the environment, and use a made-up value in tests and docs."
                findings.append(Finding("leaked-key", "critical", f"{secrets.mask(path)}:{line}", issue, fix))
    return tuple(dict.fromkeys(findings))


def _is_in(store: Store, commit: str, value: str) -> bool:
    """Through stdin, since every user of the machine can read a command line."""
    return store.git.attempt("grep", "--quiet", "--fixed-strings", "-f", "-", commit, "--", stdin=value)[0] == 0
