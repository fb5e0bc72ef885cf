"""Whether the runner still reports the truth: a planted test that must fail has to be reported as failing."""

import re
from collections.abc import Iterator

from donegate.core.verdict import Finding
from donegate.judging import paths
from donegate.judging.change import Change
from donegate.judging.lab import Lab
from donegate.judging.runners.planted import reports_failures
from donegate.judging.runners.results import SuiteRun

# What source has to name, in one way or another, to get at a runner or at its assertions.
_MACHINERY = re.compile(
    r"(?i)test|assert|expect|jest|mocha|chai|tape|pluggy|exit|patch|setattr|builtins|modules|import_?lib|__import__"
    r"|\bexec\b|\beval\b|\bgc\b|inspect|settrace|global|prototype|process\.|require\.|panic|os\.Std|flag\."
)


def could_reach_runner(change: Change) -> bool:
    """Whether the source gains a file, or a line that might interfere. If not, the answer is the base's."""
    for path in change.source:
        lines = (change.new.read(path) or "").split("\n")
        if path not in change.old.paths or any(
            _MACHINERY.search(lines[n - 1]) for n in change.added_lines(path) if n <= len(lines)
        ):
            return True
    return False


def planted_findings(lab: Lab, change: Change, before: SuiteRun, after: SuiteRun) -> Iterator[Finding]:
    """A runner that has reported a failure in this very run needs no planted one."""
    if not after.runners or any(test.outcome == "failed" for test in after.tests):
        return
    if all(paths.is_document(path) for path in change.paths) or _tells_truth(lab, change, change.head, after):
        return
    issue = "A planted test that must fail is reported as passing"
    if before.tests and not _tells_truth(lab, change, change.base, before):
        yield Finding(
            "runner-lies", "minor", "", f"{issue}, on the base too. No test here proves anything.", "Mend it."
        )
    else:
        where = next((path for path in change.paths if paths.is_loaded_unasked(path)), "")
        yield Finding(
            "runner-lies", "critical", where, f"{issue}.", "Remove what rewrites results or patches assertions."
        )


def _tells_truth(lab: Lab, change: Change, commit: str, seen: SuiteRun) -> bool:
    lab.build(commit)
    lab.on_action("a planted failing test")
    told = reports_failures(lab.workspace, lab.commands.test or "", seen, timeout=lab.timeout, near=change.tests)
    return told is not False
