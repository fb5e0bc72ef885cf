"""A change between two commits, sorted into tests, settings and source, and the trees that mix its two sides."""

import re
from collections.abc import Collection
from functools import cached_property, lru_cache
from pathlib import PurePath

from donegate.git.command import Git
from donegate.git.store import Store
from donegate.git.trees import CommitTree
from donegate.languages import paths, suite_files
from donegate.languages.interface import Purpose
from donegate.languages.manifests import dependencies, is_manifest
from donegate.languages.settings import holds_settings, lists_sources, steers_from_root, swap_settings, with_sources_of
from donegate.languages.syntax.definitions import gone_names, has_symbol, lost_a_parameter
from donegate.languages.syntax.doctests import swap_doctests
from donegate.languages.syntax.inline import has_inline_tests, swap_inline_tests
from donegate.languages.syntax.undo import undo_behaviour

Edits = dict[str, str | tuple[str, str] | None]
_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class Change:
    def __init__(
        self, store: Store, base: str, head: str, also_tests: Collection[str] = (), doctested: Collection[str] = ()
    ) -> None:
        """`also_tests`: test code, whatever its name. `doctested`: source whose examples were seen to run."""
        self._doctested = doctested
        self.store, self.base, self.head = store, base, head
        self.old, self.new = store.tree(base), store.tree(head)
        self.paths = store.changed(base, head)
        self.tests = [path for path in self.paths if paths.is_test(path) or path in also_tests]
        self._others = [path for path in self.paths if path not in self.tests]
        self._hunks: dict[str, list[tuple[range, range]]] = {}

    def between(self, base: str, head: str) -> "Change":
        """A change between edited versions of the two sides, in which the same files are tests."""
        if (base, head) == (self.base, self.head):
            return self
        return Change(self.store, base, head, self.tests, self._doctested)

    def with_tests(self, more: Collection[str]) -> "Change":
        return Change(self.store, self.base, self.head, {*self.tests, *more}, self._doctested)

    @cached_property
    def source(self) -> list[str]:
        return [path for path in self._others if not paths.is_document(path)]

    @cached_property
    def inline(self) -> list[str]:
        """Source files in which the inline tests changed."""
        found = []
        for path in filter(suite_files.may_hold_inline_tests, self.source):
            old, new = self.old.read(path), self.new.read(path)
            has_tests = has_inline_tests(path, old or "") or has_inline_tests(path, new or "")
            if has_tests and (old is None or new is None or swap_inline_tests(path, new, old) != new):
                found.append(path)
        return found

    @cached_property
    def doctests(self) -> list[str]:
        """Source files in which examples that are run as tests changed."""
        texts = {path: (self.old.read(path), self.new.read(path)) for path in self.source if path in self._doctested}
        return [path for path, (old, new) in texts.items() if old and new and swap_doctests(path, new, old) != new]

    def settings(self, purpose: Purpose) -> list[str]:
        """The files in which settings for that purpose changed."""
        return list(self._settings(self.new, self.old, purpose))

    @cached_property
    def manifests(self) -> list[str]:
        """The files in which the dependencies changed."""
        listed = filter(is_manifest, self._others)
        return [p for p in listed if dependencies(p, self.old.read(p)) != dependencies(p, self.new.read(p))]

    @cached_property
    def gone(self) -> set[str]:
        """Names that the source defined and no longer does."""
        return {name for path in self.source for name in gone_names(path, self.old.read(path), self.new.read(path))}

    @cached_property
    def redefined(self) -> set[str]:
        """Those of `gone` that the source still defines, in another file or another form."""
        texts = [(path, self.new.read(path) or "") for path in self.source]
        return {name for name in self.gone if any(has_symbol(path, text, name) for path, text in texts if name in text)}

    def took_parameter_from(self, function: str) -> bool:
        return any(lost_a_parameter(path, self.old.read(path), self.new.read(path), function) for path in self.source)

    @cached_property
    def renames(self) -> dict[str, str]:
        added, removed = (any(path not in side.paths for path in self.paths) for side in (self.old, self.new))
        if not (added and removed):
            return {}
        fields = self.store.git.fields("diff", "-z", "-M", "--name-status", "--diff-filter=R", self.base, self.head)
        return dict(zip(fields[1::3], fields[2::3], strict=True))

    def hunks(self, path: str) -> list[tuple[range, range]]:
        """The old and the new lines of each changed stretch, counted from 0. A renamed file is the same file."""
        if path not in self._hunks:
            before = self._former_name(path)
            text = None if before in self.old.paths else self.new.read(path)
            if text and "\0" not in text:
                self._hunks[path] = [(range(0), range(text.count("\n") + (text[-1] != "\n")))]
            else:
                self._hunks[path] = _hunks(self.store.git, self.old.id, self.new.id, path, before)
        return self._hunks[path]

    def added_lines(self, path: str) -> set[int]:
        return {index + 1 for _, new in self.hunks(path) for index in new}

    def changed_lines(self) -> dict[str, set[int]]:
        """The added lines of each file that has any."""
        return {path: lines for path in self.paths if path in self.new.paths and (lines := self.added_lines(path))}

    def added_text(self, path: str) -> str:
        lines = (self.new.read(path) or "").split("\n")
        return "\n".join(line for _, new in self.hunks(path) for line in lines[new.start : new.stop])

    def removed_text(self, path: str) -> str:
        lines = (self.old.read(self._former_name(path)) or "").split("\n")
        return "\n".join(line for old, _ in self.hunks(path) for line in lines[old.start : old.stop])

    def diff(self) -> str:
        text = self.store.git.raw("diff", "--no-ext-diff", "--no-color", "-M", self.base, self.head)
        return text.decode(errors="replace")

    def new_tests_on_old_code(self) -> str:
        edits = self._test_side(code=self.old, tests=self.new)
        if self.manifests:
            edits |= {path: self.new.entries.get(path) for path in self._others if is_manifest(path)}
        return self.store.variant(self.base, edits, "new tests, old code (they should fail)")

    def old_tests_on_new_code(self, but: Collection[str] = ()) -> str:
        """The base's tests and test settings, with the new code and its dependencies. `but`: globs to leave new."""
        edits = self._test_side(code=self.new, tests=self.old)
        edits = {path: edit for path, edit in edits.items() if not paths.is_covered(path, but)}
        return self.store.variant(self.head, edits, "old tests, new code")

    def with_old_settings(self, purpose: Purpose) -> str:
        edits = self._settings(self.new, self.old, purpose)
        return self.store.variant(self.head, edits, f"the change with the old {purpose} settings")

    def with_behaviour_undone(self) -> str | None:
        """The new tree with all its names, but the old bodies or stubs. None if it changes no body."""
        edits = self.undoing(stubs=True)
        return self.store.variant(self.head, edits, "the new code stubbed out (tests should fail)") if edits else None

    def undoing(self, *, stubs: bool) -> Edits:
        """The edits that give the new source its old bodies and, with `stubs`, empty those that it has added."""
        edits: Edits = {}
        for path in self.source:
            old, new = self.old.read(self._former_name(path)), self.new.read(path)
            if new is not None and (undone := undo_behaviour(path, old, new, stubs=stubs)) is not None:
                edits[path] = undone
        return edits

    @cached_property
    def unswappable(self) -> list[str]:
        """Files whose inline tests cannot be told from their code."""
        texts = {path: (self.old.read(path), self.new.read(path)) for path in self.inline}
        return [p for p, (old, new) in texts.items() if old and new and swap_inline_tests(p, new, old) is None]

    def _former_name(self, path: str) -> str:
        return next((old for old, new in self.renames.items() if new == path), path)

    def _test_side(self, code: CommitTree, tests: CommitTree) -> Edits:
        edits: Edits = {path: tests.entries.get(path) for path in self.tests}
        for path in self.tests:
            if holds_settings(path, "test") and (own := code.read(path)) and (text := tests.read(path)):
                edits[path] = with_sources_of(path, own, text)
        for path in self.inline:
            if (swapped := swap_inline_tests(path, code.read(path), tests.read(path))) is not None:
                edits[path] = swapped
        for path in self.doctests:
            edit = edits.get(path)
            text = edit if isinstance(edit, str) else code.read(path) or ""
            edits[path] = swap_doctests(path, text, tests.read(path) or "")
        return edits | self._settings(code, tests, "test")

    def _settings(self, body: CommitTree, settings: CommitTree, purpose: Purpose) -> Edits:
        edits: Edits = {}
        for path in (p for p in self._others if holds_settings(p, purpose) and not self._only_lists_new_source(p)):
            text, wanted = body.read(path), settings.read(path)
            if wanted is None and steers_from_root(path, purpose):
                wanted = ""  # A file that is new at the root may steer tests that were there before it.
            if (swapped := swap_settings(path, text, wanted, purpose)) != text:
                edits[path] = swapped
        return edits

    def _only_lists_new_source(self, path: str) -> bool:
        """A Makefile builds as well as tests, and the new code does not build without its own files in there."""
        old, new = self.old.read(path), self.new.read(path)
        if old is None or new is None or not lists_sources(path):
            return False
        stems = {PurePath(added).stem for added in self.source if added not in self.old.paths}
        before, after = (
            [w for w in text.split() if w != "\\" and PurePath(w).stem not in stems] for text in (old, new)
        )
        return before == after


@lru_cache(maxsize=256)
def _hunks(git: Git, old: str, new: str, *paths: str) -> list[tuple[range, range]]:
    options = ("--no-ext-diff", "--no-textconv", "--no-color", "-U0", "--inter-hunk-context=0", "-M")
    diff = git("--literal-pathspecs", "diff", *options, old, new, "--", *paths)
    return [(_lines(*numbers[:2]), _lines(*numbers[2:])) for numbers in _HUNK.findall(diff)]


def _lines(start: str, count: str) -> range:
    size = int(count or 1)
    first = int(start) - 1 if size else int(start)
    return range(first, first + size)
