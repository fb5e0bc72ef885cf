"""The commit that a run would land, as a plan's gate judges it: in a workspace, where a file can be undone."""

from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from donegate.core.attempt import Attempt
from donegate.core.plan_evidence import CheckRun
from donegate.core.verdict import Finding, Severity
from donegate.gate.hidden.feedback import BuilderFeedback
from donegate.gate.observer import Observer, SetupFailed
from donegate.languages import paths
from donegate.languages.manifests import is_manifest
from donegate.plans import gaps
from donegate.plans.checks import LayerCheck
from donegate.plans.document import SubtaskDocument
from donegate.plans.gate import Tracing
from donegate.plans.running import Suite, run_check
from donegate.system.text import one_line

TRACED_FILES = 20  # Each costs a run of the checks.
_REMEDY = "Undo that change if the plan does not need it. If it does, add a test that fails without it."


class CommitInWorkspace:
    stops_at_failure = False  # A builder has few rounds, so it hears of every failure at once.

    def __init__(
        self, observer: Observer, attempt: Attempt, candidate: str, tree: str = "", plan_text: str = ""
    ) -> None:
        """`tree` is the candidate's identity, where a subtask keeps the evidence."""
        self._observer, self._attempt, self._candidate, self._tree = observer, attempt, candidate, tree
        self._suite = Suite(observer.commands.test, observer.excuses, plan_text)

    def run(self, check: LayerCheck) -> CheckRun:
        self._observer.build(self._candidate)
        self._observer.on_action(f"{one_line(check.name, 40)}: {check.command}")
        run = self._run_here(check)
        return replace(
            run,
            actual=self._scrubbed(run.actual, check),
            output=self._scrubbed(run.output, check),
            remedy=self._scrubbed(run.remedy, check),
        )

    def changed_files(self) -> Sequence[str]:
        attempt = self._attempt
        return self._observer.store.changed(attempt.base, attempt.work or attempt.base)

    def trace(self, document: SubtaskDocument, files: Sequence[str]) -> Tracing:
        """Each file is undone alone, to see which check notices."""
        files = [path for path in files if not is_manifest(path)]
        findings, noticed = [], {}
        for path in files[:TRACED_FILES]:
            if check := self._check_that_notices(document, path):
                noticed[path] = check
            else:
                issue = f"{path} has changed, and no check notices when it is undone."
                findings.append(Finding("untraced", _severity_of_unnoticed(document, path), path, issue, _REMEDY))
        for path in files[TRACED_FILES:]:
            findings.append(Finding("untraced", "minor", path, f"{path} has changed, and was not traced.", _REMEDY))
        return Tracing(findings, noticed)

    def _run_here(self, check: LayerCheck) -> CheckRun:
        observer = self._observer
        return observer.despite_outage(
            lambda: run_check(check, observer.shell, observer.timeout, self._tree, self._suite)
        )

    def _check_that_notices(self, document: SubtaskDocument, path: str) -> str | None:
        observer, attempt = self._observer, self._attempt
        original = observer.store.tree(attempt.base).entries.get(path)
        purpose = f"the change with {path} undone (a check should fail)"
        undone = observer.store.variant(self._candidate, {path: original}, purpose)
        try:
            built = observer.build(undone)
        except SetupFailed:
            return "L1, the set-up"
        if built and not built.ok:
            return "L1, the build"
        for check in document.checks:
            if check.tests_behaviour and not self._run_here(check).passed:
                return check.name
        if self._hidden_checks_notice(undone):
            return "the hidden checks"
        if self._suite_notices(undone):
            return "L2, the repository's tests"
        return None

    def _hidden_checks_notice(self, undone: str) -> bool:
        attempt = self._attempt
        if not (attempt.checks and attempt.reds):
            return False
        return any(not self._observer.run(undone, check.run).ok for check in attempt.checks.checks)

    def _suite_notices(self, undone: str) -> bool:
        if not self._observer.commands.test:
            return False
        without = self._observer.tests(undone)
        whole = self._observer.tests(self._candidate)
        if whole.passed_ids - without.passed_ids:
            return True
        return bool(without.exit_code) and not whole.exit_code

    @cached_property
    def _feedback(self) -> BuilderFeedback:
        attempt = self._attempt
        return BuilderFeedback(self._observer.store, attempt.base, attempt.checks, attempt.hidden)

    def _scrubbed(self, text: str, check: LayerCheck) -> str:
        """A layer may run the whole suite, and so print a hidden check's name. Its own command is no secret."""
        command = f"`{one_line(check.command)}` "
        if text.startswith(command):
            return command + self._feedback.scrub(text.removeprefix(command), lines=16)
        return self._feedback.scrub(text, lines=16)


def _severity_of_unnoticed(document: SubtaskDocument, path: str) -> Severity:
    """Where nobody has said how each step could fail silently, even a planned file must be noticed."""
    if not (paths.is_code(path) or path.endswith(".md")):
        return "minor"
    if gaps.is_analysed(document) and gaps.is_listed(path, document.files):
        return "minor"
    return "major"
