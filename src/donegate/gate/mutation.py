"""How much of a change its tests pin down: undo each hunk, mutate each changed line, and see whether a test notices."""

import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from donegate.core.verdict import Evaluation, Finding, IndicatorResult
from donegate.gate.change import Change
from donegate.gate.observer import Observer, SetupFailed
from donegate.languages.diagnostics import first_errors
from donegate.languages.paths import is_code
from donegate.languages.runners.observe import run_tests
from donegate.languages.runners.results import Selection, SuiteRun
from donegate.languages.syntax.definitions import same_code
from donegate.languages.syntax.inline import has_inline_tests, swap_inline_tests
from donegate.languages.syntax.mutants import mutants
from donegate.languages.syntax.tests import syntax_error

TestRun = tuple[str, Selection | None]  # A test command, and the part of it to run.
_Result = Literal["noticed", "unnoticed", "untried", "broken"]  # One that does not even load says nothing of the tests.


@dataclass(frozen=True)
class _Mutant:
    path: str
    line: int
    description: str
    text: str


@dataclass
class _Trial:
    """One way to run the tests."""

    command: str
    only: Selection | None
    clean: SuiteRun  # On the change itself, in an ordinary sandbox.
    passes_sealed: bool = False

    @property
    def patience(self) -> float:
        return 3 * self.clean.seconds + 3

    def run(self, observer: Observer, commit: str, timeout: float) -> SuiteRun:
        """Past the observer's memory, since what happens in a sealed workspace stands for no other run."""
        observer.build(commit)
        observer.announce(self.command)
        return run_tests(observer.shell, self.command, timeout=timeout, only=self.only, log=observer.log)

    def loads_less(self, run: SuiteRun) -> bool:
        return len(run.load_errors) > len(self.clean.load_errors)

    def passes_less(self, run: SuiteRun) -> bool:
        stopped_passing = self.clean.passed_ids & {test.id for test in run.tests if test.outcome != "passed"}
        return bool(stopped_passing or (run.exit_code and not self.clean.exit_code))


class _FailsWhenSealed(Exception):
    """The tests fail where mutants run even without one, so a failure there would say nothing."""

    def __init__(self, command: str, output: str) -> None:
        self.command, self.output = command, output


def has_mutants(change: Change) -> bool:
    return next(_mutants(change), None) is not None


def judge_mutants(
    observer: Observer,
    change: Change,
    runs: Sequence[TestRun],
    seconds: float,
    *,
    is_over: Callable[[], bool] = lambda: False,
    no_test: str = "No test",
) -> Evaluation:
    """`runs` go from the quickest to the widest. A mutant is unnoticed only once all of them have run.

    If this thread's commands are abandoned because it `is_over`, the results so far stand. `no_test` begins the
    finding on a mutant that goes unnoticed.
    """
    deadline = time.monotonic() + seconds
    todo = list(_mutants(change))
    if not todo or not runs:
        return Evaluation()
    if not observer.workspace.is_sandboxed:
        issue = "No mutant was run: without a sandbox, one could damage your files."
        return not_run(issue, "Get a sandbox to start here; `donegate doctor` says how.")
    trials = [_Trial(command, only, observer.tests(change.head, command, only=only)) for command, only in runs]
    observer.build(change.head)  # While its dependencies can still be fetched.
    results: dict[_Mutant, _Result] = {}
    try:
        with observer.workspace.sealed():
            for mutant in todo:
                results[mutant] = _try(observer, change, mutant, trials, deadline)
    except _FailsWhenSealed as failure:
        issue = (
            f"{len(todo) - len(results)} of {len(todo)} mutants were not judged. They reach no server but those that "
            f"[services] starts on the workspace's ports, and their writes are thrown away. There "
            f"`{failure.command}` fails even without a mutant:\n"
            f"{first_errors(failure.output, 3)}"
        )
        return not_run(issue, "Read the changed lines yourself, and see that a test depends on each.")
    except KeyboardInterrupt:
        if not (is_over() and results):
            raise
    finally:
        observer.forget()
    untried: dict[_Mutant, _Result] = dict.fromkeys(todo, "untried")
    return _evaluation(untried | results, seconds, no_test)


def _evaluation(results: Mapping[_Mutant, _Result], seconds: float, no_test: str) -> Evaluation:
    counts = Counter(results.values())
    judged = counts["noticed"] + counts["unnoticed"]
    if not judged and counts["untried"]:
        issue = f"No mutant was judged: {seconds:g} s are too few for these tests."
        return not_run(issue, "Give them more time, with `verify --mutate` or [run] mutation_seconds.")
    if not judged:
        return not_run("No mutant was judged: none of them could be set up and loaded.", "Read the changed lines.")
    findings = []
    for mutant, result in results.items():
        if result == "unnoticed":
            issue = f"{no_test} notices this: {mutant.description}."
            remedy = "Add a test that depends on this line, or take the line out."
            findings.append(Finding("unnoticed-change", "minor", f"{mutant.path}:{mutant.line}", issue, remedy))
    actual = f"{counts['noticed']} of {judged} mutants noticed"
    if counts["untried"]:
        actual = (
            f"only {judged} of {judged + counts['untried']} mutants were tried in time; {counts['noticed']} noticed"
        )
    outcome = IndicatorResult("mutation", "quality", "PASS", f"{seconds:g} s of mutants", "none: it informs", actual)
    return Evaluation((outcome,), tuple(findings))


def not_run(issue: str, remedy: str) -> Evaluation:
    """A finding and no result, since a result would read as a pass."""
    return Evaluation(findings=(Finding("mutants-not-run", "minor", "", issue, remedy),))


def _try(observer: Observer, change: Change, mutant: _Mutant, trials: Sequence[_Trial], deadline: float) -> _Result:
    for trial in trials:
        if not trial.passes_sealed and deadline - time.monotonic() > 2 * trial.clean.seconds:
            _try_without_mutant(observer, change, trial)
        left = deadline - time.monotonic()
        if not trial.passes_sealed or left < trial.clean.seconds:
            return "untried"
        try:
            purpose = f"a mutant of {mutant.path}:{mutant.line}, {mutant.description} (tests should fail)"
            commit = observer.store.variant(change.head, {mutant.path: mutant.text}, purpose)
            run = trial.run(observer, commit, min(trial.patience, left))
        except SetupFailed:
            return "broken"
        if run.timed_out:
            return "noticed" if trial.patience <= left else "untried"
        if trial.loads_less(run):
            return "broken"
        if trial.passes_less(run):
            return "noticed"
    return "unnoticed"


def _try_without_mutant(observer: Observer, change: Change, trial: _Trial) -> None:
    try:
        run = trial.run(observer, change.head, trial.patience)
    except SetupFailed as failure:
        raise _FailsWhenSealed(failure.command, failure.result.output) from None
    if run.timed_out:
        raise _FailsWhenSealed(trial.command, f"It does not end within {trial.patience:.0f} s.")
    if trial.loads_less(run) or trial.passes_less(run):
        raise _FailsWhenSealed(trial.command, run.output)
    trial.passes_sealed = True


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
