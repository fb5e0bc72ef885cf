"""The gate on any range, or on the working tree. It changes nothing in the checkout."""

import contextlib
import dataclasses
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, get_args

from msgspec.structs import replace

from donegate.config import FILE_NAME, Config
from donegate.core.concerns import Concern
from donegate.core.verdict import Evaluation, Finding, Proof, Severity
from donegate.errors import UserError
from donegate.gate.base_failures import Excuses
from donegate.gate.change import Change
from donegate.gate.gate import commands_for, judge
from donegate.gate.migrations import left_ahead
from donegate.gate.mutation import TestRun, judge_mutants
from donegate.gate.observer import Observer
from donegate.gate.progress import Progress
from donegate.gate.provisioning import Provisioning
from donegate.gate.reproof import reprove
from donegate.gate.secrets.history import with_leaks
from donegate.gate.secrets.leaks import LeakFinder
from donegate.gate.sight import require_test_command
from donegate.gate.task_result import IntentResult, TaskResult
from donegate.gate.verify_config import config_at, config_in, ignored_config
from donegate.git.branches import TargetBranch, merge_base, named_commit
from donegate.git.command import Git
from donegate.git.store import Store
from donegate.journal.database import read_state
from donegate.languages.commands import with_only_test
from donegate.system.home import state_folder
from donegate.workspace.services.services import ServiceSetup
from donegate.workspace.workspaces import Workspaces


@dataclass(frozen=True)
class Verification:
    evaluation: Evaluation
    proving_tests: tuple[str, ...]
    base: str
    head: str | None  # None: the working tree.
    is_empty: bool
    names: tuple[str, str] = ("", "")  # BASE and HEAD as they were given.
    meant: str | None = None  # Where BASE is ahead of HEAD: the range that judges BASE's own commits.
    lacks_word: bool = False  # Tests fail on both sides, and nobody has allowed that.
    task: TaskResult | None = None

    @property
    def intents(self) -> tuple[IntentResult, ...]:
        return self.task.intents if self.task else ()

    @property
    def concerns(self) -> tuple[Concern, ...]:
        return self.task.concerns if self.task else ()

    @property
    def proof(self) -> Proof | None:
        if self.evaluation.verdict == "FAIL":
            return None
        if self.task and not self.task.is_proven:
            return "unproven"
        return "proven" if self.proving_tests and not self.lacks_word else "unproven"

    @property
    def findings(self) -> list[Finding]:
        """The worst first."""
        return sorted(self.evaluation.findings, key=lambda finding: get_args(Severity).index(finding.severity))

    def as_json(self) -> dict[str, object]:
        """A public format: add fields, and rename none."""
        shown = ("kind", "severity", "location", "issue", "remediation", "test")
        return {
            "verdict": self.evaluation.verdict,
            "proof": self.proof,
            "proving_tests": self.proving_tests,
            "findings": [{name: getattr(finding, name) for name in shown} for finding in self.findings],
            "indicator_results": self.evaluation.results,
            "intents": self.intents,
            "concerns": [concern.text for concern in self.concerns],
            "base": self.base,
            "head": self.head,
        }


@dataclass(frozen=True)
class VerifyOptions:
    test: str | None = None
    may_change: Collection[str] = ()
    require_proof: bool = False
    mutation_seconds: float = 0
    allow_failing: bool = False
    known_failures: Collection[str] = ()  # Beside those in the base's settings.
    config: Path | None = None  # In place of the base's.
    shows_progress: bool = False


@dataclass(frozen=True)
class Judged:
    """A change after the gate, with what it takes to go on and prove it against a task."""

    change: Change
    config: Config
    workspaces: Workspaces
    evaluation: Evaluation
    may_change: Collection[str]
    announce: Callable[[str], None]


class TaskProver(Protocol):
    """It calls agents, and so lies in a higher band."""

    def require_ready(self, config: Config) -> None: ...

    def prove(self, judged: Judged) -> TaskResult: ...


