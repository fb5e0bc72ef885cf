"""How much of a change its tests pin down: undo each hunk, mutate each changed line, and see whether a test notices."""

import itertools
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from donegate.core.verdict import Evaluation, Finding, IndicatorResult
from donegate.judging.change import Change
from donegate.judging.observer import Observer, SetupFailed
from donegate.judging.paths import is_code
from donegate.judging.runners.results import Selection, SuiteRun
from donegate.judging.syntax.definitions import same_code
from donegate.judging.syntax.inline import has_inline_tests, swap_inline_tests
from donegate.judging.syntax.mutants import mutants
from donegate.judging.syntax.tests import syntax_error

TestRun = tuple[str, Selection | None]  # A test command, and the part of it to run.
_Result = Literal["noticed", "unnoticed", "untried", "broken"]  # One that does not even load says nothing of the tests.


@dataclass(frozen=True)
class _Mutant:
    path: str
    line: int
    description: str
    text: str


def judge_mutants(observer: Observer, change: Change, runs: Sequence[TestRun], seconds: float) -> Evaluation:
    """`runs` go from the quickest to the widest. A mutant is unnoticed only once all of them have run."""
    deadline = time.monotonic() + seconds
    todo = list(_mutants(change))
    if not todo or not runs:
        return Evaluation()
    clean = [observer.tests(change.head, command, only=only) for command, only in runs]
    results: Counter[_Result] = Counter()
    findings = []
    for mutant in todo:
        outcome = _try(observer, change, mutant, list(zip(runs, clean, strict=True)), deadline)
        results[outcome] += 1
        if outcome == "unnoticed":
            issue = f"No test notices this: {mutant.description}."
            remedy = "Add a test that depends on this line, or take the line out."
            findings.append(Finding("unnoticed-change", "minor", f"{mutant.path}:{mutant.line}", issue, remedy))
    actual = f"{results['noticed']} of {results['noticed'] + results['unnoticed']} mutants noticed"
    actual += f"; no time for {results['untried']} more" if results["untried"] else ""
    result = IndicatorResult("mutation", "quality", "PASS", f"{seconds:g} s of mutants", "none: it informs", actual)
    return Evaluation((result,), tuple(findings))


def _try(
    observer: Observer, change: Change, mutant: _Mutant, runs: list[tuple[TestRun, SuiteRun]], deadline: float
) -> _Result:
    for (command, only), clean in runs:
        left, patience = deadline - time.monotonic(), 3 * clean.seconds + 3
        if left < clean.seconds:
            return "untried"
        try:
            commit = observer.store.edit(change.head, {mutant.path: mutant.text})
            run = observer.tests(commit, command, only=only, timeout=min(patience, left))
        except SetupFailed:
            return "broken"
        if run.timed_out:
            return "noticed" if patience <= left else "untried"
        if len(run.load_errors) > len(clean.load_errors):
            return "broken"
        stopped_passing = clean.passed_ids & {test.id for test in run.tests if test.outcome != "passed"}
        if stopped_passing or (run.exit_code and not clean.exit_code):
            return "noticed"
    return "unnoticed"


def _mutants(change: Change) -> Iterator[_Mutant]:
    """Whole hunks first, then single lines, taking the files in turn so that a short budget reaches each."""
    files = [path for path in change.source if is_code(path) and change.new.read(path)]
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
