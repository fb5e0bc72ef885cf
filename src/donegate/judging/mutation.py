"""How much of a change its tests pin down: undo each hunk, mutate each changed line, and see whether a test notices."""

import itertools
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from donegate.core.verdict import Evaluation, Finding, IndicatorResult
from donegate.judging.change import Change
from donegate.judging.lab import Lab, SetupFailed
from donegate.judging.runners.results import Selection, SuiteRun
from donegate.judging.syntax.inline import has_inline_tests, swap_inline_tests
from donegate.judging.syntax.mutants import mutants
from donegate.judging.syntax.source import same_code
from donegate.judging.syntax.tests import syntax_error

_CODE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|php|rb|sh|c|cc|cpp|java)$")
Probe = tuple[str, Selection | None]  # A test command, and the part of it to run.


@dataclass(frozen=True)
class _Mutant:
    path: str
    line: int
    description: str
    text: str


def judge_mutants(lab: Lab, change: Change, probes: Sequence[Probe], seconds: float) -> Evaluation:
    """`probes` go from the quickest to the widest. A mutant is unnoticed only once all of them have run."""
    deadline = time.monotonic() + seconds
    todo = list(_mutants(change))
    if not todo or not probes:
        return Evaluation()
    clean = [lab.tests(change.head, command, only=only) for command, only in probes]
    noticed, findings = 0, []
    for mutant in todo:
        commit = lab.store.edit(change.head, {mutant.path: mutant.text})
        verdict = _is_noticed(lab, commit, list(zip(probes, clean, strict=True)), deadline)
        noticed += verdict is True
        if verdict is False:
            issue = f"No test notices this: {mutant.description}."
            remedy = "Add a test that depends on this line, or take the line out."
            findings.append(Finding("unnoticed-change", "minor", f"{mutant.path}:{mutant.line}", issue, remedy))
    untried = len(todo) - noticed - len(findings)
    actual = f"{noticed} of {noticed + len(findings)} mutants noticed" + (
        f"; no time for {untried} more" if untried else ""
    )
    result = IndicatorResult("mutation", "quality", "PASS", f"{seconds:g} s of mutants", "none: it informs", actual)
    return Evaluation((result,), tuple(findings))


def _is_noticed(lab: Lab, commit: str, probes: list[tuple[Probe, SuiteRun]], deadline: float) -> bool | None:
    for (command, only), clean in probes:
        left = deadline - time.monotonic()
        if left < clean.seconds:
            return None
        patience = 3 * clean.seconds + 3
        try:
            run = lab.tests(commit, command, only=only, timeout=min(patience, left))
        except SetupFailed:
            return True
        if run.timed_out:
            return True if patience <= left else None
        passing = {test.id for test in clean.tests if test.outcome == "passed"}
        lost = any(test.id in passing and test.outcome != "passed" for test in run.tests)
        if lost or len(run.load_errors) > len(clean.load_errors) or (run.exit_code and not clean.exit_code):
            return True
    return False


def _mutants(change: Change) -> Iterator[_Mutant]:
    """Whole hunks first, then single lines, taking the files in turn so that a short budget reaches each."""
    files = [path for path in change.source if _CODE.search(path) and change.new.read(path)]
    for kind in (_undone_hunks, _mutated_lines):
        for turn in itertools.zip_longest(*(kind(change, path) for path in files)):
            yield from filter(None, turn)


def _undone_hunks(change: Change, path: str) -> Iterator[_Mutant]:
    old, new = change.old.read(path), change.new.read(path) or ""
    before, after = (old or "").split("\n"), new.split("\n")
    for removed, added in change.hunks(path) if old else ():
        text = "\n".join(after[: added.start] + before[removed.start : removed.stop] + after[added.stop :])
        only_tests = has_inline_tests(path, new) and swap_inline_tests(path, text, new) == new
        if not (only_tests or same_code(path, new, text) or syntax_error(path, text)):
            yield _Mutant(path, min(added.start + 1, len(after)), "this hunk undone", text)


def _mutated_lines(change: Change, path: str) -> Iterator[_Mutant]:
    for mutant in mutants(path, change.new.read(path) or "", change.added_lines(path)):
        yield _Mutant(path, mutant.line, mutant.description, mutant.text)