def verify(
    root: Path, revisions: str, options: VerifyOptions, say: Callable[[str], None], prover: TaskProver | None = None
) -> Verification:
    git, folder = Git(root), state_folder(root)
    left, dots, right = revisions.replace("...", "..").partition("..")
    names = (left, right or ("HEAD" if dots else ""))
    base, named_head = _resolve(git, *names)
    store = Store.open(root, folder)
    change = Change(store, base, named_head or store.snapshot_checkout())
    config = _config(change, options, say)
    if prover:
        prover.require_ready(config)
    evaluation, proving, lacks_word, task = Evaluation(), list[str](), False, None
    workspaces = Workspaces(store, config.sandbox, ServiceSetup.of(config, base))
    tip = named_head or git("rev-parse", "HEAD")
    with contextlib.closing(workspaces), Progress(say if options.shows_progress else lambda _: None) as progress:
        if change.paths:
            commands = commands_for(store, base, change.head, config.verify)
            say(commands.summary())
            log, timeout = folder / "logs" / "verify.log", config.run.check_timeout
            log.unlink(missing_ok=True)
            with workspaces.lease("gate") as workspace:
                observer = Observer(store, workspace, config.verify, commands, timeout, folder / "results", log)
                observer.provisioning = Provisioning.of(store, base, change.head)
                observer.names[base] = "the base"
                observer.on_action = lambda action: progress.follow(action, observer.name_in_hand)
                known_failures = (*config.verify.known_failures, *options.known_failures)
                observer.excuses = Excuses(allowed_earlier(folder), known_failures, options.allow_failing)
                with observer.on_unedited_packages():
                    evaluation, proving, lacks_word = _observe(observer, change, tip, options)
        finder = LeakFinder(store, base, workspaces.private_files(), config.verify.made_up_keys)
        evaluation = with_leaks(evaluation, finder, change.head, tip)
        if prover:
            task = prover.prove(Judged(change, config, workspaces, evaluation, options.may_change, progress.start))
            evaluation, proving = evaluation + task.evaluation, [*proving, *task.proving_tests]
    tests, meant = tuple(dict.fromkeys(proving)), _reversed(git, base, *names)
    is_empty = not change.paths and evaluation.verdict == "PASS"
    result = Verification(evaluation, tests, base, named_head, is_empty, names, meant, lacks_word, task)
    if options.require_proof and result.proof == "unproven":
        finding = Finding("no-proof", "major", next(iter(change.source), ""), *_why_unproven(result))
        return dataclasses.replace(result, evaluation=evaluation + Evaluation(findings=(finding,)), is_empty=False)
    return result


def _config(change: Change, options: VerifyOptions, say: Callable[[str], None]) -> Config:
    config = config_in(options.config) if options.config else config_at(change.store, change.base)
    if options.config is None and (notice := ignored_config(change.store, change.base, config)):
        say(notice)
    if options.test is None:
        return config
    return replace(config, verify=with_only_test(config.verify, options.test))


def _why_unproven(result: Verification) -> tuple[str, str]:
    """The issue and its remedy."""
    if result.task and not result.task.is_proven:
        return "The task could not be checked in full.", "The finding weak-proof says why."
    if result.proving_tests:
        return "Tests that fail on the base too may hide a regression.", "Mend them, or allow them."
    return "No test goes from red to green.", "Add a test that fails without this change."


def allowed_earlier(folder: Path) -> set[str]:
    """The tests that the user has let a run go on without."""
    with contextlib.suppress(UserError):  # A verdict does not depend on a journal that can be read.
        known = read_state(folder).bases.values()
        return {test.id for base in known for test in base.failing if test.is_remembered}
    return set()


def _observe(
    observer: Observer, change: Change, tip: str, options: VerifyOptions
) -> tuple[Evaluation, list[str], bool]:
    if not observer.commands.test:
        require_test_command(observer, change.base)
        require_test_command(observer, change.head)
    judgement = judge(observer, change, may_change=options.may_change)
    evaluation, proving = judgement.evaluation, [test.id for test in judgement.proving]
    if not observer.commands.test and change.source:
        issue = "No test command was found, so no test ran."
        remedy = f"Pass --test, or set [verify] test in {FILE_NAME}."
        evaluation += Evaluation(findings=(Finding("weak-proof", "minor", "", issue, remedy),))
    again, proven_again = reprove(observer, change, tip, evaluation)
    evaluation += again
    suite = (judgement.commands or observer.commands).test
    if options.mutation_seconds and suite and evaluation.verdict == "PASS":
        quick: list[TestRun] = [(suite, judgement.proving)] if judgement.proving else []
        evaluation += judge_mutants(observer, change, [*quick, (suite, None)], options.mutation_seconds)
    if ahead := left_ahead(observer, change):
        others = tuple(finding for finding in evaluation.findings if finding.kind != ahead.kind)
        return replace(evaluation, findings=(*others, ahead)), [], judgement.lacks_word
    return evaluation, proving + proven_again, judgement.lacks_word


def _resolve(git: Git, left: str, right: str) -> tuple[str, str | None]:
    """The merge base, and the head unless that is the working tree."""
    if git.commit_id("HEAD") is None and right in ("", "HEAD"):
        raise UserError("This repository has no commit yet, so there is no base to compare with. Commit first.")
    return merge_base(git, left, right or "HEAD"), named_commit(git, right) if right else None


def _reversed(git: Git, base: str, left: str, right: str) -> str | None:
    """The range the other way round, if the head has no commit of its own and BASE has."""
    if left and git.commit_id(right or "HEAD") == base != git.commit_id(left):
        return f"{right or TargetBranch.current(git).name}..{left}"
    return None
