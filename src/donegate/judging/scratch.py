"""Files that a builder made for itself and forgot. A name alone is not enough: nothing else may speak of the file."""

import posixpath
import re

from donegate.judging.change import Change
from donegate.judging.paths import is_loaded_unasked, is_test, mentions
from donegate.judging.syntax.definitions import gone_names
from donegate.judging.syntax.tests import find_tests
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
_THE_WORK = r"(?:(?:bug)?fix(?:es)?|bug|issue|changes?|implementation|solution|refactor(?:ing)?)"
_SCRIPT = r"\d*\.(?:py|[cm]?[jt]s|sh|rb|php)"
# Named after the errand, where a real test or tool is named after its subject.
_TRIAL = re.compile(
    rf"(?:(?:test|verify|check|validate|confirm|demo)[_-](?:my[_-]|the[_-])?(?P<of>{_THE_WORK}|edge[_-]cases|manual(?:ly)?)"
    rf"(?:[_-]?\d+)?|(?:manual|final|simple)[_-](?:test|check|verification)){_SCRIPT}"
)
_ROOT_TEST = re.compile(rf"test[_-][\w-]+{_SCRIPT}")
_WRITE_UP = re.compile(
    rf"(?i)(?:[\w-]+[_-])?(?:{_THE_WORK}|task|work|completion|final|verification|test(?:ing)?|pr)[_-]"
    r"(?P<kind>summary|report|notes|results|description|explanation|completed?|made)\.(?:md|txt)"
)
_ASKS_FOR_TESTS = ("test", "tests", "testing", "coverage")
_ASKS_FOR_PROSE = (
    "document",
    "documents",
    "documentation",
    "describe",
    "explain",
    "summarise",
    "summarize",
    "write-up",
)
_REFERENCE = (
    r"""(?m)\b(import|from|require|mod|use)\b[\w., \t(]*\b{stem}\b|["'`/]{stem}["'`:.]|-m {stem}\b"""
    r"|^\s*{stem},?\s*$"  # In a list of imports.
)


def scratch_files(store: Store, base: str, work: str, asked: str) -> tuple[str, ...]:
    """`asked` is all that the task and its intents say."""
    change = Change(store, base, work)
    old = change.old
    added = [path for path in change.paths if path not in old.paths]
    suspects = {path: words for path in added if (words := _names(path))}
    byproducts = {path: words for path in added if path not in suspects and (words := _byproduct_names(change, path))}
    if len(suspects) + len(byproducts) < len(change.paths):  # With nothing else in the change, they are the work.
        suspects |= byproducts
    left = [
        path
        for path in added
        if path in suspects
        and not any(mentions(asked, word) for word in suspects[path])
        and not (_is_usual(old, path) or _was_awaited(change, path))
    ]
    while True:  # A file that stays may use another.
        others = [path for path in change.paths if path not in left and path in change.new.paths]
        unused = [path for path in left if not _is_used(change, path, others)]
        if unused == left:
            return tuple(left)
        left = unused


def _byproduct_names(change: Change, path: str) -> tuple[str, ...]:
    """The words by which a task would ask for this file, if it looks like a trial of the work or a write-up of it."""
    own, old = (path, posixpath.splitext(path)[0]), change.old.paths
    if found := _WRITE_UP.fullmatch(path):
        is_usual = any(map(_WRITE_UP.fullmatch, old))
        return () if is_usual else (*own, found["kind"], *_ASKS_FOR_PROSE)
    trial = _TRIAL.fullmatch(path)
    if not (trial or _ROOT_TEST.fullmatch(path)):
        return ()
    if trial and trial["of"] and any(trial["of"] in re.split(r"[/.]", other) for other in change.new.paths):
        return ()  # The project has a part of that name.
    if not is_test(path):
        return (*own, "script", "scripts", re.split("[_-]", path)[0])
    folders = {posixpath.dirname(other) for other in old if is_test(other) and not is_loaded_unasked(other)}
    has_tests = bool(find_tests(path, change.new.read(path) or ""))
    if not folders or "" in folders or (has_tests and not trial):
        return ()
    return (*own, "script", "scripts", *(_ASKS_FOR_TESTS if has_tests or not trial else ()))


def _was_awaited(change: Change, path: str) -> bool:
    """Whether the base names it already. That says nothing of what a program writes, nor in a run log."""
    if _is_leftover(path) or _OUTPUT.fullmatch(path):
        return False
    return bool(change.store.git.maybe("grep", "-lIwF", "-e", path, change.base, "--", ":!*-run.md"))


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
