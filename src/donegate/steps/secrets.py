"""Keeping the environment's secrets out of commits."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from donegate.core.secrets import Secrets
from donegate.core.verdict import Finding
from donegate.repo.objects import SUBMODULE, Entry
from donegate.repo.store import Store

_LONG = 16  # A shorter value without a digit, such as "test-key", is one that honest tests hold too.


class _Leak(NamedTuple):
    """A changed file with secrets in its text or its path."""

    path: str
    mode: str
    text: str
    variables: dict[str, str]  # The name of each, by its value.

    def mask(self, text: str) -> str:
        for value, name in self.variables.items():
            text = text.replace(value, f"[{name}]")
        return text


def leaked_secrets(store: Store, base: str, work: str) -> tuple[Finding, ...]:
    """A finding for each secret in a file of `work`, unless the base has that value already."""
    findings = []
    for leak in _leaks(store, base, work):
        for value, name in leak.variables.items():
            line = leak.text.count("\n", 0, max(leak.text.find(value), 0)) + 1
            issue = f"The value of {name} is written here, and would be committed."
            fix = f"Take it out. Read {name} from the environment, and use a made-up value in tests and docs."
            findings.append(Finding("leaked-secret", "critical", f"{leak.mask(leak.path)}:{line}", issue, fix))
    return tuple(dict.fromkeys(findings))


def without_secrets(store: Store, base: str, work: str) -> str:
    """For work that reaches the user's repository without passing the gate: `work` with those values masked."""
    changes: dict[str, Entry | None] = {}
    for leak in _leaks(store, base, work):
        changes[leak.path] = None
        changes[leak.mask(leak.path)] = leak.mode, store.objects.write("blob", os.fsencode(leak.mask(leak.text)))
    return store.edit(work, changes, base) if changes else work


def _leaks(store: Store, base: str, work: str) -> Iterator[_Leak]:
    secrets, objects = Secrets(os.environ), store.objects
    if not secrets:
        return
    for path, _, entry in objects.differences(objects.tree_id(base), objects.tree_id(work)):
        if entry and entry[0] != SUBMODULE:
            text = os.fsdecode(objects.read(entry[1]).content)
            found = secrets.found_in(f"{text}\n{path}")
            if variables := {value: name for value, name in found.items() if _is_new_secret(store, base, value)}:
                yield _Leak(path, entry[0], text, variables)


def _is_new_secret(store: Store, base: str, value: str) -> bool:
    if len(value) < _LONG and not any(map(str.isdigit, value)):
        return False
    # Through stdin, since every user of the machine can read a command line.
    return store.git.attempt("grep", "--quiet", "--fixed-strings", "-f", "-", base, "--", stdin=value)[0] != 0
