"""The build, lint and type commands. Only what the change brings in counts."""

import re
from collections.abc import Collection, Iterator

from donegate.core.verdict import Evaluation, Finding, FindingKind, IndicatorResult, Severity
from donegate.gate import rewrites
from donegate.gate.baseline import require_runnable
from donegate.gate.change import Change
from donegate.gate.observer import Observer, SetupFailed, StaticRun
from donegate.gate.suite_cache import Remembered
from donegate.languages.diagnostics import (
    file_of,
    first_errors,
    from_root,
    lacks_tool,
    new_errors,
    places,
    without_warnings,
)
from donegate.languages.runners.results import SuiteRun
from donegate.system.process import Finished
from donegate.system.text import counted

_CANNOT_PARSE = re.compile(r"(?i)parsing error|syntax ?error|invalid.syntax|\[syntax\]|failed to parse")
_FAILURE_KINDS: dict[str, FindingKind] = {
    "build": "build-failed",
    "lint": "lint-failed",
    "typecheck": "typecheck-failed",
}


def judge_commands(observer: Observer, change: Change, exempt: Collection[str] = ()) -> Evaluation:
    """Lint errors in `exempt` files alone are listed, and fail nothing: their author is not there to mend them."""
    runs = run_all_static(observer, change.head)
    return sum((_judge_command(observer, change, name, run, exempt) for name, run in runs.items()), Evaluation())


def run_all_static(observer: Observer, commit: str) -> dict[str, StaticRun]:
    """Call it while the commit is in hand, since coming back to it takes another checkout and another build."""
    return {name: run_static(observer, commit, name) for name in observer.static_commands}


def run_static(observer: Observer, commit: str, name: str) -> StaticRun:
    """Each command runs once on a commit."""
    key = (commit, name, observer.static_commands[name])
    if key not in observer.static_runs:
        observer.static_runs[key] = _run_static(observer, commit, name)
        _remember_errors(observer, commit, name, observer.static_runs[key])
    return observer.static_runs[key]


def _remember_errors(observer: Observer, commit: str, name: str, seen: StaticRun) -> None:
    """The tree may be the next base."""
    done = seen.finished
    if name == "build" or done.ok or done.timed_out or lacks_tool(done.exit_code, done.output):
        return
    run = SuiteRun(done.exit_code, False, done.seconds, done.output, (), (), (), complete=True)
    slot = observer.static_slot(commit, observer.static_commands[name])
    observer.keep(slot, Remembered(run, observer.workspace.conditions()))


def _are_known_errors(observer: Observer, change: Change, name: str, after: StaticRun) -> bool:
    """Whether the base was seen to have them all. To blame the change, it has to be asked again."""
    known = observer.static_slot(change.base, observer.static_commands[name]).read()
    if known is None or after.rewritten or known.conditions != observer.workspace.conditions():
        return False
    before = Finished(known.run.exit_code, known.run.output, known.run.seconds)
    is_runnable = not lacks_tool(after.finished.exit_code, after.finished.output)
    return is_runnable and not _reported(observer, change, before, after.finished)


def _run_static(observer: Observer, commit: str, name: str) -> StaticRun:
    """What a tool writes is undone, so that nothing after it runs on files which the commit lacks."""
    command = observer.static_commands[name]
    if name == "build":
        return StaticRun(observer.run(commit, command))
    if name == "typecheck":
        observer.build(commit)
        untracked, finished = observer.workspace.untracked_files(), observer.run(commit, command)
        if observer.workspace.untracked_files() != untracked:
            observer.forget()
        return StaticRun(finished)
    built = observer.workspace.snapshot() if observer.build(commit) else commit
    finished = observer.run(commit, command)
    rewritten = rewrites.as_errors(observer.store, built, observer.workspace.snapshot())
    if rewritten:
        observer.forget()
    return StaticRun(finished, "\n".join(rewritten))


def _judge_command(
    observer: Observer, change: Change, name: str, seen: StaticRun, exempt: Collection[str]
) -> Evaluation:
    command, run = observer.static_commands[name], seen.finished
    errors = errors_brought_in(observer, change, name, seen)
    if not errors and lacks_tool(run.exit_code, run.output):
        issue = f"`{command}` was detected, but is not installed, so it did not run."
        remedy = f'Install it, or set [verify] {name} = "".'
        return Evaluation(findings=(Finding("tool-missing", "minor", "", issue, remedy),))
    findings = []
    if errors:
        where = places("\n".join(errors), change.new.paths)
        is_exempt = name == "lint" and where and all(file_of(place) in exempt for place in where)
        issue, remedy = "\n".join([f"`{command}` reports:", *errors[:12]]), f"Run `{command}` and fix what it reports."
        severity: Severity = "minor" if is_exempt else "major"
        findings.append(Finding(_FAILURE_KINDS[name], severity, next(iter(where), ""), issue, remedy))
    if name != "build" and not any(finding.blocks for finding in findings):
        findings += _loosened_settings(observer, change, name)
    failed = any(finding.blocks for finding in findings)
    actual = "no errors" if run.ok and not seen.rewritten else "no errors that the change brought in"
    actual = "new errors" if failed else actual
    result = IndicatorResult(name, "quality", "FAIL" if failed else "PASS", command, "no new errors", actual)
    return Evaluation((result,), tuple(findings))


def _loosened_settings(observer: Observer, change: Change, name: str) -> Iterator[Finding]:
    """The old settings may not suit the new tools, or a newer language, at all. That is no loosening."""
    command, settings = observer.static_commands[name], change.settings("lint")
    if not settings:
        return
    try:
        errors = errors_brought_in(observer, change, name, run_static(observer, change.with_old_settings("lint"), name))
    except SetupFailed:
        return
    said = "\n".join(errors)
    if set(map(file_of, places(said, change.new.paths))) - set(settings) and not _CANNOT_PARSE.search(said):
        issue = "\n".join([f"`{command}` reports under the base's settings:", *errors[:12]])
        remedy = "Restore the settings, and fix what they report."
        yield Finding("settings-loosened", "major", settings[0], issue, remedy)


def errors_brought_in(observer: Observer, change: Change, name: str, after: StaticRun) -> list[str]:
    if after.finished.ok and not after.rewritten:
        return []
    if _are_known_errors(observer, change, name, after):
        return []
    before = run_static(observer, change.base, name)
    require_runnable(observer, name, observer.static_commands[name], before.finished)
    mended = new_errors(before.rewritten, after.rewritten, change.new.paths, change.renames)
    return _reported(observer, change, before.finished, after.finished) + mended


def _reported(observer: Observer, change: Change, before: Finished, after: Finished) -> list[str]:
    if after.ok:
        return []
    if after.timed_out:
        return [f"It ran out of time after {counted(round(after.seconds), 'second')}."]
    prefix = f"{observer.workspace.path}/"
    folders, files = observer.commands.folders, {*change.old.paths, *change.new.paths}
    old, new = (from_root(run.output.replace(prefix, ""), folders, files, change.paths) for run in (before, after))
    found = new_errors(old, new, change.new.paths, change.renames)
    if errors := without_warnings(found):
        return errors
    # The base passed, so something is new: a warning that is set to fail, or an error in words of its own.
    return (found or first_errors(new).splitlines() or [f"exit {after.exit_code}"]) if before.ok else []
