"""What the change took out of the source, and whether a test or an expectation went with that."""

import difflib
import posixpath
import re
from collections.abc import Callable, Collection, Iterable
from functools import cached_property

from donegate.gate.suite.comparison import Comparison
from donegate.gate.suite.lines import Place, Ran, places
from donegate.languages import paths
from donegate.languages.diagnostics import absence_lines, wrongly_called
from donegate.languages.runners.results import TestResult
from donegate.languages.syntax.hollow import changed_functions, is_whole_branch, is_whole_entry
from donegate.languages.syntax.inline import swap_inline_tests
from donegate.languages.syntax.tables import Expectation

_WORD = re.compile(r"[A-Za-z_][\w-]*")
_MEMBER = re.compile(r"(?<=\.)[A-Za-z_]\w*")
_WORDS_OF_ERRORS = re.compile(r"Error$|^(attribute|import|name|module|is|not|has|no)$")
_PATTERN_SYNTAX = re.compile(r"\\\w|(?<!\\)(?:\[[^]]*\]|\{[^}]*\}|[/.*+?^$|()])")
_ALIKE = 0.6  # From this share of common text, an added line is the new version of a removed one.
_MOST_CANDIDATES = 200


class Removals:
    def __init__(self, suite: Comparison) -> None:
        self._suite, self._change = suite, suite.change

    def is_missed_in(self, failure: str) -> bool:
        """Whether an old test fails for want of a name, a parameter or a file that is gone."""
        change = self._change
        if self.took_parameter(failure):
            return True
        absent = absence_lines(failure)
        removed = (path for path in change.source if path not in change.new.paths and paths.is_code(path))
        if any(paths.mentions(absent, posixpath.basename(path)) for path in removed):
            return True
        missed = {word for word in _WORD.findall(absent) if not _WORDS_OF_ERRORS.search(word)}
        return not missed.isdisjoint(change.gone | self._vanished_names)

    def took_parameter(self, failure: str) -> bool:
        return any(map(self._change.took_parameter_from, wrongly_called(failure)))

    def is_named_by(self, expectation: Expectation) -> bool:
        """Whether it looks at a member, passes a text or expects a text that the source had and no longer has."""
        members = {step for subject in expectation.subjects for step in subject.split(".")[1:]}
        if not members.isdisjoint(self._vanished_names | self._vanished_members):
            return True
        old, new = self._texts
        for values, source in ((expectation.inputs, old), (expectation.expected, self._deleted_text)):
            vanished = (
                text for text in _texts_in(values) if paths.mentions(old, text) and not paths.mentions(new, text)
            )
            if any(paths.mentions(source, text) for text in vanished):
                return True
        # A page or a template has no lines that run. What it has lost may live on in another file.
        for path in (path for path in self._change.source if not paths.is_code(path)):
            was, now = (tree.read(path) or "" for tree in (self._change.old, self._change.new))
            if any(text in was and text not in now for text in _texts_in(expectation.expected)):
                return True
        return False

    def own_lines(
        self, tests: Collection[TestResult], successors: Collection[TestResult], others: Collection[TestResult]
    ) -> set[Place]:
        """The lines in functions that they ran on the base, and that `others` and their successors do not."""
        lines, change = self._suite.lines, self._change
        ran = lines.run_by(change.base, tests) if self.fates else None
        if ran is None or ran.lines.isdisjoint(self.fates):
            return set()
        own = self._in_functions(ran.lines)
        for commit, asked in ((change.base, others), (change.new_tests_on_old_code(), successors)):
            theirs = lines.run_by(commit, asked) if asked and own else Ran()
            own = own & ran.beyond(theirs) if theirs else set()
        return own

    def are_gone(self, own: set[Place]) -> bool:
        """Whether most of the lines are deleted, and none is rewritten."""
        fates = [self.fates[place] for place in own if place in self.fates]
        return bool(fates) and not any(fates) and 2 * len(fates) >= len(own)

    def needs_deleted_branch(self, tests: Collection[TestResult]) -> bool:
        """For want of coverage: whether they fail on the base without the branches that the change deletes."""
        return self._fail_without(tests, is_whole_branch)

    def needs_deleted_entry(self, tests: Collection[TestResult]) -> bool:
        """The same for the entries of a table. Every test runs those as it loads, so coverage cannot tell."""
        return self._fail_without(tests, is_whole_entry)

    def _fail_without(self, tests: Collection[TestResult], is_whole: Callable[[str, str, range], bool]) -> bool:
        change, edits = self._change, dict[str, str]()
        for path in filter(change.old.read, self._suite.lines.source):
            text = change.old.read(path) or ""
            now = (change.new.read(path) or "").split("\n")
            emptied = (old for old, new in change.hunks(path) if not "".join(now[new.start : new.stop]).strip())
            deleted = [range(old.start + 1, old.stop + 1) for old in emptied]
            cut = {number for lines in deleted if is_whole(path, text, lines) for number in lines}
            if cut:
                edits[path] = "\n".join(line for number, line in enumerate(text.split("\n"), 1) if number not in cut)
        purpose = "the base without the deleted lines (the removed tests should fail)"
        seen = self._suite.observe_altered(change.store.variant(change.base, edits, purpose), tests) if edits else None
        return seen is not None and all(seen.status(test) == "failed" for test in tests)

    def are_taken_over(self, own: set[Place], red: Collection[TestResult]) -> bool:
        """Whether some of the lines are rewritten, and tests that went from red to green run what each has become."""
        rewritten = [self.fates[place] for place in own if self.fates.get(place)]
        ran = self._suite.lines.run_by(self._change.head, red) if rewritten else None
        return ran is not None and all(not ran.lines.isdisjoint(now) for now in rewritten)

    @cached_property
    def fates(self) -> dict[Place, set[Place]]:
        """For each line that the change takes out, the added lines that stand for it. None do if it is deleted."""
        fates: dict[Place, set[Place]] = {}
        for path in self._suite.lines.source:
            if path in self._change.old.paths:
                fates |= self._fates_in(path)
        return fates

    def _fates_in(self, path: str) -> dict[Place, set[Place]]:
        change, now = self._change, self._change.renames.get(path, path)
        old, new = (change.old.read(path) or "").split("\n"), (change.new.read(now) or "").split("\n")
        fates: dict[Place, set[Place]] = {}
        for removed, added in change.hunks(now):
            texts = {new[index].strip(): index + 1 for index in added[:_MOST_CANDIDATES] if _WORD.search(new[index])}
            unlike = []
            for index in removed:
                # A line that has only moved is still there.
                fates[path, index + 1] = set(self._added.get(old[index].strip(), ()))
                if alike := difflib.get_close_matches(old[index].strip(), texts, 1, _ALIKE):
                    fates[path, index + 1] = {(now, texts.pop(alike[0]))}
                elif not fates[path, index + 1]:
                    unlike.append(index + 1)
            fates |= {(path, line): places(now, texts.values()) for line in unlike}
        return fates

    @cached_property
    def _added(self) -> dict[str, set[Place]]:
        found: dict[str, set[Place]] = {}
        for path in self._suite.lines.source:
            lines = (self._change.new.read(path) or "").split("\n")
            for number in self._change.added_lines(path):
                found.setdefault(lines[number - 1].strip(), set()).add((path, number))
        return found

    def _in_functions(self, ran: set[Place]) -> set[Place]:
        """Without what runs as a file loads, where its language lets that be told."""
        inside: set[Place] = set()
        for path in {path for path, _ in ran}:
            numbers = {line for file, line in ran if file == path}
            functions = changed_functions(path, self._change.old.read(path) or "", numbers)
            bodies = numbers if functions is None else {line for function in functions for line in function.lines}
            inside |= places(path, numbers & bodies)
        return inside

    @cached_property
    def _texts(self) -> tuple[str, str]:
        """The changed source on both sides, without the tests that are in it."""
        sides = []
        for tree in (self._change.old, self._change.new):
            texts = {path: tree.read(path) or "" for path in self._change.source}
            texts |= {path: swap_inline_tests(path, texts[path], "") or texts[path] for path in self._change.inline}
            sides.append("\n".join(texts.values()))
        return sides[0], sides[1]

    @cached_property
    def _deleted_text(self) -> str:
        """The deleted lines of code, and all that other source files, such as templates, have lost."""
        change = self._change
        lines = {path: (change.old.read(path) or "").split("\n") for path in self._suite.lines.source}
        deleted = [lines[path][line - 1] for (path, line), now in self.fates.items() if not now]
        return "\n".join([*deleted, *(change.removed_text(path) for path in change.source if path not in lines)])

    @cached_property
    def _vanished_names(self) -> set[str]:
        old, new = (set(_WORD.findall(text)) for text in self._texts)
        return old - new

    @cached_property
    def _vanished_members(self) -> set[str]:
        old, new = (set(_MEMBER.findall(text)) for text in self._texts)
        return old - new


def _texts_in(values: Iterable[str]) -> list[str]:
    """The strings among literal values, and of each pattern its longest plain stretch. Short ones say nothing."""
    texts = []
    for value in values:
        if value.startswith('"'):
            texts.append(value[1:-1])
        elif value.startswith("/"):
            texts.append(max(_PATTERN_SYNTAX.split(value), key=len).replace("\\", ""))
    return [text for text in texts if len(text) > 2]
