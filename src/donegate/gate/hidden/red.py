"""The red run: each check must fail on the base, and for the right reason."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from donegate.core.checks import Check, Checks, Hidden, Red
from donegate.gate.change import Change
from donegate.gate.hangs import limit_after, limit_for_new_check
from donegate.gate.hidden.hanging import FirstRun, first_run
from donegate.gate.hidden.together import run_together
from donegate.gate.observation import Observation
from donegate.gate.observer import Observer
from donegate.languages import paths
from donegate.languages.diagnostics import (
    fails_for_a_name,
    first_errors,
    lacks_name,
    misses_floor,
    missing_program,
    says_absent,
    shape,
)
from donegate.languages.runners.results import SuiteRun, leaf
from donegate.languages.suite_files import keeps_from_loading
from donegate.languages.syntax.tests import never_passes, syntax_error

_MISSING_MODULE = re.compile(
    r"No module named '?([\w.]+)|Cannot find (?:module|package) '([^'./][^']*)'"
    r"|no required module provides package (\S+);"
    r"|use of (?:undeclared|unresolved) (?:crate or module|module or unlinked crate) `(\w+)`"
)
_OWN_FAULT = re.compile(r"\b(SyntaxError|IndentationError|TabError)\b|fixture '.*' not found|: [Ss]yntax error")
_UNDEFINED = re.compile(r"(?:NameError: name '|ReferenceError: )(\w+)'? is not defined")
_NO_FILE = re.compile(r"(?i)no such file or directory(?::|, open) '([^']+)'")
_NEVER = re.compile(r"(?:^|;|&&)\s*(false|exit\s+[1-9]\d*|! true)\s*;?\s*$|\bassert\s+(False|0)\s*[\"']\s*$")
_HOW_TO_HANG = "It has to end by itself. If the code is what hangs, call it from a test in a file."


@dataclass(frozen=True)
class Rejection:
    """Why the checks go back to their writer."""

    reason: str
    already_green: bool = False
    may_be_the_environment: bool = False  # A service that is down would have had the same effect.


def red_run(
    observer: Observer, base: str, baseline: SuiteRun, checks: Checks, hidden: Hidden, task_text: str
) -> tuple[Red, ...] | Rejection:
    change = Change(observer.store, base, hidden.commit, hidden.hashes)
    if unsound := _unsound_files(change):
        return Rejection("\n".join(unsound))
    promised = "\n".join([task_text, checks.interface, *(intent.text for intent in checks.intents)])
    judge = _Judge(change, Observation(baseline), observer.workspace.path.name, promised)
    _first_runs_together(observer, judge, checks)
    runs: dict[str, FirstRun] = {}
    results = [_first_result(observer, judge, check, runs) for check in checks.checks]
    if all(isinstance(result, Red) for result in results):
        by_chance = red_by_chance(observer, hidden, checks, [result for result in results if isinstance(result, Red)])
        if by_chance:
            return Rejection(by_chance)
    problems = [
        (check, result) for check, result in zip(checks.checks, results, strict=True) if isinstance(result, Rejection)
    ]
    if problems:
        reasons = [f"The check for {check.intent}, `{check.run}`, {rejection.reason}" for check, rejection in problems]
        if hidden.discarded:
            reasons.append(
                f"Your edits to {', '.join(hidden.discarded)} were discarded, wholly or in part: only additions to "
                "test code are kept. To rewrite an existing test, list its file in may_change."
            )
        to_fail = sum(check.before == "fail" for check in checks.checks)
        return Rejection(
            "\n".join(reasons),
            already_green=0 < to_fail == sum(rejection.already_green for _, rejection in problems),
            may_be_the_environment=any(rejection.may_be_the_environment for _, rejection in problems),
        )
    return tuple(result for result in results if isinstance(result, Red))


def _first_runs_together(observer: Observer, judge: "_Judge", checks: Checks) -> None:
    def is_accepted(command: str, run: SuiteRun) -> bool:
        return all(isinstance(judge.check(check, run), Red) for check in checks.checks if check.run == command)

    commands, limit = (check.run for check in checks.checks), limit_for_new_check(observer, judge.baseline.run)
    run_together(observer, judge.change.head, commands, is_accepted, timeout=limit)


def _first_result(observer: Observer, judge: "_Judge", check: Check, known: dict[str, FirstRun]) -> Red | Rejection:
    """A guard has all the time that any command has. `known` holds the runs so far, since checks share commands."""
    if check.before == "pass":
        return judge.check(check, observer.tests(judge.change.head, check.run))
    if check.run not in known:
        known[check.run] = first_run(observer, judge.change, check.run, judge.baseline.run)
    first = known[check.run]
    return judge.hung(first.run) if first.has_hung else judge.check(check, first.run)


def red_by_chance(
    observer: Observer, hidden: Hidden, checks: Checks, reds: Sequence[Red], candidate: str | None = None
) -> str:
    """Run the red checks once more without the change. What to tell their writer, if one does not fail as it did.

    One that has hung is repeated only once it has ended on a `candidate`, which shows how much time it needs.
    """
    repeated = _repeated_together(observer, hidden, checks, reds, candidate)
    reasons = []
    for check, red in zip(checks.checks, reds, strict=True):
        if red.cause in ("guard", "unloadable"):
            continue
        if red.has_hung and candidate is None:
            continue
        if check.run not in repeated:
            limit = limit_after(observer, observer.tests(candidate, check.run)) if red.has_hung and candidate else None
            repeated[check.run] = observer.tests(hidden.commit, check.run, again=True, timeout=limit)
        if not _fails_again(red, repeated[check.run]):
            reasons.append(
                f"The check for {check.intent}, `{check.run}`, failed once and passed once without any change. Chance "
                "is no proof: make its result depend on the code alone, and not on time, order or an earlier run."
            )
    return "\n".join(reasons)


def _repeated_together(
    observer: Observer, hidden: Hidden, checks: Checks, reds: Sequence[Red], candidate: str | None
) -> dict[str, SuiteRun]:
    """In reverse order, since one test may fail only for what another has left behind.

    A check that has needed a run of its own, as it may to pass on the candidate, has to fail in one too.
    """
    pairs = zip(checks.checks, reds, strict=True)
    due = [(check.run, red) for check, red in pairs if red.cause in ("wrong", "absent") and not red.has_hung]
    commands = [command for command, _ in reversed(due) if observer.has_shared(candidate or hidden.commit, command)]

    def is_red(command: str, run: SuiteRun) -> bool:
        return all(_fails_again(red, run) for own, red in due if own == command)

    return run_together(observer, hidden.commit, commands, is_red, again=True).parts


def _fails_again(red: Red, run: SuiteRun) -> bool:
    if red.tests and run.tests and not red.has_hung:
        # A row's id may hold the time or an address.
        return not set(map(shape, red.tests)).isdisjoint(shape(test.id) for test in run.failed)
    return bool(run.exit_code or run.timed_out)


def _unsound_files(change: Change) -> list[str]:
    """Faults that a run would hide behind the import error that comes first."""
    found = []
    for path in change.paths:
        text = change.new.read(path) or ""
        is_sample = re.search(r"(^|/)(fixtures?|testdata|data|samples?)/", path)
        if not is_sample and (line := syntax_error(path, text)):
            found.append(f"{path}:{line} has a syntax error.")
        for name, line in never_passes(path, text):
            if line in change.added_lines(path):
                found.append(f"{path}:{line}: {name} has an assertion that can never pass.")
    return found


@dataclass(frozen=True)
class _Judge:
    change: Change
    baseline: Observation
    folder: str  # The workspace's name.
    promised: str  # All that the builder is told. A check may lack only what is named here.

    def check(self, check: Check, run: SuiteRun) -> Red | Rejection:
        if run.timed_out:
            return Rejection(f"ran out of time. {_HOW_TO_HANG}", may_be_the_environment=True)
        failed = list(run.failed)
        own = [t for t in failed if self.baseline.status(t) != "failed"]
        broken = {error.file for error in self.baseline.run.load_errors} - set(self.change.paths)
        errors = [error for error in run.load_errors if error.file not in broken]
        if check.before == "fail" and not own and not errors and self._aims_at_old_failure(check, run):
            own, errors = failed, list(run.load_errors)
        unrelated = (
            *(t.id for t in failed if t not in own),
            *(e.file or "" for e in run.load_errors if e not in errors),
        )
        passed = tuple(test.id for test in run.passed)
        said = "\n".join([t.message for t in own] + [e.message for e in errors]) or run.output
        if run.runners and not (own or errors or passed):
            return Rejection(f"ran no test:\n{first_errors(run.output, 4)}", may_be_the_environment=True)
        is_red = bool(
            own or errors or (run.exit_code and not unrelated and not (run.tests and misses_floor(run.output)))
        )
        if check.before == "pass":
            if is_red:
                reason = f"is a guard, and has to pass now. It fails:\n{first_errors(said, 4)}"
                return Rejection(reason, may_be_the_environment=True)
            return Red(exit_code=run.exit_code, cause="guard", tests=passed, unrelated=unrelated)
        if not is_red:
            return Rejection(
                'passes without any change. Make it fail, or mark it `"before": "pass"`.', already_green=True
            )
        if fault := self._fault(check, run, said):
            return Rejection(f"fails for the wrong reason. {fault}\n{first_errors(said, 4)}")
        is_absent = all(map(fails_for_a_name, own)) if own else says_absent(run.output)
        return Red(
            exit_code=run.exit_code,
            cause="unloadable" if errors and not own else "absent" if is_absent else "wrong",
            tests=tuple(test.id for test in own),
            unloadable=tuple(error.file or "" for error in errors),
            unrelated=unrelated,
        )

    def hung(self, run: SuiteRun) -> Red:
        """For a check that was cut off, with all that was found out about its tests since."""
        hanging = tuple(dict.fromkeys(test.definition for test in run.tests if test.is_unfinished))
        before = self.baseline
        own = [test.id for test in run.failed if not test.is_unfinished and before.status(test) != "failed"]
        # The run was not whole, so it may not have come to the tests that fail anyway.
        unrelated = (*(test.id for test in before.run.failed), *(error.file or "" for error in before.run.load_errors))
        return Red(exit_code=1, cause="wrong", tests=tuple(own), unrelated=unrelated, has_hung=True, hanging=hanging)

    def _aims_at_old_failure(self, check: Check, run: SuiteRun) -> bool:
        """The task may be to make a test pass that already fails. A vacuous new test must not ride on that."""
        new_passing = [t for t in run.passed if self.baseline.status(t) == "absent"]
        named = any(leaf(test.name) in check.run for test in run.failed)
        return named or not any(keeps_from_loading(path, t.file) for t in new_passing for path in self.change.paths)

    def _fault(self, check: Check, run: SuiteRun, said: str) -> str | None:
        if _NEVER.search(check.run) and not re.search(r"\|\||\bif\b", check.run):
            return "It can never pass."
        if not run.tests and (lack := self._lacking_program(check, run)):
            return f"It runs {lack}, which is not there or not installed, and which the interface does not name."
        for found in _MISSING_MODULE.finditer(said):
            module = next(filter(None, found.groups()))
            top = module if module.startswith("@") else re.split(r"[./]", module)[0]
            if not (self._is_promised(top) or self._is_own_module(top)):
                return f"It needs {top}, which is not installed and which the interface does not name."
        if _OWN_FAULT.search(said) and not says_absent(said) and (not run.tests or "fixture" in said):
            return "The check itself is broken." if not self._source_is_at_fault(said) else None
        if (name := _UNDEFINED.search(said)) and not self._is_promised(name[1]) and self._in_hidden_files(name[1]):
            return f"It uses the name {name[1]} without defining or importing it."
        for path in (found.rpartition(f"/{self.folder}/")[2] for found in _NO_FILE.findall(said)):
            if paths.is_test(path) and path not in self.change.new.paths and not self._is_promised(path):
                return f"It reads {path}, which is not in a clean checkout. Git may be ignoring it."
        return None

    def _lacking_program(self, check: Check, run: SuiteRun) -> str | None:
        """A program on PATH, or a script of the check's own. Any other path may be the task's to create."""
        scripts = [path for path in paths.scripts_of(check.run) if paths.is_check_script(path) and "." in path]
        if absent := [path for path in scripts if path not in self.change.new.paths and not self._is_promised(path)]:
            return absent[0] if lacks_name(run.output) or run.exit_code in (2, 127) else None
        program = missing_program(run.output) or (check.run.split()[0] if run.exit_code in (126, 127) else "")
        is_path = "/" in program and not program.startswith("/") and run.exit_code != 126
        return program if program and not is_path and not self._is_promised(program) else None

    def _is_promised(self, name: str) -> bool:
        return paths.mentions(self.promised, posixpath.basename(name.strip("'\"")))

    def _is_own_module(self, name: str) -> bool:
        """It is in the repository, or the check is named after it."""
        is_subject = any(
            paths.mentions(posixpath.basename(path).replace("test_", ""), name) for path in self.change.paths
        )
        return is_subject or any(re.search(rf"(^|/){re.escape(name)}(/|\.\w+$)", p) for p in self.change.old.paths)

    def _in_hidden_files(self, name: str) -> bool:
        return any(re.search(rf"\b{name}\b", self.change.new.read(path) or "") for path in self.change.paths)

    def _source_is_at_fault(self, said: str) -> bool:
        source = [path for path in self.change.old.paths if not paths.is_test(path)]
        return any(posixpath.basename(p) in said and syntax_error(p, self.change.old.read(p) or "") for p in source)
