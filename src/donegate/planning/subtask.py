"""One subtask: its document, its ledger, and the only code that writes evidence to either."""

import hashlib
import re
from collections.abc import Callable, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from donegate.core.verdict import Evaluation, Finding, IndicatorResult, Verdict
from donegate.home import state_folder
from donegate.planning import document as parts
from donegate.planning import ledger, locate
from donegate.planning.checks import Check, observe
from donegate.planning.document import LAYERS, Document
from donegate.planning.ledger import GATES, Gate, Ledger, Seen
from donegate.planning.page import Page, code_span, is_blank, table_text
from donegate.process import Shell
from donegate.repo import disk
from donegate.text import fenced, one_line, plain

_CONFIDENCE = {"L4": "95% or more", "L3": "70–85%", "L2": "70–85%", "L1": "50–70%", None: "30%"}


class Subtask:
    def __init__(self, folder: Path, path: Path) -> None:
        self.folder, self.path, self.name = folder, path, path.name
        self._state = state_folder(folder)

    @cached_property
    def ledger(self) -> Ledger:
        return ledger.load(self._state / "subtasks" / f"{self.name}.json")

    def save(self) -> None:
        ledger.save(self._state / "subtasks" / f"{self.name}.json", self.ledger)

    @property
    def copy(self) -> Path:
        """It exists for as long as the Stop hook holds agents to this subtask."""
        return self._state / locate.WATCHED / self.name

    def watch(self, head: str | None, *, with_checks: bool = False) -> None:
        """From now on it is active, whatever is typed. Its criteria and a plan's checks are the user's, and stay.

        So do, `with_checks`, those of a document that is first seen, unless their Expected may be a description.
        """
        document = self.read()
        agreed = document.criteria
        if not self.copy.exists():
            self.ledger.agreed, self.ledger.failures, self.ledger.base = {}, 0, self.ledger.base or head
            exact = [check for check in document.checks if with_checks and not check.fault and check.is_exact]
            agreed = runnable(document) if self.ledger.plan else [*agreed, *exact]
        self.ledger.agreed |= {check.key: f"{check.name}: {check.written}" for check in agreed if not check.fault}
        self.save()
        disk.write(self.copy, self.path.read_bytes())

    def release(self) -> None:
        self.copy.unlink(missing_ok=True)

    def read(self) -> Document:
        return Document(Page.read(self.path))

    def edit(self, change: Callable[[Document], Page]) -> None:
        """The file is read anew for each edit, since others may write to it while a check runs."""
        change(self.read()).write(self.path)

    def set_status(self, status: str) -> None:
        def change(document: Document) -> Page:
            page = document.page
            if found := locate.find_status(page.text):
                return Page(page.text[: found.start("status")] + status + page.text[found.end("status") :])
            below = page.title.start + 1 if page.title else 0
            below += page.prose[below : below + 1] != [] and page.prose[below].startswith("===")
            return page.spliced(below, below, f"\nstatus: {status}" if below else f"status: {status}\n")

        if self.read().status != status:
            self.edit(change)

    def log(self, text: str) -> None:
        line = f"- {date.today()}: {harmless(text)}"
        self.edit(lambda document: document.page.added_under(parts.LOG, "## Progress Log", line))

    def add_phase(self, title: str, steps: Sequence[str]) -> None:
        def change(document: Document) -> Page:
            number = max((phase.number for phase in document.phases), default=0) + 1
            last = document.phases[-1].section if document.phases else None
            plan = document.page.find(parts.STEPS)
            level = min(last.level, 6) if last and last != plan else plan.level + 1 if plan else 3
            boxes = "\n".join(f"- [ ] Step {number}.{n}: {harmless(step)}" for n, step in enumerate(steps, 1))
            text = f"{'#' * level} Phase {number}: {title}\n\n{boxes}"
            return document.page.added(text, last) if last else document.page.added_under(parts.STEPS, "## Plan", text)

        self.edit(change)

    def tick_phases(self, numbers: Sequence[int]) -> None:
        def change(document: Document) -> Page:
            phases = (phase for phase in document.phases if phase.number in numbers)
            return document.page.ticked({step.line: True for phase in phases for step in phase.open_steps})

        self.edit(change)

    def test_assumptions(self, shell: Shell, timeout: float, *, trust_results: bool = False) -> str | None:
        """The first one that is false, with what its command showed. They are about the code before the change, so
        one that has held is not run again; nor, with `trust_results`, one whose result the document came with."""
        false = None
        for assumption in self.read().assumptions:
            check, earlier = assumption.check, self.ledger.assumed.get(assumption.check.key)
            is_settled = earlier.passed if earlier else trust_results and not is_blank(assumption.result)
            if not check.command or is_settled:
                continue
            seen = self.ledger.assumed[check.key] = _run(check, shell, timeout, "")
            self.save()
            self.edit(self._with_assumed)
            if not seen.passed:
                false = false or f"the assumption is false: {one_line(check.name)} ({shown(seen)})"
        return false

    def _with_assumed(self, document: Document) -> Page:
        page, lines = document.page, []
        for assumption in document.assumptions:
            check, table = assumption.check, assumption.table
            if seen := self.ledger.assumed.get(check.key):
                result = f"{'holds' if seen.passed else 'FALSE'}: {code_span(shown(seen))}"
                column = table.column("^result|^actual|结果", first=2) if table else None
                is_ours = is_blank(assumption.result) or assumption.result.startswith(("holds: ", "FALSE: "))
                if table and column and is_ours:
                    page = page.with_cells(check.line, {column: result})
                else:
                    lines.append(f"> {one_line(check.name, 80)}: {result}")
        return page.with_block("assumptions", parts.ASSUMPTIONS, "", "\n>\n".join(lines)) if lines else page

    def test(self, check: Check, shell: Shell, timeout: float, tree: str, scrub: Callable[[str], str] = str) -> None:
        """The run before it is kept too: of a fork's two builders, either may be picked."""
        seen = _run(check, shell, timeout, tree)
        seen = replace(seen, actual=scrub(seen.actual), output=scrub(seen.output), remedy=scrub(seen.remedy))
        self.ledger.seen[check.key] = [seen, *self.ledger.seen.get(check.key, [])[:1]]

    def carry(self, old: str, new: str) -> None:
        """The same code has a new identity, since some files no longer count."""
        for runs in self.ledger.seen.values():
            runs[:] = [replace(seen, tree=new) if seen.tree == old else seen for seen in runs]

    def evidence(self, check: Check, tree: str) -> Seen | None:
        return next((seen for seen in self.ledger.seen.get(check.key, ()) if seen.tree == tree), None)

    def abandoned(self) -> list[Seen]:
        """The last run of each check that failed, and that the document no longer has."""
        present = {check.key for check in runnable(self.read())}
        return [runs[0] for key, runs in self.ledger.seen.items() if key not in present and not runs[0].passed]

    def holds(self, check: Check, tree: str) -> bool:
        return bool((seen := self.evidence(check, tree)) and seen.passed)

    def evaluation(self, tree: str) -> Evaluation:
        """Of the checks that have run on this tree."""
        results, findings = [], []
        for check in runnable(self.read()):
            if seen := self.evidence(check, tree):
                name, target = f"{check.name}: {one_line(check.command)}", check.expected or "exit 0"
                status: Verdict = "PASS" if seen.passed else "FAIL"
                results.append(IndicatorResult(name, "functionality", status, seen.output, target, seen.actual))
                if not seen.passed:
                    issue = f"{check.name} fails. Expected: {target}. Got: {seen.actual}.\n{seen.output}"
                    findings.append(Finding("layer-failed", "major", "", issue, seen.remedy))
        return Evaluation(tuple(results), tuple(findings))

    def record_results(self, tree: str) -> None:
        """Tick exactly the checks that passed on this tree, and write down what each one printed."""
        self.save()
        self.edit(lambda d: d.page.ticked({c.line: self.holds(c, tree) for c in d.checks if c.ticked is not None}))
        entries = [
            f"{harmless(check.name)}: {'PASS' if seen.passed else 'FAIL'}\n\n{fenced(seen.output)}"
            for check in runnable(self.read())
            if (seen := self.evidence(check, tree))
        ]
        text = "\n\n".join([f"Run by donegate on tree {tree[:12]}.", *entries])
        self.edit(lambda document: document.page.with_block("results", parts.RESULTS, "## Test Results", text))

    def record_gate(self, evaluation: Evaluation, tree: str) -> None:
        """A failure adds what is missing as a phase of its own."""
        document, passed = self.read(), evaluation.verdict == "PASS"
        self.ledger.gate = Gate(tree, _asked(document), passed)
        self.ledger.failures = 0 if passed else self.ledger.failures + 1
        self.save()
        held = [n for n in LAYERS if (own := document.layer(n)) and all(self.holds(check, tree) for check in own)]
        highest = held[-1] if held else None
        confidence = f"{_CONFIDENCE[highest]}: " + (
            f"the highest layer that passed is {highest}." if held else "no layer passed."
        )
        rows = [(harmless(r.indicator), r.status, code_span(one_line(r.actual) or "-")) for r in evaluation.results]
        notes = [f"- {finding.severity}: {harmless(finding.issue)}" for finding in evaluation.findings]
        self_check = "\n\n".join(filter(None, [table_text(("Judged", "Verdict", "Seen"), rows), "\n".join(notes)]))
        self.edit(lambda d: d.page.with_block("confidence", parts.CONFIDENCE, "## Confidence Assessment", confidence))
        self.edit(lambda d: d.page.with_block("gate", parts.SELF_CHECK, "## Self-Check", self_check))
        self.edit(lambda document: _with_result(document, evaluation.verdict))
        if not passed:
            steps = [f"{one_line(f.issue, 400)} {f.remediation}" for f in evaluation.findings if f.blocks]
            self.add_phase("What the gate found missing", steps[:12] or ["Make the gate pass."])

    def has_passed(self, tree: Callable[[], str]) -> bool:
        """Whether the runner saw the gate pass on the tree and the document as they are now."""
        gate, document = self.ledger.gate, self.read()
        is_built = not any(phase.open_steps for phase in document.phases)
        return bool(gate and gate.passed and is_built and gate.asked == _asked(document) and gate.tree == tree())

    @property
    def is_archived(self) -> bool:
        return self.path.parent.match(locate.ARCHIVE)

    @property
    def is_completed(self) -> bool:
        """By the runner's word, on whatever tree that was."""
        return bool(self.ledger.gate and self.ledger.gate.passed) and self.read().status == "completed"

    @property
    def needs_user(self) -> str | None:
        assumptions = self.read().assumptions
        false = (a for a in assumptions if (seen := self.ledger.assumed.get(a.check.key)) and not seen.passed)
        if assumption := next(false, None):
            return f"the assumption is false: {one_line(assumption.check.name)}"
        failures = self.ledger.failures
        return self.ledger.parked or (f"its gate has failed {failures} times" if failures >= GATES else None)

    def unproven(self, tree: Callable[[], str]) -> list[str]:
        """What the document claims, and the runner has not seen on this tree."""
        document, claims = self.read(), []
        for check in (check for check in document.checks if check.ticked):
            runs = self.ledger.seen.get(check.key)
            if not (runs and self.holds(check, tree())):
                why = "never ran it" if not runs else "ran it on other code" if runs[0].passed else "saw it fail"
                claims.append(f"{check.name} is ticked, but donegate {why}: {one_line(check.command or check.text)}")
        claimed = ["Gate result: PASS"] * (document.gate_results[-1:] == ["PASS"])
        claimed += ["status: completed"] * (document.status == "completed")
        if claimed and not self.has_passed(tree):
            gate = self.ledger.gate
            why = "the code or the checks have changed since" if gate and gate.passed else "donegate saw no gate pass"
            claims += [f'"{claim}" is written, but {why}' for claim in claimed]
        return claims


