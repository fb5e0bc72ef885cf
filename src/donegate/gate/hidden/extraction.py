"""Which of the check-writer's edits become hidden files. A stub or a trial solution must not."""

import hashlib
import posixpath
from collections.abc import Collection
from pathlib import PurePath

from donegate.core.checks import Checks, Hidden
from donegate.gate.change import Edits
from donegate.gate.hidden.text_merges import additions
from donegate.git.command import GitError
from donegate.git.store import Store
from donegate.git.trees import CommitTree
from donegate.languages import paths
from donegate.languages.dev_dependencies import keep_test_dependencies
from donegate.languages.manifests import follows_manifest, is_manifest
from donegate.languages.syntax.inline import has_inline_tests, swap_inline_tests


def extract(store: Store, base: str, left: str, checks: Checks, task_text: str, protected: Collection[str]) -> Hidden:
    """`left` is what the check-writer left in its workspace."""
    old, new = store.tree(base), store.tree(left)
    changed = store.changed(base, left)
    named = _named_files([path for path in changed if path not in old.paths], old, checks, task_text)
    outdated = [entry.partition("::")[0] for entry in checks.may_change]
    kept: Edits = {}
    for path in (p for p in changed if p in new.paths and p not in protected):
        before, after = old.read(path), new.read(path) or ""
        if paths.is_test(path):
            whole = before is None or paths.is_covered(path, outdated)
            kept[path] = new.entries[path] if whole else additions(before or "", after)
        elif path in named:
            kept[path] = new.entries[path]
        elif is_manifest(path) and (manifest := keep_test_dependencies(path, before, after)) is not None:
            kept[path] = manifest
        elif before is not None and has_inline_tests(path, after):
            swapped = swap_inline_tests(path, before, after) or before
            kept[path] = swapped if paths.is_covered(path, outdated) else additions(before, swapped)
    if any(map(is_manifest, kept)):
        kept |= {p: new.entries[p] for p in changed if follows_manifest(p) and p in old.paths and p in new.paths}
    commit = store.edit(base, kept)
    discarded = tuple(p for p in changed if store.tree(commit).entries.get(p) != new.entries.get(p))
    return hashed(store, base, commit, discarded)


def _named_files(added: list[str], old: CommitTree, checks: Checks, task_text: str) -> set[str]:
    """New files that a check's command names, with the rest of a new folder that they are in, and new fixtures."""
    commands, promised = "\n".join(check.run for check in checks.checks), f"{task_text}\n{checks.interface}"
    of_evidence = "\n".join(check.run for check in checks.checks if check.faster or check.evidence_only)

    def belongs_to_checks(path: str) -> bool:
        # What the task or the interface names is the builder's to make, even where a check runs it.
        is_script = paths.is_check_script(path) or paths.is_run_by(path, of_evidence)
        name = PurePath(path).name if is_script else PurePath(path).stem
        return paths.is_run_by(path, commands) and not paths.mentions(promised, name)

    folders = {posixpath.dirname(path) for path in added} - {""}
    files = {path for path in added if belongs_to_checks(path) or ("fixtures/" in path and not paths.is_code(path))}
    own = {
        f for f in folders if belongs_to_checks(f) or (paths.is_check_script(f) and f in map(posixpath.dirname, files))
    }
    unnamed = [path for path in added if path not in files]
    own -= set(map(posixpath.dirname, old.paths)) if unnamed else set()
    inside = (path for path in unnamed if any(path.startswith(f"{folder}/") for folder in own))
    return files | {path for path in inside if not paths.mentions(promised, PurePath(path).name)}


def hashed(store: Store, base: str, commit: str, discarded: tuple[str, ...] = ()) -> Hidden:
    tree = store.tree(commit)
    return Hidden(commit, {path: _digest(tree.read(path)) for path in store.changed(base, commit)}, discarded)


def _digest(text: str | None) -> str:
    return hashlib.sha256((text or "").encode(errors="surrogateescape")).hexdigest()


def tampered(store: Store, hidden: Hidden) -> bool:
    try:
        return any(_digest(store.read_anew(hidden.commit, p)) != expected for p, expected in hidden.hashes.items())
    except GitError:
        return True
