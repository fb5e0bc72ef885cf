"""One task as it is shown. The end report, `show`, the board, the run log and the progress lines all read this.

It is the only reader of `Attempt` among them, so they cannot disagree on a count or a proof.
"""

import os
from typing import NamedTuple

from msgspec import Struct

from donegate.core import claims
from donegate.core import events as e
from donegate.core.attempt import Attempt, Rival
from donegate.core.checks import Hidden, Intent
from donegate.core.concerns import Concern
from donegate.core.omitted import Omitted
from donegate.core.state import Progress
from donegate.core.verdict import Finding, Proof
from donegate.core.wording import why_unproven
from donegate.gate.receipts import Receipt, receipt_of, what_fails
from donegate.git.command import Git
from donegate.system.text import counted, one_line


class TierChoice(NamedTuple):
    tier: e.Tier
    reason: str


class Work(NamedTuple):
    """Commits in the store."""

    base: str
    built: str | None  # The builder's change alone.
    with_checks: str | None


class OpenPoint(Struct, frozen=True):
    """A concern, or a reviewer's finding that was not mended."""

    label: str  # As in T1:2.
    source: str
    text: str

    @property
    def is_builders(self) -> bool:
        """The words of any other role may quote a hidden check."""
        return self.source == _concern_of("builder")


