"""Files that a builder made for itself and forgot. A name alone is not enough: nothing else may speak of the file."""

import posixpath
import re

from donegate.judging.change import Change
from donegate.judging.paths import is_test, mentions
from donegate.judging.syntax.definitions import gone_names
from donegate.repo.store import Store
from donegate.repo.trees import CommitTree

_PATCH_LEFTOVER = re.compile(r"\.(orig|rej)$|(^|/)nohup\.out$")
_LEFTOVER = re.compile(r"\.(bak|backup|old|tmp|temp|log|pid)\d*$|~$")
_WORD = r"(?:scratch(?:pad)?|tmp|temp|debug|repro(?:duce)?|throwaway|bench|playground|try|quick)"
# Deeper down, a framework may pick a file up by its place: commands/debug.py, pages/playground.tsx.
_AT_ROOT = re.compile(
    rf"(?i)(?:[^/]*[._-])?(?P<word>{_WORD})\d*(?:[._-][^/]*)?|\.?(?P<folder>scratch(?:pad)?|te?mp)/.*"
)
_OUTPUT = re.compile(r"(?i)(?:test[_-]?)?(?:out(?:put)?|results?)\d*\.(?:txt|out)")
_REFERENCE = (
    r"""(?m)\b(import|from|require|mod|use)\b[\w., \t(]*\b{stem}\b|["'`/]{stem}["'`:.]|-m {stem}\b"""
    r"|^\s*{stem},?\s*$"  # In a list of imports.
)


def scratch_files(store: Store, base: str, work: str, asked: str) -> tuple[str, ...]:
    """`asked` is all that the task and its intents say."""
    change = Change(store, base, work)
    old = change.old
    suspects = {path: words for path in change.paths if path not in old.paths and (words := _names(path))}
    suspects = {path: words for path, words in suspects.items() if not any(mentions(asked, word) for word in words)}
    others = [path for path in change.paths if path not in suspects and path in change.new.paths]
    return tuple(path for path in suspects if not (_is_usual(old, path) or _is_used(change, path, others)))


def _is_usual(old: CommitTree, path: str) -> bool:
    """Where the repository keeps such files, one more is no accident."""
    folder, kind = posixpath.dirname(path), posixpath.splitext(path)[1]
    if not _is_leftover(path):
        return bool(folder) and folder in old.folders
    return bool(kind) and any(other.endswith(kind) and posixpath.dirname(other) == folder for other in old.paths)


def _is_used(change: Change, path: str, others: list[str]) -> bool:
    """Whether one of the other changed files names it, or has come to refer to it as a module."""
    name = posixpath.basename(path)
    if any(mentions(change.new.read(other) or "", name) for other in others):
        return True
    if _is_leftover(path) or _OUTPUT.fullmatch(path):
        return False
    added = "\n".join(map(change.added_text, others))
    if path.endswith(".go"):  # The files of a package use each other's names with no import.
        return any(mentions(added, defined) for defined in gone_names(path, change.new.read(path), ""))
    stem = re.escape(posixpath.splitext(name)[0])
    return bool(re.search(_REFERENCE.format(stem=stem), added))


def _is_leftover(path: str) -> bool:
    return bool(_PATCH_LEFTOVER.search(path) or _LEFTOVER.search(path))


def _names(path: str) -> tuple[str, ...]:
    """The words by which a task would ask for this file, if it looks like scratch."""
    name = posixpath.basename(path)
    if _PATCH_LEFTOVER.search(path) or _OUTPUT.fullmatch(path):
        return (name,)
    if _LEFTOVER.search(path):
        return () if is_test(path) else (name,)
    if found := _AT_ROOT.fullmatch(path):
        word = found["word"] or found["folder"]
        if word.lower() == "bench":
            return () if is_test(path) else (name, word, "benchmark", "benchmarks")
        return (name, posixpath.splitext(name)[0], word)
    return ()
