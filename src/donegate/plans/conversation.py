"""The five phases, between the user and the planner. The planner drafts; the gates and the user decide."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from donegate.core.claims import says_nothing
from donegate.errors import UserError
from donegate.gate.secrets.scanner import masked
from donegate.plans import from_plan, stages, titles, tracking
from donegate.plans.answers import Answers, Unanswered, is_yes
from donegate.plans.document import SubtaskDocument
from donegate.plans.folder import SubtaskFolder, slug
from donegate.plans.markdown import PlanMarkdown, is_blank
from donegate.plans.planner import Planner
from donegate.plans.stages import STAGES, Stage
from donegate.prompts import render
from donegate.system import state_file
from donegate.system.home import state_folder
from donegate.system.markdown.tables import table_text
from donegate.system.text import fenced, one_line

DRAFTS = 3  # That fail the gate in a row, before the user is asked to help.
ROUNDS = 3  # Of questions in one phase, after which the planner has to draft.
_VERSION = 1
_STUCK = "The planner's draft does not pass."
_RESUMES = "What was agreed is kept, and the same command goes on from here."
_WHY = "Why is this needed, and what happens if it is not done?"
_CHOOSE = "Which one do you choose, and why? Give its number and your reason, or say what to look at instead."
_ABSENT = "(Nobody is there to answer. Decide from what was said, and flag what you assume.)"
_CONFIRM = {
    "acceptance": "If all of these pass, is it done? Answer yes, or say what else would count as not done.",
    "plan": "Is this the plan? Answer yes, or say what to change.",
}


class _Talk(Struct):
    """The part of a conversation that the plan file does not hold yet."""

    version: int = _VERSION
    phase: str = ""
    said: list[tuple[str, str]] = []
    questions: list[str] = []  # Not yet answered.
    rounds: int = 0
    draft: str = ""  # It has passed the gate, and waits for the user.
    taken: list[str] = []  # The lines of the answers file that are used up.


def plan_file(folder: SubtaskFolder, goal: str) -> Path:
    """The file that GOAL names, or the one that is, or will be, about it."""
    if not goal.strip():
        raise UserError('The goal is empty. Say what you want, as in: donegate plan "Export reports as CSV"')
    if goal.endswith(".md") and (len(goal.split()) == 1 or (len(goal) < 250 and Path(goal).is_file())):
        PlanMarkdown.read(Path(goal))
        return Path(goal)
    title = SubtaskDocument(_new_plan(goal)).title
    path, number = folder.path / f"plan_{slug(goal)}.md", 1
    while path.exists() and SubtaskDocument.read(path).title != title:
        number += 1
        path = folder.path / f"plan_{slug(goal)}-{number}.md"
    return path


def _new_plan(goal: str) -> PlanMarkdown:
    title = one_line(goal, 120)
    request = "" if title == goal.strip() else f"\n## Request\n\n{fenced(goal)}\n"
    return PlanMarkdown(f"# Plan: {title}\n\nstatus: planning\n{request}")


@dataclass
class PlanningConversation:
    folder: SubtaskFolder
    path: Path
    answers: Answers
    say: Callable[[str], None]
    concerns: list[str] = field(default_factory=list)  # The planner's, as it has raised them.

    def lead(self, goal: str) -> None:
        """To the end of the last phase. Raises Unanswered where the user is needed and is not there."""
        if not self.path.exists():
            _ = self.planner  # A missing agent is found before anything is written.
            self._talk_file.unlink(missing_ok=True)
            _new_plan(goal).write(self.path)
        if self.answers.lines[: len(self._talk.taken)] != self._talk.taken and self.answers.lines:
            self._talk.taken = []
        settled: list[Stage] = []
        while found := stages.first_open(self._plan):
            stage, problems = found
            if stage in settled and self.answers.by_phase:  # Nobody is asked, so nobody would end the circle.
                raise UserError(
                    f"{self.path.name}: the phase {stage.name} was settled, and no longer passes its gate. "
                    f"{problems[0]} Mend the file, then run this again."
                )
            settled.append(stage)
            if self._talk.phase != stage.name:
                opening = [_WHY] if stage is STAGES[0] else []
                self._talk = _Talk(phase=stage.name, questions=opening, taken=self._talk.taken)
            self.say(f"\nPhase {STAGES.index(stage) + 1} of {len(STAGES)}: {stage.name}")
            self._discuss(stage)
        from_plan.set_plan_status(self.path, "planning", "ready")
        self._talk_file.unlink(missing_ok=True)

    def _discuss(self, stage: Stage) -> None:
        talk = self._talk
        while True:
            while talk.questions:
                self._note(talk.questions[0], self._question(stage, talk.questions[0]))
                del talk.questions[0]
                self._save()
            if not talk.draft:
                self._consult(stage)
            elif self._settle(stage):
                return
            self._save()

    def _consult(self, stage: Stage) -> None:
        """Get questions, or a draft that passes the gate."""
        talk, problems, draft = self._talk, list[str](), ""
        gate = stages.review_gaps if stage.name == "solution" else stage.gate
        for _ in range(DRAFTS):
            prompt = render(
                "planner",
                phase=stage.name,
                plan=self._plan.markdown.text,
                stated=self.answers.by_phase.get(stage.name),
                said=talk.said,
                may_ask=talk.rounds < ROUNDS,
                problems=problems,
                rejected=draft,
            )
            reply = self.planner.ask(prompt)
            self._pass_on_concerns(reply)
            asked = _listed_under(reply, "questions")
            if asked and talk.rounds < ROUNDS:
                talk.questions = asked[:3]
                talk.rounds += 1
                return
            draft = _draft_in(reply, stage)
            problems = list(gate(SubtaskDocument(self._with(stage, draft))))
            if not problems:
                talk.draft = draft
                return
        talk.questions = [f"{_STUCK} {' '.join(problems[:5])} What should it do?"]

    def _pass_on_concerns(self, reply: PlanMarkdown) -> None:
        """At once, since they may bear on the user's next answer."""
        in_json = (concern.text for concern in self.planner.concerns)
        for text in (*map(masked, _listed_under(reply, "concerns")), *in_json):
            if text not in self.concerns and not says_nothing(text):
                self.concerns.append(text)
                self.say(f"The planner's concern: {text}")

    def _settle(self, stage: Stage) -> bool:
        """Put the draft to the user. True once it is in the plan file."""
        drafted, markdown = self._with(stage, self._talk.draft), None
        if stage.name == "solution":
            markdown = self._with_choice(drafted)
        elif self._is_confirmed(stage):
            markdown = drafted
        if markdown is None:
            self._talk.draft = ""
            return False
        kept = tracking.rewrite(self.folder.path, self.path, markdown)
        self._talk.phase = ""
        self._save()
        written = f"Written to {self.path.name}."
        if kept:
            written += f" What it replaces is in {kept}."
        self.say(written)
        return True

    def _with_choice(self, markdown: PlanMarkdown) -> PlanMarkdown | None:
        """None if the user wants other alternatives."""
        options = stages.alternatives(SubtaskDocument(markdown))
        for number, option in enumerate(options, 1):
            review = "".join(f"\n   {question}: {option[question]}" for question in stages.REVIEW.values())
            self.say(f"\n{number}. {option['name']}{review}")
        answer = self._choose([option["name"] for option in options])
        if isinstance(answer, str):
            self._note(f"Choose between these:\n{self._talk.draft}", answer)
            return None
        table = table_text(("Decision", "Choice", "Alternatives", "Reason"), [answer])
        return markdown.added_under(titles.DECISIONS, "## Design Decisions", table)

    def _is_confirmed(self, stage: Stage) -> bool:
        draft = self._talk.draft
        self.say(f"\n{draft}")
        if self.answers.by_phase:
            return True
        answer = self._ask(_CONFIRM.get(stage.name, "Is that right? Answer yes, or say what to change."))
        if is_yes(answer):
            return True
        self._note(f"Is this draft right?\n{draft}", answer)
        return False

    def _choose(self, names: list[str]) -> tuple[str, str, str, str] | str:
        """The row for the user's choice, or else what they said."""
        stated = self.answers.by_phase.get("solution", "")
        answer = stated if _choice(stated, names) else self._ask(_CHOOSE)
        while is_yes(answer) or (answer.isdigit() and not _choice(answer, names)):
            answer = self._ask(_CHOOSE)
        if not (choice := _choice(answer, names)):
            return answer
        name, reason = choice
        while is_blank(reason) or is_yes(reason):
            reason = self._ask(f"Why {name}?")
        return "Solution", name, "; ".join(other for other in names if other != name), one_line(reason, 1000)

    def _question(self, stage: Stage, question: str) -> str:
        """A file that is laid out by phase has had its say. Only what the planner cannot decide is left to ask."""
        stated = self.answers.by_phase.get(stage.name)
        if question == _WHY and stated:
            return stated
        is_planners = question != _WHY and not question.startswith(_STUCK)
        if self.answers.by_phase and is_planners:
            return _ABSENT
        return self._ask(question)

    def _ask(self, question: str) -> str:
        taken, lines = self._talk.taken, self.answers.lines
        if len(taken) < len(lines):
            taken.append(lines[len(taken)])
            self.say(f"\n{question}\n> {taken[-1]}")
            return taken[-1]
        if self.answers.terminal is None:
            self._save()
            raise Unanswered(question)
        return self.answers.terminal(question)

    def _note(self, question: str, answer: str) -> None:
        self._talk.said.append((question, answer))

    def _with(self, stage: Stage, draft: str) -> PlanMarkdown:
        markdown, drafted = self._plan.markdown, PlanMarkdown(draft + "\n")
        for pattern in stage.sections:
            if (section := drafted.find(pattern)) and section.level == 2:
                markdown = markdown.with_section(pattern, drafted.whole(section))
        return markdown

    @property
    def _plan(self) -> SubtaskDocument:
        return SubtaskDocument.read(self.path)

    @cached_property
    def planner(self) -> Planner:
        return Planner.of(self.folder.tree, "plan", self.say, _RESUMES)

    @property
    def _talk_file(self) -> Path:
        digest = hashlib.sha256(ascii(str(self.path.resolve())).encode()).hexdigest()[:16]
        return state_folder(self.folder.path) / "plans" / f"{digest}.json"

    @cached_property
    def _talk(self) -> _Talk:
        return state_file.load(self._talk_file, _Talk, version=_VERSION) or _Talk()

    def _save(self) -> None:
        state_file.save(self._talk_file, self._talk)


def _listed_under(reply: PlanMarkdown, heading: str) -> list[str]:
    listed = reply.body(reply.find(rf"^\W*{heading}"))
    items = re.findall(r"(?m)^ ?(?:[-*]|\d+[.)]) +(.+(?:\n  +\S.*)*)", listed)
    return [one_line(item, 1000) for item in items]


def _draft_in(reply: PlanMarkdown, stage: Stage) -> str:
    """The stage's sections. One that lies within another comes along with that."""
    found = list(dict.fromkeys(filter(None, map(reply.find, stage.sections))))
    outermost = []
    for section in found:
        if not any(section.start in other for other in found if other != section):
            outermost.append(reply.whole(section))
    return "\n\n".join(outermost)


def _choice(answer: str, names: list[str]) -> tuple[str, str] | None:
    """The alternative that the answer starts with, by its number or its name, and the reason that follows."""
    for number, name in sorted(enumerate(names, 1), key=lambda pair: -len(pair[1])):
        start = rf"(?is)\W*(?:option |number )?(?:{number}|{re.escape(name.strip('*`'))})(?!\w|\.\d)"
        if found := re.fullmatch(rf"{start}[\s.,:;)*`—–-]*(.*)", answer):
            return name, found[1]
    return None