class TaskView:
    """What the journal says of a task. Unless it says otherwise, a fact is of the task's current attempt.

    Each is worked out when it is asked for, since a queue may have thousands of tasks.
    """

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._attempt = progress.attempt

        self.task = progress.task
        self.answers = tuple(answer for _, answer in progress.answers)  # A question may give a check away.
        self.id = progress.task.item.id
        self.state = progress.state
        self.outcome = progress.outcome
        self.running = progress.running
        self.delivery = progress.delivery
        self.pull = progress.pull
        self.calls = progress.calls  # Of all its attempts.
        self.seconds = progress.spent.seconds  # Since it was last reopened.
        self.finished_steps = progress.results
        self.urgent_steps = progress.urgent
        self.has_done_manual_steps = progress.steps_done  # And has seen to its open points.
        self.is_held_by_git = progress.is_held_by_git
        self.is_marked = progress.marked
        self.was_ever_logged = bool(progress.entries)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TaskView) and self._progress == other._progress

    # Where it stands

    @property
    def landed(self) -> e.Landed | None:
        return self.outcome if isinstance(self.outcome, e.Landed) else None

    @property
    def parked(self) -> e.Parked | None:
        return self.outcome if isinstance(self.outcome, e.Parked) else None

    @property
    def kept_branch(self) -> str | None:
        """The branch on which its work was last parked, even if the task has been reopened since."""
        return self._progress.parked.branch if self._progress.parked else None

    @property
    def kept(self) -> e.Parked | None:
        """The parking whose commit holds the work of a task that is parked or dropped."""
        if self.state == "dropped":
            return self._progress.parked
        return self.parked

    @property
    def continues_parked_work(self) -> bool:
        return self._attempt.continues_parked_work

    @property
    def is_in_hand(self) -> bool:
        """Whether a run has taken it up, or the user has reopened it, and it has no outcome yet."""
        return self.outcome is None and bool(self.running or self._attempt.last)

    @property
    def is_under_way(self) -> bool:
        if self.running:
            return True
        return self.outcome is None and self._attempt.has_begun

    @property
    def updated_at(self) -> float | None:
        events = (self.running, self.outcome, self._attempt.last)
        return max((event.at for event in events if event), default=None)

    @property
    def last_worker(self) -> str:
        """The other machine that took its latest step, if one did."""
        last = self._attempt.last
        return last.worker if isinstance(last, e.Timed) else ""

    @property
    def work(self) -> Work:
        return Work(self._attempt.base, self._attempt.work, self._attempt.candidate)

    @property
    def omitted(self) -> Omitted | None:
        return self._attempt.omitted

    @property
    def needs_answer(self) -> bool:
        """Whether its builder has asked a question, or has left an ignored file undecided."""
        if not self.builds:
            return False
        return bool(self._attempt.unadded or claims.open_question(self.builds[-1]))

    @property
    def needs_other_message(self) -> bool:
        return self._attempt.needs_other_message

    # What was proven

    @property
    def proof(self) -> Proof | None:
        return self._attempt.proof

    @property
    def proof_text(self) -> str:
        attempt = self._attempt
        if attempt.proof != "proven":
            return f"unproven: {one_line(why_unproven(attempt), 120)}"
        if not attempt.reds or not attempt.gated:
            return "proven, by its receipt"

        pairs = zip(attempt.reds, attempt.gated.greens, strict=True)
        turned_green = [green for red, green in pairs if red.cause != "guard"]
        caveat = "" if all(green.tests for green in turned_green) else ", by exit code alone"
        shown = []
        if turned_green:
            shown.append(f"{counted(len(turned_green), 'check')} red → green{caveat}")
        if speedups := [green.speedup for green in attempt.gated.greens if green.speedup]:
            shown.append(f"{min(speedups):.1f} times as fast")
        failed = [(number, notes[0]) for number, notes in enumerate(self.feedback, 1) if notes]
        if not failed or self.rounds < 2:
            return f"proven: {'; '.join(shown)}"
        number, note = failed[0]
        fault = one_line(note.splitlines()[0].rstrip(":"), 90)
        return f"proven in round {self.rounds}{caveat}; round {number} failed: {fault}"

    @property
    def checks(self) -> int:
        return len(self._attempt.reds or ())

    @property
    def intents(self) -> tuple[Intent, ...]:
        """Those of the checks in force."""
        attempt = self._attempt
        if attempt.checks is None or attempt.reds is None:
            return ()
        return attempt.checks.intents

    @property
    def unmet_intents(self) -> tuple[Intent, ...]:
        """All but those whose every check was green in the latest round."""
        attempt = self._attempt
        gated = attempt.gated
        if gated is None and attempt.rounds:
            gated = attempt.rounds[-1]
        if gated is None or attempt.checks is None:
            return self.intents
        pairs = list(zip(attempt.checks.checks, gated.greens, strict=False))
        checked = {check.intent for check, _ in pairs}
        failed = {check.intent for check, green in pairs if not green.passed}
        met = checked - failed
        return tuple(intent for intent in self.intents if intent.id not in met)

    @property
    def hidden(self) -> Hidden | None:
        return self._attempt.hidden

    @property
    def may_show_checks(self) -> bool:
        """Never while a builder may be at work. And a parked task may be reopened, so not to one of our agents."""
        if self.state == "done":
            return True
        return self.outcome is not None and not os.environ.get("DONEGATE_ROLE")

    def receipt(self, store: Git) -> Receipt:
        """Return the receipt that it would get now."""
        return receipt_of(self._progress, store)

    # What the agents want the user to know

    @property
    def all_concerns(self) -> tuple[Concern, ...]:
        return self._attempt.concerns

    @property
    def concerns(self) -> tuple[Concern, ...]:
        """While a builder may still be at work, only its own: the others may quote a hidden check."""
        if self.may_show_checks:
            return self.all_concerns
        return tuple(concern for concern in self.all_concerns if concern.role == "builder")

    @property
    def open_findings(self) -> tuple[str, ...]:
        """What the reviewer has found in the work as it has landed, or is parked."""
        review = self._attempt.review
        if review is None or not self.may_show_checks:
            return ()
        return tuple(map(_finding_text, review.findings))

    @property
    def denials(self) -> tuple[Concern, ...]:
        """What its agents were not allowed to do, if it is parked: that may be why."""
        if self.parked and self.may_show_checks:
            return self._attempt.denials
        return ()

    @property
    def open_points(self) -> list[OpenPoint]:
        found = [(_concern_of(concern.role), concern.text) for concern in self.concerns]
        found += [("an open finding", text) for text in self.open_findings]
        found += [(f"a call that the {denial.role} was denied", denial.text) for denial in self.denials]
        return [OpenPoint(f"{self.id}:{number}", *point) for number, point in enumerate(found, 1)]

    # The gate

    @property
    def rounds(self) -> int:
        return len(self._attempt.rounds)

    @property
    def rounds_of_all_attempts(self) -> int:
        return self.rounds + sum(len(attempt.rounds) for attempt in self._progress.past)

    def round_of(self, step: e.StepName, rival: int = 0) -> int:
        """Return the round that a step in flight builds or judges, and 0 for any other step."""
        is_new_submission = bool(self._attempt.builds_since_gate or rival)
        if step == "build" or (step == "gate" and is_new_submission):
            return self.rounds + 1
        return 0

    @property
    def first_pass(self) -> bool | None:
        """Whether its very first round was green, with no escalation. None: no check has judged it."""
        judged = [attempt for attempt in (*self._progress.past, self._attempt) if attempt.rounds]
        return _first_pass(judged[0]) if judged else None

    @property
    def first_pass_of_attempt(self) -> bool | None:
        return _first_pass(self._attempt) if self.rounds else None

    @property
    def feedback(self) -> list[tuple[str, ...]]:
        """The faults of each round, in words that show no hidden check. A green round has none."""
        return [gated.feedback for gated in self._attempt.rounds]

    @property
    def has_verdict(self) -> bool:
        """Whether the gate has judged the work as it is now."""
        return self._attempt.gated is not None

    @property
    def is_red(self) -> bool:
        return self.has_verdict and not self._attempt.green

    @property
    def findings(self) -> tuple[Finding, ...]:
        gated = self._attempt.gated
        return (gated.evaluation + self._attempt.mutants).findings if gated else ()

    @property
    def changed_manifests(self) -> tuple[str, ...]:
        gated = self._attempt.gated
        return gated.manifests if gated else ()

    @property
    def failing(self) -> tuple[str, ...]:
        """Each fault of its last gate, if that was red."""
        return what_fails(self._attempt)

    # The builders

    @property
    def builds(self) -> tuple[e.Built, ...]:
        """Their reports. None of that is evidence."""
        return self._attempt.builds

    @property
    def builder_calls(self) -> list[e.AgentCall]:
        """Of all its attempts."""
        return [call for call in self.calls if call.role == "builder"]

    @property
    def tier(self) -> e.Tier:
        return self._attempt.tier

    @property
    def first_tier(self) -> TierChoice:
        return TierChoice(self._attempt.first_tier, self._attempt.tier_reason)

    @property
    def takeovers(self) -> list[str]:
        """Why each builder took over from another. A fork is not among them."""
        of_rivals = {(rival.built.at, rival.built.work) for rival in self.rivals}
        return [built.why for built in self.builds if built.why and (built.at, built.work) not in of_rivals]

    @property
    def rivals(self) -> tuple[Rival, ...]:
        return self._attempt.rivals

    @property
    def picked_rival(self) -> int:
        return self._attempt.picked

    @property
    def has_lost_fork(self) -> bool:
        return self._attempt.fork_lost

    @property
    def interventions(self) -> tuple[str, ...]:
        """What it took, beyond one builder's rounds. The names are values of the public JSON."""
        attempt = self._attempt
        names = []
        if _has_escalated(attempt):
            names.append("escalated")
        if any(built.status == "handoff" for built in attempt.builds[:-1]):
            names.append("hand-off")
        if attempt.rivals:
            names.append("fork")
        if any(review.objections or review.on_checks for review in attempt.reviews[:-1]):
            names.append("review fix")
        return tuple(names)


def _concern_of(role: str) -> str:
    return f"a concern of the {role}"


def _finding_text(finding: Finding) -> str:
    where = f"{finding.location}: " if finding.location else ""
    return " ".join(f"{where}{finding.issue} {finding.remediation}".split())


def _first_pass(attempt: Attempt) -> bool | None:
    # `accept` drops checks that fail, so the rounds are asked too.
    had_checks = bool(attempt.reds) or any(gated.greens for gated in attempt.rounds)
    if not had_checks:
        return None
    return attempt.rounds[0].is_green and not _has_escalated(attempt)


def _has_escalated(attempt: Attempt) -> bool:
    return bool(attempt.builds) and attempt.builds[0].tier != attempt.tier
