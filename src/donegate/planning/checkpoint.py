"""The runner's part when someone else writes the code: tick a phase, run the layers and the gate, and record them."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import asdict

from donegate.config import FILE_NAME, load_config
from donegate.core.verdict import Evaluation, Finding
from donegate.errors import UserError
from donegate.judging import paths
from donegate.judging.indicators.evaluate import _environment
from donegate.judging.indicators.working_tree import Snapshot
from donegate.judging.verify import Options, verify
from donegate.planning import drafting, gaps
from donegate.planning.desk import Desk, code_files, files_of, identity
from donegate.planning.document import LAYERS
from donegate.planning.install import SETTINGS
from donegate.planning.ledger import GATES
from donegate.planning.route import route
from donegate.planning.standing import Standing, standing
from donegate.planning.subtask import Subtask, runnable, shown
from donegate.process import Folder
from donegate.repo.commands import detect_commands
from donegate.repo.git import Git
from donegate.repo.trees import FolderTree
from donegate.text import one_line


@dataclass
class Outcome:
    standing: Standing
    happened: list[str]
    failed: bool

    def as_json(self) -> dict[str, object]:
        return {**asdict(self.standing), "happened": self.happened, "failed": self.failed}


def checkpoint(
    file: Path | None = None,
    *,
    plan: Path | None = None,
    finding: str | None = None,
    correction: str | None = None,
    say: Callable[[str], None] = lambda _: None,
) -> Outcome:
    """With a plan, a finding or a correction, only that is recorded."""
    if os.environ.get("DONEGATE_ROLE"):
        raise UserError("In a run, donegate records the progress itself. Go on with your task.")
    if plan and (file or finding or correction):
        raise UserError("A plan starts a new subtask, and goes with nothing else. Give the plan alone.")
    if any(text is not None and not text.strip() for text in (finding, correction)):
        raise UserError("The text to record is empty. Say what was found, or what the user has confirmed.")
    if file and not file.name.lower().startswith("subtask"):
        raise UserError(f"{file} is no subtask_*.md, and would be written to. For a plan, use: --plan {file}")
    desk, subtask = _start(plan) if plan else Desk.find(file)
    runner = _Runner(desk, subtask, say)
    if finding:
        desk.finding(subtask, finding)
        runner.happened.append("The finding is in findings.md.")
    if correction:
        runner.correct(correction)
    if plan:
        runner.begin()
    elif not (finding or correction):
        runner.advance()
    return Outcome(standing(desk, subtask), runner.happened, runner.failed)


def _start(path: Path) -> tuple[Desk, Subtask]:
    desk, plan = Desk(Path.cwd()), drafting.read_plan(path)
    commands = detect_commands(FolderTree(desk.folder), load_config(desk.root or desk.folder).verify)
    return desk, drafting.start(desk, path, plan, commands, desk.snapshot().commit)


@dataclass
class _Runner:
    desk: Desk
    subtask: Subtask
    say: Callable[[str], None]
    happened: list[str] = field(default_factory=list)
    failed: bool = False

    def begin(self) -> None:
        self._take_over()
        self.happened.append(f"{self.subtask.name} is the active subtask.")
        if self._assumptions_hold():
            self.happened += [f"Before the gate can pass: {gap}" for gap in self._gaps()]

    def correct(self, text: str) -> None:
        """The criteria are those that the document has now, and the count of failed gates starts again."""
        self._take_over()
        self.subtask.release()
        self.subtask.ledger.gate = None
        self.desk.activate(self.subtask)
        self.subtask.add_phase("The user's correction", [text])
        self.subtask.log(f"The user confirmed a correction: {text}")
        self.desk.progress(self.subtask, f"corrected: {text}")
        self.happened.append("The correction is in the document. Now change the code.")

    def advance(self) -> None:
        desk, subtask = self.desk, self.subtask
        if subtask.read().status == "completed" and subtask.has_passed(desk.tree(subtask)):
            desk.archive(subtask)
            self.happened.append("Nothing has changed since the gate passed. The subtask is in the archive.")
            return
        self._take_over()
        desk.activate(subtask)
        if not self._assumptions_hold():
            return
        if (phase := route(subtask.read()).phase) is not None:
            subtask.tick_phases([phase])
            subtask.log(f"Phase {phase} is written, by its author's word.")
            desk.progress(subtask, f"phase {phase} written")
            self.happened.append(f"Phase {phase} is ticked.")
        if route(subtask.read()).step != "code" and (tested := self._test()):
            self._gate(tested)

    def _take_over(self) -> None:
        ledger = self.subtask.ledger
        if ledger.task and self.desk.is_running:
            raise UserError(f'A run is at work on it. To correct that: donegate answer {Path(ledger.plan).stem} "…"')
        ledger.task = ledger.parked = ""
        if self.subtask.is_archived:
            raise UserError(
                f"{self.subtask.name} is in the archive. Move it back to {self.desk.folder} to work on it again, "
                "or start another with --plan FILE."
            )

    def _assumptions_hold(self) -> bool:
        with checkout_shell(self.desk) as (shell, timeout):
            false = self.subtask.test_assumptions(shell, timeout, trust_results=True)
        if false:
            self.desk.finding(self.subtask, false)
            self._fail(f"Stop: {false}")
        return not false

    def _test(self) -> Snapshot | None:
        """Layer by layer, up to the first that fails. The result is the tree on which all passed."""
        subtask, before = self.subtask, self.desk.snapshot()
        tree, checks = identity(before.files, subtask.ledger), runnable(subtask.read())
        with checkout_shell(self.desk) as (shell, timeout):
            for layer in LAYERS:
                for check in (c for c in checks if c.layer == layer and not subtask.holds(c, tree)):
                    self.say(f"{one_line(check.name, 40)}: {one_line(check.command)}")
                    subtask.test(check, shell, timeout, tree)
                if not all(subtask.holds(check, tree) for check in checks if check.layer == layer):
                    break
        after = self.desk.snapshot()
        tree = self._discount_litter(before, after, tree)
        evaluation, now = subtask.evaluation(tree), identity(after.files, subtask.ledger)
        subtask.record_results(tree)
        self.happened += [f"{one_line(r.indicator)}: PASS" for r in evaluation.results if r.status == "PASS"]
        for finding in evaluation.findings:
            self._fail(f"{finding.issue}\n{finding.remediation}".strip())
        if now != tree:
            changed = _differing(code_files(before.files, subtask.ledger), code_files(after.files, subtask.ledger))
            self._fail(f"These changed while the checks ran, which voids them: {one_line(', '.join(changed))}.")
        return None if self.failed else after

    def _discount_litter(self, before: Snapshot, after: Snapshot, tree: str) -> str:
        """What the checks write is no part of the code, unless git tracks it or it is code that was there before."""
        ledger, written = self.subtask.ledger, _differing(before.files, after.files)
        litter = {p for p in written if p not in before.tracked and not (p in before.files and paths.is_code(p))}
        ledger.litter = sorted({*ledger.litter, *(path for path in litter if not paths.is_code(path))})
        kept = {path: entry for path, entry in after.files.items() if path in litter}
        carried = identity({p: entry for p, entry in before.files.items() if p not in litter} | kept, ledger)
        self.subtask.carry(tree, carried)
        return carried

    def _gate(self, tested: Snapshot) -> None:
        desk, subtask = self.desk, self.subtask
        tree, document = identity(tested.files, subtask.ledger), subtask.read()
        findings = list(gaps.as_evaluation(self._gaps(), subtask.name).findings)
        for path in gaps.untraced(document, self._changed(tested)):
            remedy = 'Add it to the table "Changed file | Checked by", with the check that exercises it.'
            findings.append(
                Finding("untraced", "major", path, f"{path} has changed, and is traced to no check.", remedy)
            )
        for key in sorted(subtask.ledger.agreed.keys() - {check.key for check in runnable(document)}):
            issue = f"A check that the user agreed to was changed or removed: {subtask.ledger.agreed[key]}."
            remedy = "Restore it; or ask the user, and record their word with `donegate checkpoint --correction`."
            findings.append(Finding("check-changed", "major", subtask.name, issue, remedy))
        for seen in subtask.abandoned():
            issue = f"A check failed, and was then changed or removed: {shown(seen)}"
            findings.append(Finding("check-changed", "minor", subtask.name, issue, "Tell the user why."))
        evaluation = subtask.evaluation(tree) + Evaluation(findings=tuple(findings)) + self._verify()
        subtask.record_gate(evaluation, tree)
        blocking = [f"{f.issue} {f.remediation}".strip() for f in evaluation.findings if f.blocks]
        self.happened += [f"Note: {one_line(f.issue, 400)}" for f in evaluation.findings if not f.blocks]
        if evaluation.verdict == "PASS":
            desk.complete(subtask, "the gate passed")
            self.happened.append("Gate result: PASS")
            return
        desk.progress(subtask, f"the gate failed ({subtask.ledger.failures} of {GATES})")
        desk.finding(subtask, f"the gate found: {' '.join(blocking)}")
        if subtask.ledger.failures >= GATES:
            desk.debug_log(subtask, blocking)
        self._fail("\n".join([f"Gate result: FAIL ({subtask.ledger.failures} of {GATES})", *blocking]))

    def _gaps(self) -> list[str]:
        document = self.subtask.read()
        return [*gaps.layer_gaps(document), *gaps.criterion_gaps(document), *gaps.silent_gaps(document)]

    def _changed(self, now: Snapshot) -> list[str]:
        """From the subtask's folder, as its document names them."""
        ledger, store, root = self.subtask.ledger, self.desk.store, self.desk.root
        if store is None or root is None:
            return []
        since = next((c for c in (ledger.start, ledger.base) if c and store.git.commit_id(c)), None)
        changed = _differing(code_files(files_of(store, since) if since else {}, ledger), code_files(now.files, ledger))
        from_init = {FILE_NAME, *SETTINGS} - now.tracked
        return [os.path.relpath(root / path, self.desk.folder) for path in changed if path not in from_init]

    def _verify(self) -> Evaluation:
        """The same gate as `verify`, so that no old test was broken or bent on the way."""
        root, base = self.desk.root, self.subtask.ledger.base
        if not root or not base or Git(root).maybe("merge-base", "HEAD", base) is None:
            return Evaluation()
        result = verify(root, base, Options(), self.say)
        return Evaluation(result.indicators, result.findings)

    def _fail(self, text: str) -> None:
        self.failed = True
        self.happened.append(text)


@contextlib.contextmanager
def checkout_shell(desk: Desk) -> Iterator[tuple[Folder, float]]:
    """The user's own working tree, and the time that a check has in it."""
    with tempfile.TemporaryDirectory(prefix="donegate-") as scratch:
        timeout = load_config(desk.root or desk.folder).run.check_timeout
        yield Folder(desk.folder, Path(scratch), _environment(desk.folder)), timeout


def _differing(old: dict[str, str], new: dict[str, str]) -> list[str]:
    return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
