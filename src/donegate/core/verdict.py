"""What every judgement is made of: the gate's, `verify`'s and `evaluate`'s."""

from typing import Literal

from msgspec import Struct

Category = Literal["completeness", "quality", "functionality"]
Severity = Literal["critical", "major", "minor"]
Verdict = Literal["PASS", "FAIL"]
Proof = Literal["proven", "unproven"]
# These are stored in journals and receipts, and printed as JSON: add kinds, and rename or remove none.
FindingKind = Literal[
    # The task's checks
    "check-failed",
    "checks-tampered",
    "checks-rewritten",
    "checks-need-test-edits",
    "breaks-earlier-task",
    "empty-diff",
    # The test suite
    "regression",
    "new-test-fails",
    "flaky-test",
    "fails-on-base",
    "load-error",
    "timeout",
    "incomplete-run",
    "tests-not-run",
    "test-command-failed",
    "runner-lies",
    "shared-database",
    # Old tests and settings
    "behaviour-change",
    "test-removed",
    "test-skipped",
    "test-weakened",
    "settings-loosened",
    # The repository's other commands
    "setup-failed",
    "build-failed",
    "lint-failed",
    "typecheck-failed",
    "tool-missing",
    "hook-refused",
    "message-refused",
    # Added lines
    "test-detection",
    "always-equal",
    "patched-assertions",
    "stub",
    "blanket-suppression",
    "conflict-marker",
    "too-large",
    "leaked-secret",
    "key-in-fixture",
    # The strength of the proof
    "no-proof",
    "weak-proof",
    "unnoticed-change",
    "mutants-not-run",
    "receipt-unconfirmed",
    # Agents and indicators
    "review",
    "builder-asks",
    "indicator",
    # Plans
    "layer-failed",
    "untraced",
    "check-changed",
    "plan-gap",
    "gate",
    "parked",
]


class Finding(Struct, frozen=True):
    """Something to fix (critical, major) or to know (minor)."""

    kind: FindingKind
    severity: Severity
    location: str
    issue: str
    remediation: str
    test: str | None = None
    assign_to: str | None = None
    is_allowed: bool = False  # It would block, but `may_change` or the arbiter allows it.
    is_open: bool = False  # Observation could not settle it, so in a run the arbiter does.
    cause: str = ""  # Findings of one kind that share it are shown as one,
    more_tests: tuple[str, ...] = ()  # which names the others' tests here.

    @property
    def blocks(self) -> bool:
        return self.severity != "minor"

    @property
    def tests(self) -> tuple[str, ...]:
        return (self.test, *self.more_tests) if self.test else ()


class IndicatorResult(Struct, frozen=True):
    indicator: str
    category: Category
    status: Verdict
    evidence: str
    target: str
    actual: str


class Evaluation(Struct, frozen=True):
    results: tuple[IndicatorResult, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def verdict(self) -> Verdict:
        if any(result.status == "FAIL" for result in self.results):
            return "FAIL"
        if any(finding.blocks for finding in self.findings):
            return "FAIL"
        return "PASS"

    def has(self, kind: FindingKind) -> bool:
        return any(finding.kind == kind for finding in self.findings)

    def __add__(self, other: "Evaluation") -> "Evaluation":
        return Evaluation(self.results + other.results, self.findings + other.findings)
