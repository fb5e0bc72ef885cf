"""The build, lint and type commands, and the rules on added lines. Only what the change brings in counts."""

import re
from collections.abc import Collection, Iterator

from donegate.core.verdict import Evaluation, Finding, IndicatorResult
from donegate.judging import paths
from donegate.judging.baseline import lacks_tool, require_runnable
from donegate.judging.change import Change
from donegate.judging.lab import Lab
from donegate.judging.output import first_errors, new_errors, places, without_warnings
from donegate.judging.syntax.rules import check_added_lines
from donegate.process import Finished
from donegate.text import counted

_VENDORED = re.compile(r"(^|/)(vendor|_vendor|third_party|node_modules|dist)/|\.min\.js$")
_CANNOT_PARSE = re.compile(r"(?i)parsing error|syntax ?error|invalid.syntax|\[syntax\]|failed to parse")
_CONFLICT = re.compile(r"^<{7} .*\n(?:.*\n)*?={7}\r?\n(?:.*\n)*?>{7} ", re.MULTILINE)


def static_commands(lab: Lab) -> dict[str, str]:
    named = {"build": lab.commands.build, "lint": lab.commands.lint, "typecheck": lab.commands.typecheck}
    return {name: command for name, command in named.items() if command}


def judge_commands(lab: Lab, change: Change, exempt: Collection[str] = ()) -> Evaluation:
    """Lint errors in `exempt` files alone are listed, and fail nothing: their author is not there to mend them."""
    commands = static_commands(lab)
    runs = {name: lab.run(change.head, command) for name, command in commands.items()}
    results, findings = [], []
    for name, command in commands.items():
        errors = errors_brought_in(lab, change, name, runs[name])
        if not errors and lacks_tool(runs[name]):
            issue = f"`{command}` was detected, but is not installed, so it did not run."
            findings.append(Finding("tool-missing", "minor", "", issue, f'Install it, or set [verify] {name} = "".'))
            continue
        kind, remedy = f"{name}-failed", f"Run `{command}` and fix what it reports."
        where = places("\n".join(errors), change.new.paths)
        if name == "lint" and where and all(_file(place) in exempt for place in where):
            findings.append(Finding(kind, "minor", where[0], "\n".join(errors[:12]), remedy))
            errors = []
        if not errors and name != "build" and (loosened := change.settings("lint")):
            errors = _under_old_settings(lab, change, name)
            kind, remedy, where = "settings-loosened", "Restore the settings, and fix what they report.", loosened
        if errors:
            issue = f"`{command}` reports" + (" under the base's settings" if kind == "settings-loosened" else "")
            findings.append(
                Finding(kind, "major", where[0] if where else "", "\n".join([f"{issue}:", *errors[:12]]), remedy)
            )
        actual = "new errors" if errors else "no errors" if runs[name].ok else "no errors that the change brought in"
        results.append(IndicatorResult(name, "quality", "FAIL" if errors else "PASS", command, "no new errors", actual))
    return Evaluation(tuple(results), tuple(findings))


def _under_old_settings(lab: Lab, change: Change, name: str) -> list[str]:
    """The old settings may not suit the new tools, or a newer language, at all. That is no loosening."""
    errors = errors_brought_in(lab, change, name, lab.run(change.with_old_settings("lint"), static_commands(lab)[name]))
    said = "\n".join(errors)
    files = set(map(_file, places(said, change.new.paths))) - set(change.settings("lint"))
    return errors if files and not _CANNOT_PARSE.search(said) else []


def errors_brought_in(lab: Lab, change: Change, name: str, after: Finished) -> list[str]:
    if after.ok:
        return []
    command = static_commands(lab)[name]
    before = lab.run(change.base, command)
    require_runnable(lab, name, command, before)
    if after.timed_out:
        return [f"It ran out of time after {counted(round(after.seconds), 'second')}."]
    prefix = f"{lab.workspace.path}/"
    old, new = before.output.replace(prefix, ""), after.output.replace(prefix, "")
    found = new_errors(old, new, change.new.paths, change.renames)
    if errors := without_warnings(found):
        return errors
    # The base passed, so something is new: a warning that is set to fail, or an error in words of its own.
    return (found or first_errors(new).splitlines() or [f"exit {after.exit_code}"]) if before.ok else []


def judge_lines(change: Change, exempt: Collection[str] = ()) -> Evaluation:
    findings = tuple(f for path in change.paths if path not in exempt for f in _line_findings(change, path))
    blocking = sum(finding.blocks for finding in findings)
    actual = counted(blocking, "finding")
    result = IndicatorResult("added lines", "quality", "FAIL" if blocking else "PASS", "syntax rules", "none", actual)
    return Evaluation((result,), findings)


def _line_findings(change: Change, path: str) -> Iterator[Finding]:
    text = change.new.read(path)
    if not text or _VENDORED.search(path) or "\0" in text:
        return
    if path not in change.tests and (conflict := _CONFLICT.search(text) if "\n=======" in text else None):
        line = text.count("\n", 0, conflict.start()) + 1
        if line in change.added_lines(path) and "```" not in text[: conflict.start()].rstrip().rsplit("\n", 1)[-1]:
            yield Finding("conflict-marker", "major", f"{path}:{line}", "A merge conflict is left in.", "Resolve it.")
    if not paths.is_document(path):
        yield from check_added_lines(path, text, change.added_lines(path), is_test=path in change.tests)


def _file(place: str) -> str:
    return place.split(":")[0]
