"""Files that a builder made for itself and forgot. A name alone is not enough: nothing else may speak of the file."""

import posixpath
import re

from donegate.judging.paths import is_test, mentions
from donegate.repo.store import Store

_PATCH_LEFTOVER = re.compile(r"\.(orig|rej)$|(^|/)nohup\.out$")
_LEFTOVER = re.compile(r"\.(bak|backup|old|tmp|temp|log|pid)\d*$|~$")
_WORD = r"(?:scratch(?:pad)?|tmp|temp|debug|repro(?:duce)?|throwaway|playground|try|quick)"
# Deeper down, a framework may pick a file up by its place: commands/debug.py, pages/playground.tsx.
_AT_ROOT = re.compile(
    rf"(?i)(?:[^/]*[._-])?(?P<word>{_WORD})\d*(?:[._-][^/]*)?|\.?(?P<folder>scratch(?:pad)?|te?mp)/.*"
)
_OUTPUT = re.compile(r"(?i)(?:test[_-]?)?(?:out(?:put)?|results?)\d*\.(?:txt|out)")


def scratch_files(store: Store, base: str, work: str, asked: str) -> tuple[str, ...]:
    """`asked` is all that the task and its intents say."""
    old, new, changed = store.tree(base), store.tree(work), store.changed(base, work)
    suspects = {path: words for path in changed if path not in old.paths and (words := _names(path))}
    suspects = {path: words for path, words in suspects.items() if not any(mentions(asked, word) for word in words)}
    if not suspects:
        return ()
    rest = "\n".join(new.read(path) or "" for path in changed if path not in suspects)
    found = []
    for path in suspects:
        folder, name = posixpath.split(path)
        stem, kind = posixpath.splitext(name)
        is_used = mentions(rest, name) or (not _is_leftover(path) and mentions(rest, stem))
        # Where the repository keeps such files, one more is no accident.
        is_usual = _is_leftover(path) and any(p.endswith(kind) and posixpath.dirname(p) == folder for p in old.paths)
        if not (is_used or (kind and is_usual) or (folder and not _is_leftover(path) and folder in old.folders)):
            found.append(path)
    return tuple(found)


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
        return (name, posixpath.splitext(name)[0], found["word"] or found["folder"])
    return ()
