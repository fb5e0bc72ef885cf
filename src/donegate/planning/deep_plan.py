"""A plan's part in the ordinary cycle: its assumptions before any code, and its layers in the gate."""

import os
from collections.abc import Callable
from pathlib import Path

from donegate.core.decide import Step
from donegate.core.events import Event, TaskFact
from donegate.core.state import State
from donegate.core.verdict import Evaluation
from donegate.errors import UserError
from donegate.judging.hidden.feedback import Feedback
from donegate.judging.lab import Lab
from donegate.planning import amending, drafting, gaps, locate
from donegate.planning import document as parts
from donegate.planning.answers import is_yes
from donegate.planning.chronicle import catch_up, chronicle
from donegate.planning.desk import INDEX, TRACKING, Desk, files_of, identity
from donegate.planning.document import Document
from donegate.planning.page import Page, code_span, table_text
from donegate.planning.planner import reply_page
from donegate.planning.subtask import Subtask, runnable
from donegate.planning.tracing import trace
from donegate.prompts import render
from donegate.repo.commands import detect_commands
from donegate.repo.git import find_root
from donegate.steps.site import Site
from donegate.text import fenced, one_line


class DeepPlan:
    """A Companion. Making one changes nothing: the documents are written once the run holds the repository."""

    def __init__(self, path: Path) -> None:
        if (root := find_root(Path.cwd())) is None:
            raise UserError(f"{Path.cwd()} is not in a git repository. Run `git init` there, and commit.")
        self._desk = desk = Desk(root)
        self._path, self._name = path, os.path.relpath(path.resolve(), desk.folder)
        known = [*desk.subtasks(archived=True), *desk.subtasks()]
        # FILE may be a subtask itself. That changes as the work goes on, so its first text stands for it.
        self._subtask = next((subtask for subtask in known if subtask.name == self._name), None)
        self.plan = drafting.read_plan(self._subtask.path if self._subtask else path)
        self.spec = (self._subtask and self._subtask.ledger.spec) or drafting.spec(self.plan)
        made = (s for s in reversed(known) if (s.ledger.plan, s.ledger.spec) == (self._name, self.spec))
        self._subtask = self._subtask or next(made, None)

    @property
    def files(self) -> tuple[str, ...]:
        own = [self._subtask.name, f"{locate.ARCHIVE}/{self._subtask.name}"] if self._subtask else []
        return (*own, *TRACKING, INDEX)

    def before(self, site: Site, step: Step) -> str | None:
        subtask = self._open(site, step)
        subtask.ledger.parked, subtask.ledger.failures = "", 0
        self._desk.activate(subtask)
        if question := self._take_answers(site, step, subtask):
            return question
        with site.lab(step, site.target.tip, site.target.tip) as lab:
            lab.build(site.target.tip)
            false = subtask.test_assumptions(lab.workspace, lab.timeout)
        if false:
            self._desk.finding(subtask, false)
            return f"{false}. Make it true, or change it in {subtask.name}"
        return self._complete(site, step, subtask)

    def notes(self, step: Step) -> tuple[str, ...]:
        checks = runnable(self._subtask.read()) if self._subtask and self._subtask.path.exists() else []
        return (render("layers", checks=checks).strip(),) if checks else ()

    def judge(self, site: Site, step: Step, lab: Lab, candidate: str) -> Evaluation:
        subtask, attempt = self._open(site, step), step.progress.attempt
        document, tree = subtask.read(), identity(files_of(site.store, candidate), subtask.ledger)
        feedback = Feedback(site.store, attempt.base, attempt.checks, attempt.hidden)
        lab.build(candidate)
        for check in runnable(document):
            lab.on_action(f"{one_line(check.name, 40)}: {check.command}")
            subtask.test(check, lab.workspace, lab.timeout, tree, _scrubber(feedback, check.command))
        subtask.save()
        # The document may have been edited since the run began.
        evaluation = subtask.evaluation(tree) + gaps.as_evaluation(_blocking(document), subtask.name)
        if evaluation.verdict == "PASS":
            changed = site.store.changed(attempt.base, attempt.work or attempt.base)
            hidden = [check.run for check in attempt.checks.checks] if attempt.checks and attempt.reds else []
            noticed, findings = trace(lab, document, attempt.base, candidate, changed, hidden)
            evaluation += Evaluation(findings=tuple(findings))
            rows = [(code_span(path), by) for path, by in noticed.items()]
            if rows:
                table = table_text(("Undone", "Noticed by"), rows)
                subtask.edit(lambda d: d.page.with_block("traced", "coverage", "## Coverage", table))
        lab.forget()
        return evaluation

    def observe(self, event: Event, state: State) -> None:
        subtask = self._subtask
        if subtask and subtask.path.exists() and isinstance(event, TaskFact) and event.key == subtask.ledger.task:
            chronicle(self._desk, subtask, event, state.tasks[event.key])

    def catch_up(self) -> None:
        if self._subtask and self._subtask.path.exists():
            catch_up(self._desk, self._subtask)

    def _open(self, site: Site, step: Step) -> Subtask:
        if not (self._subtask and self._subtask.path.exists() and not self._subtask.is_archived):
            commands = detect_commands(site.store.tree(site.target.tip), site.config.verify)
            self._subtask = drafting.start(self._desk, self._path, self.plan, commands)
        ledger = self._subtask.ledger
        ledger.plan, ledger.spec, ledger.task = self._name, self.spec, step.key
        self._subtask.save()
        return self._subtask

    def _take_answers(self, site: Site, step: Step, subtask: Subtask) -> str | None:
        """A correction changes the document only once the user has confirmed it. The result is the question."""
        ledger, answers = subtask.ledger, step.progress.answers
        fresh, proposal = answers[ledger.answers :], ledger.proposal
        if fresh and proposal and is_yes(fresh[-1][1]):
            self._correct(subtask, Document(Page(proposal)))
            proposal = ""
        elif fresh:
            reply = _ask(site, step, "correction", subtask, answers=fresh, proposal=proposal)
            proposal = reply.page.text if reply.text_of("restatement") else ""
            if proposal:
                _show_correction(subtask, f"Not yet confirmed:\n\n{fenced(proposal)}")
            else:
                subtask.add_phase("The user's answer", [answer for _, answer in fresh])
        ledger.answers, ledger.proposal = len(answers), proposal
        subtask.save()
        if not proposal:
            return None
        restated = one_line(Document(Page(proposal)).text_of("restatement"), 500)
        return f"{restated} Is that what you mean? Answer yes, or say more. The changes are in {subtask.name}"

    def _correct(self, subtask: Subtask, reply: Document) -> None:
        restated = reply.text_of("restatement")
        if kept := self._desk.rewrite(subtask.path, amending.corrected(subtask.read(), reply)):
            subtask.log(f"The text before the correction is in {kept}.")
        subtask.add_phase("The user's correction", [s.text for p in reply.phases for s in p.steps] or [restated])
        _show_correction(subtask, f"Confirmed:\n\n{fenced(restated)}")
        subtask.log(f"The user confirmed a correction: {restated}")
        self._desk.progress(subtask, f"corrected: {restated}")
        subtask.release()
        subtask.watch(self._desk.head)

    def _complete(self, site: Site, step: Step, subtask: Subtask) -> str | None:
        """The planner fills the gaps of the verification plan. Only those that leave work unchecked can stop it."""
        for again in (False, True):
            document = subtask.read()
            if missing := [
                *_blocking(document),
                *(() if again or gaps.is_analysed(document) else gaps.analysis_gaps(document)),
            ]:
                reply = _ask(site, step, "verification", subtask, gaps=missing)
                amending.completed(subtask.read(), reply).write(subtask.path)
        if missing := _blocking(subtask.read()):
            return f"the verification plan in {subtask.name} is incomplete. {' '.join(missing)}"
        if not gaps.is_analysed(subtask.read()):
            subtask.log("Not every step says how it could fail silently, so each changed source file needs a check.")
        return None


def _blocking(document: Document) -> list[str]:
    return [*gaps.layer_gaps(document), *gaps.criterion_gaps(document)]


def _ask(site: Site, step: Step, template: str, subtask: Subtask, **values: object) -> Document:
    prompt = render(template, document=subtask.read().page.text, **values)
    with site.workspaces.lease("build") as workspace:
        workspace.checkout(site.target.tip)
        reply, _ = site.ask("planner", step, workspace, prompt)
    return Document(reply_page("" if reply.failure else reply.text, prompt))


def _show_correction(subtask: Subtask, text: str) -> None:
    subtask.edit(lambda document: document.page.with_block("correction", parts.LOG, "## Progress Log", text))


def _scrubber(feedback: Feedback, command: str) -> Callable[[str], str]:
    """A layer may run the whole suite, and so print a hidden check's name. Its own command is no secret."""
    quoted = f"`{one_line(command)}`"

    def scrub(text: str) -> str:
        own = quoted if text.startswith(quoted) else ""
        rest = text.removeprefix(own)
        return own + " " * rest.startswith(" ") + feedback.scrub(rest, lines=16)

    return scrub
