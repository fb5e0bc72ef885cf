"""A landed commit's evidence, kept as a git note so that it travels with the commit."""

import json
from collections.abc import Mapping

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from donegate.core.attempt import Attempt
from donegate.core.checks import Check, Checks, EvidenceFile, Green, Intent, Red
from donegate.core.concerns import Concern
from donegate.core.events import AgentCall, Landed, total_cost
from donegate.core.migrations import migrated_findings
from donegate.core.state import Progress
from donegate.core.verdict import Evaluation, Finding, IndicatorResult, Proof
from donegate.core.wording import why_unproven
from donegate.errors import UserError
from donegate.git.command import Git, GitError
from donegate.git.history import identity
from donegate.system.text import one_line

VERSION = 1
NOTES = "refs/notes/donegate"
HIDDEN_CHECKS = "hidden checks"  # The `evidence` of an intent's result.


class CheckRecord(Struct, frozen=True):
    check: Check
    red: Red | None
    green: Green | None


class Receipt(Struct, frozen=True, kw_only=True):
    """A stored format: add fields only with defaults."""

    version: int = VERSION
    task: str
    key: str
    title: str
    proof: Proof | None
    why_unproven: str | None
    base: str
    base_tree: str | None
    tree: str | None
    intents: tuple[Intent, ...]
    interface: str
    checks: tuple[CheckRecord, ...]
    hashes: dict[str, str]
    may_change: tuple[str, ...]
    commands: dict[str, str]
    results: tuple[IndicatorResult, ...]
    findings: tuple[Finding, ...]
    rounds: int
    calls: tuple[AgentCall, ...]
    cost: float | None
    failing: tuple[str, ...] = ()  # What its last gate found, if the user accepted it all the same.
    suite_tree: str | None = None  # On which the whole suite ran: its own, or that of the last commit of its batch.
    concerns: tuple[Concern, ...] = ()
    evidence_files: dict[str, EvidenceFile] = {}  # By path: those of the checks that are evidence only.


def receipt_of(progress: Progress, git: Git) -> Receipt:
    a, item = progress.attempt, progress.task.item
    checks = a.checks or Checks((), ())
    gated = a.gated or (None if a.accepted or not a.rounds else a.rounds[-1])
    evaluation = gated.evaluation + a.mutants if gated else Evaluation()
    reds, greens = dict(enumerate(a.reds or ())), dict(enumerate(gated.greens if gated else ()))
    return Receipt(
        task=item.id,
        key=progress.task.lands_as,
        title=item.title,
        proof=a.proof,
        why_unproven=why_unproven(a) if a.proof == "unproven" else None,
        base=a.base,
        base_tree=_tree_of(git, a.base) if a.base else None,
        tree=_tree_of(git, a.candidate) if a.candidate else None,
        intents=checks.intents,
        interface=checks.interface,
        checks=tuple(CheckRecord(c, reds[i], greens.get(i)) for i, c in enumerate(checks.checks) if i in reds),
        hashes=a.hidden.hashes if a.hidden else {},
        may_change=a.may_change + a.allowed_test_edits,
        commands=gated.commands if gated else {},
        results=evaluation.results,
        findings=evaluation.findings + (a.review.findings if a.review else ()),
        rounds=len(a.rounds),
        calls=progress.calls,
        cost=total_cost(progress.calls),
        failing=what_fails(a) if a.accepted else (),
        suite_tree=_suite_tree(git, a),
        concerns=a.concerns,
    )


def _suite_tree(git: Git, a: Attempt) -> str | None:
    if not (a.gated and a.green and a.gated.commands.get("test")) or a.awaits_suite:
        return None
    if a.batch and any(stacked.candidate == a.candidate for stacked in a.batch.stack):
        return _tree_of(git, a.batch.top)
    return _tree_of(git, a.gated.candidate)


def what_fails(a: Attempt) -> tuple[str, ...]:
    """Each fault of the last gate, if that was red. They are in the builder's terms, which show no hidden check."""
    return tuple(one_line(note, 400) for note in a.red_gate.feedback) if a.red_gate else ()


def _tree_of(git: Git, commit: str) -> str | None:
    """None if the commit is gone, or the whole store."""
    try:
        return git.resolve(f"{commit}^{{tree}}")
    except GitError:
        return None


def attach(git: Git, commit: str, receipt: Receipt) -> None:
    note = json.dumps(msgspec.to_builtins(receipt), indent=1)
    git("notes", f"--ref={NOTES}", "add", "--force", "--file=-", commit, stdin=note, env=identity(git))


def read_receipt(git: Git, commit: str) -> Receipt | None:
    note = git.maybe("notes", f"--ref={NOTES}", "show", commit)
    return None if note is None else _parsed(note, commit)


def _parsed(note: str, commit: str) -> Receipt | None:
    try:
        fields = json.loads(note)
        if fields["version"] > VERSION:
            raise UserError(f"A newer donegate wrote the receipt of {commit[:7]}. Upgrade donegate.")
        receipt = msgspec.convert(fields, Receipt)
        return replace(receipt, findings=migrated_findings(receipt.findings))
    except (ValueError, KeyError, TypeError, msgspec.ValidationError):
        return None  # Someone's own note, not a receipt.


def found_landed(git: Git, key: str, commit: str) -> Landed:
    return all_found_landed(git, {key: commit})[key]


def all_found_landed(git: Git, commits: Mapping[str, str]) -> dict[str, Landed]:
    """For tasks that the branch shows as landed, by key. A receipt speaks only for the tree that it was written for."""
    options = ("--no-walk", "--stdin", "--no-show-signature", "--no-notes", f"--notes={NOTES}", "--format=%H %T %N")
    wanted = "".join(f"{commit}\n" for commit in commits.values())
    proofs, failing = {}, {}
    for record in filter(None, git("log", "-z", *options, stdin=wanted).split("\0") if commits else ()):
        commit, tree, note = record.split(" ", 2)
        if (receipt := _parsed(note, commit)) and receipt.tree == tree:
            proofs[commit], failing[commit] = receipt.proof, receipt.failing
    return {
        key: Landed(key, commit, proofs.get(commit), failing=failing.get(commit, ())) for key, commit in commits.items()
    }
