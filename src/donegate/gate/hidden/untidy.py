"""Lint and type errors that come from the hidden checks, which the builder cannot see and so cannot mend."""

from collections.abc import Iterable

from donegate.core.verdict import Finding, FindingKind
from donegate.gate.change import Change
from donegate.gate.observer import Observer, SetupFailed
from donegate.gate.static import errors_brought_in, run_static

_COMMANDS: dict[FindingKind, str] = {"lint-failed": "lint", "typecheck-failed": "typecheck"}


def errors_of_checks(observer: Observer, work: Change, findings: Iterable[Finding]) -> str:
    """What to tell their writer of the candidate's errors that the builder's `work` does not have by itself."""
    issues = []
    for finding in findings:
        name = _COMMANDS.get(finding.kind)
        if name and name in observer.static_commands and _is_clean(observer, work, name):
            issues.append(finding.issue)
    if not issues:
        return ""
    return "\n".join(["The task is built now, and the builder could not mend these errors in your files:", *issues])


def _is_clean(observer: Observer, work: Change, name: str) -> bool:
    try:
        return not errors_brought_in(observer, work, name, run_static(observer, work.head, name))
    except SetupFailed:
        return False