def runnable(document: Document) -> list[Check]:
    """The layers' checks, then the criteria that none of them repeats."""
    checks = [*document.checks, *(criterion for criterion in document.criteria if criterion.command)]
    return list({check.key: check for check in reversed(checks)}.values())[::-1]


def harmless(text: str) -> str:
    """Someone's text as part of one line, where it cannot pass for a result or hide what follows."""
    return re.sub(r"(?i)(gate(?: \d)?) (?=result)", r"\1-", one_line(text, 600)).replace("<!--", "<!-")


def _with_result(document: Document, verdict: str) -> Page:
    """The last result in the file counts, so this one goes below any other."""
    line = f"- {date.today()}: Gate result: {verdict}"
    page = document.page.added_under(parts.LOG, "## Progress Log", line)
    return page if Document(page).gate_results[-1:] == [verdict] else document.page.added(line)


def _asked(document: Document) -> str:
    return hashlib.sha256(" ".join(sorted(check.key for check in runnable(document))).encode()).hexdigest()[:16]


def _run(check: Check, shell: Shell, timeout: float, tree: str) -> Seen:
    seen = observe(check, shell, timeout)
    return Seen(tree, seen.passed, plain(seen.actual), plain(seen.evidence), plain(seen.remedy))


def shown(seen: Seen) -> str:
    """How the command ended, and the last that it printed."""
    first, *printed = seen.output.splitlines() or [seen.actual]
    return one_line(": ".join([first, *printed[-1:]]), 240)
