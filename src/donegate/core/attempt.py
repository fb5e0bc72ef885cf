"""One go at a task, from its base to landing or parking, and how each step's result changes it."""

from msgspec import Struct
from msgspec.structs import replace

from donegate.core import events as e
from donegate.core import reasons as why
from donegate.core.checks import Checks, Hidden, Red, is_lost_in_noise
from donegate.core.concerns import Concern, joined
from donegate.core.omitted import Omitted
from donegate.core.pulls import Footing
from donegate.core.verdict import Evaluation, Proof


class Rival(Struct, frozen=True):
    """One of a fork's two builders."""

    built: e.Built
    gated: e.Gated | None = None

    @property
    def green(self) -> bool:
        return self.gated is not None and self.gated.is_green


class Untrimmed(Struct, frozen=True):
    """Green work as it was before the reviewer had files left out of it."""

    work: str | None
    proof: Proof | None


class Attempt(Struct, frozen=True, kw_only=True):
    """What the steps have produced so far. Reopening a task starts another."""

    last: e.Event | None = None  # The result of the latest step.
    base: str = ""
    footing: Footing | None = None  # It stands in for the user's branch, where the task gets its own pull request.
    has_runner: bool = True
    tier: e.Tier = "standard"
    first_tier: e.Tier = "standard"
    tier_reason: str = ""  # Why it got the first tier.

    checks: Checks | None = None  # The latest readable set. It is in force only while there are `reds`.
    hidden: Hidden | None = None
    reds: tuple[Red, ...] | None = None  # How each check ran on the base.
    rejections: tuple[e.ChecksRejected, ...] = ()
    writes: int = 0  # How often the check-writer was asked.
    draft: str | None = None  # The commit with its latest files, in force or not. It goes on from them.
    rewrites: int = 0  # How often the reviewer has sent the intents or the checks back.
    rounds_of_earlier_checks: int = 0
    concerns: tuple[Concern, ...] = ()
    denials: tuple[Concern, ...] = ()

    work: str | None = None  # The commit that holds the builder's change, without the checks.
    continues_parked_work: bool = False
    builds: tuple[e.Built, ...] = ()
    builds_since_gate: int = 0
    conflicts: tuple[str, ...] = ()
    feedback: tuple[why.Note, ...] = ()  # What a builder has yet to mend, whichever builder that is.
    omitted: Omitted | None = None
    untrimmed: Untrimmed | None = None  # Until the gate has judged the work without those files.

    rivals: tuple[Rival, ...] = ()
    picked: int = 0  # The rival whose work went on.
    fork_lost: bool = False  # Neither was green, by the checks in force.

    rounds: tuple[e.Gated, ...] = ()  # The first verdict on each submission.
    gated: e.Gated | None = None  # The latest verdict on this work and this base.
    red_gate: e.Gated | None = None  # The last verdict, if it was red, whatever has become of the work since.
    refused_messages: int = 0  # Gates that got no further than the commit's message. They are no rounds.
    rulings: tuple[e.Arbitrated, ...] = ()
    allowed_test_edits: tuple[str, ...] = ()  # Tests that the arbiter allowed to change.
    has_ruling_on_test_edits: bool = False  # For this submission.
    reviews: tuple[e.Reviewed, ...] = ()
    review: e.Reviewed | None = None  # Of this work.
    builds_reviewed: int = 0  # How many builds there were at the latest review.

    candidate: str | None = None  # The very commit that would land: the work, with the checks.
    proof: Proof | None = None
    rebases: int = 0
    overtaken_by: tuple[str, ...] = ()  # Keys of the tasks that landed since its first base.
    merging: bool = False  # It has its turn in the merge queue.
    began_at: float = 0.0  # When it took its first base.
    batch: e.Batched | None = None  # The green batch of several tasks with which it is about to land, or has.
    goes_alone: bool = False  # It did not fit into a batch, or made one red.
    accepted: bool = False

    @property
    def green(self) -> bool:
        return self.gated is not None and self.gated.is_green

    @property
    def needs_other_message(self) -> bool:
        return self.gated is not None and self.gated.evaluation.has("message-refused")

    @property
    def mutants(self) -> Evaluation:
        return self.review.mutants if self.review else Evaluation()

    @property
    def awaits_suite(self) -> bool:
        """Whether its gate is green as far as it went, and the whole suite has yet to run."""
        return self.gated is not None and self.gated.is_partial and self.gated.is_green

    @property
    def may_join_batch(self) -> bool:
        if self.goes_alone or self.accepted or self.footing:
            return False
        return self.gated is not None and self.gated.is_green and self.gated.suits_batch

    @property
    def has_begun(self) -> bool:
        return self.last is not None and not isinstance(self.last, e.Reopened)

    @property
    def is_forking(self) -> bool:
        return bool(self.rivals) and not self.picked

    @property
    def builds_of_tier(self) -> list[e.Built]:
        return [built for built in self.builds if built.tier == self.tier]

    @property
    def rulings_on_checks(self) -> list[e.Arbitrated]:
        return [ruling for ruling in self.rulings if ruling.question == e.Question.CHECK]

    @property
    def checks_never_passed(self) -> list[int]:
        """The positions of the checks that failed in every round since they were written."""
        verdicts = self.rounds[self.rounds_of_earlier_checks :]
        if self.gated:
            verdicts = (*verdicts, self.gated)
        if not verdicts:
            return []
        positions = set(range(len(self.reds or ())))
        for gated in verdicts:
            positions &= {position for position, green in enumerate(gated.greens) if not green.passed}
        return sorted(positions)

    @property
    def disputes_finished_work(self) -> bool:
        """Whether the builder disputes a check, and has not touched the work that it had handed in as finished."""
        if len(self.builds) < 2:
            return False
        before, last = self.builds[-2:]
        return last.status == "check-dispute" and before.is_finished and last.work == before.work

    @property
    def checks_land(self) -> bool:
        """Whether the check-writer has written tests of the task that are to be committed."""
        if not (self.checks and self.reds and self.hidden and self.hidden.hashes):
            return False
        return any(not (check.evidence_only or check.is_guard) for check in self.checks.checks)

    @property
    def is_gain_unclear(self) -> bool:
        """Whether the latest gate has timed the work, and could not tell its gain in speed from noise."""
        if self.checks is None or self.gated is None:
            return False
        return any(map(is_lost_in_noise, self.checks.checks, self.gated.greens))

    @property
    def unadded(self) -> tuple[str, ...]:
        """The ignored files that the work lacks, though the task or the change refers to them."""
        return self.builds[-1].unadded if self.builds else ()

    @property
    def may_change(self) -> tuple[str, ...]:
        return self.checks.may_change if self.checks else ()

    @property
    def no_proof(self) -> str:
        """The check-writer's reason, if the checks in force declare that the task needs no proof."""
        if self.checks is None or self.reds is None:
            return ""
        return self.checks.no_proof


def gate_notes(gated: e.Gated) -> tuple[why.Note, ...]:
    """Return what the builder is told of a verdict."""
    if gated.is_repeat:
        return (*gated.feedback, why.SameFiles())
    return gated.feedback


def review_notes(review: e.Reviewed) -> tuple[why.Note, ...]:
    """Return what the builder is told of a review."""
    return tuple(why.ReviewerFound(objection) for objection in review.objections)


def advanced(attempt: Attempt, event: e.Event) -> Attempt:
    """Return the attempt as it is after the result of a step."""
    attempt = replace(attempt, last=event, merging=_is_merging_after(attempt, event))
    if isinstance(event, e.Paid) and not (isinstance(event, e.Built) and event.rival):
        concerns, denials = joined(attempt.concerns, event.concerns), joined(attempt.denials, event.denials)
        attempt = replace(attempt, concerns=concerns, denials=denials)
    match event:
        case e.Prepared():
            return _prepared(attempt, event)
        case e.ChecksWritten():
            return _checks_written(attempt, event)
        case e.ChecksRejected():
            return _checks_rejected(attempt, event)
        case e.RedSeen():
            return replace(attempt, reds=event.reds)
        case e.Built(rival=0):
            return _built(attempt, event)
        case e.Built():
            return replace(attempt, rivals=(*attempt.rivals, Rival(event)))
        case e.Gated(rival=0) if attempt.untrimmed:
            return _judged_without_files(attempt, attempt.untrimmed, event)
        case e.Gated(rival=0):
            return _judged(attempt, event)
        case e.Gated():
            *others, latest = attempt.rivals
            return replace(attempt, rivals=(*others, replace(latest, gated=event)))
        case e.Picked():
            return _picked(attempt, event)
        case e.Arbitrated():
            return _arbitrated(attempt, event)
        case e.Reviewed():
            return _reviewed(attempt, event)
    return _on_the_way_to_landing(attempt, event)


def _is_merging_after(attempt: Attempt, event: e.Event) -> bool:
    if isinstance(event, e.BranchMoved):
        return not attempt.may_join_batch
    return attempt.merging and isinstance(event, e.Rebased | e.RedSeen | e.Gated | e.Committed)


def _ungated(attempt: Attempt) -> Attempt:
    """Forget the verdict, since the work, the checks or the base have changed."""
    return replace(attempt, gated=None, candidate=None, proof=None, batch=None)


def _prepared(attempt: Attempt, event: e.Prepared) -> Attempt:
    return replace(
        attempt,
        base=event.base,
        began_at=event.at - event.seconds,
        has_runner=event.has_runner,
        work=event.work,
        tier=event.tier,
        first_tier=event.tier,
        tier_reason=event.tier_reason,
    )


def _checks_written(attempt: Attempt, event: e.ChecksWritten) -> Attempt:
    attempt = _after_call_to_writer(attempt)
    return replace(
        _ungated(attempt),
        checks=event.checks,
        hidden=event.hidden,
        draft=event.hidden.commit,
        reds=None,
        rounds_of_earlier_checks=len(attempt.rounds),
        fork_lost=False,
    )


def _after_call_to_writer(attempt: Attempt) -> Attempt:
    """A review that has sent the checks back is used up. What it found in the work stays in `feedback`."""
    attempt = replace(attempt, writes=attempt.writes + 1)
    if attempt.disputes_finished_work:
        attempt = replace(attempt, builds_since_gate=0)  # To judge that work again costs no round.
    if attempt.review and attempt.review.on_checks:
        return replace(attempt, review=None, rewrites=attempt.rewrites + 1, rejections=())
    return attempt


def _checks_rejected(attempt: Attempt, event: e.ChecksRejected) -> Attempt:
    if event.calls:  # Checks that the red run rejects were counted when they were written.
        attempt = _after_call_to_writer(attempt)
    return replace(_ungated(attempt), hidden=None, reds=None, rejections=(*attempt.rejections, event))


def _built(attempt: Attempt, event: e.Built) -> Attempt:
    """A report that was asked for costs no round, and the review stands unless the files have changed too."""
    work = event.work if event.has_diff else None
    if not event.was_asked:
        review = attempt.review if _only_settles_conflicts(attempt, event) else None
        attempt = replace(attempt, builds_since_gate=attempt.builds_since_gate + 1, review=review)
    elif work != attempt.work:
        attempt = replace(attempt, review=None)
    return replace(
        _ungated(attempt),
        work=work,
        omitted=event.omitted,
        builds=(*attempt.builds, event),
        tier=event.tier,
        conflicts=(),
        has_ruling_on_test_edits=False,
    )


def _only_settles_conflicts(attempt: Attempt, event: e.Built) -> bool:
    """Tell whether the work adds and removes the same lines as before its rebase, so that its review still holds."""
    if not (attempt.conflicts and attempt.builds and event.patch):
        return False
    return event.patch == attempt.builds[-1].patch


def _judged(attempt: Attempt, event: e.Gated) -> Attempt:
    if event.evaluation.has("message-refused"):
        attempt = replace(attempt, refused_messages=attempt.refused_messages + 1)
    elif attempt.builds_since_gate:
        attempt = replace(attempt, rounds=(*attempt.rounds, event), builds_since_gate=0)
    proof = event.proof
    if proof and attempt.unadded:
        proof = "unproven"
    return replace(
        attempt,
        gated=event,
        red_gate=None if event.is_green else event,
        feedback=gate_notes(event),
        candidate=event.candidate,
        proof=proof,
    )


def _judged_without_files(attempt: Attempt, untrimmed: Untrimmed, event: e.Gated) -> Attempt:
    """The files stay out only if the gate finds the work as good without them. Otherwise they are put back."""
    assert attempt.review is not None
    trimmed = replace(_judged(attempt, event), omitted=attempt.review.omitted, untrimmed=None)
    if trimmed.green and trimmed.proof in (untrimmed.proof, "proven"):
        return trimmed
    return replace(attempt, work=untrimmed.work, untrimmed=None)


def _picked(attempt: Attempt, event: e.Picked) -> Attempt:
    """Take the rival's build and verdict over, as if they were those of an ordinary builder."""
    rival = attempt.rivals[event.rival - 1]
    adopted = advanced(attempt, replace(rival.built, rival=0))
    is_in_doubt = rival.green and rival.built.omitted is not None and bool(rival.built.omitted.in_doubt)
    if rival.gated and (rival.built.unadded or is_in_doubt):
        # That verdict is on a part of its work, so it does not count. The builder is sent back for the rest.
        return replace(adopted, last=event, picked=event.rival)
    if rival.gated:
        adopted = advanced(adopted, replace(rival.gated, rival=0))
    work = adopted.work or attempt.work
    return replace(adopted, last=event, picked=event.rival, work=work, fork_lost=not rival.green)


def _arbitrated(attempt: Attempt, event: e.Arbitrated) -> Attempt:
    is_about_edits = event.question == e.Question.TEST_EDITS
    attempt = replace(attempt, rulings=(*attempt.rulings, event), has_ruling_on_test_edits=is_about_edits)
    if is_about_edits and event.upheld and attempt.gated:
        return replace(attempt, allowed_test_edits=attempt.allowed_test_edits + attempt.gated.test_edits_to_allow)
    return attempt


def _reviewed(attempt: Attempt, event: e.Reviewed) -> Attempt:
    if event.work:
        untrimmed = Untrimmed(attempt.work, attempt.proof)
        attempt = replace(_ungated(attempt), work=event.work, untrimmed=untrimmed)
    attempt = replace(attempt, review=event, reviews=(*attempt.reviews, event), builds_reviewed=len(attempt.builds))
    return replace(attempt, feedback=review_notes(event))


def _on_the_way_to_landing(attempt: Attempt, event: e.Event) -> Attempt:
    if attempt.untrimmed:  # It was stopped before the gate had seen the work without those files.
        attempt = replace(_ungated(attempt), work=attempt.untrimmed.work, untrimmed=None)
    match event:
        case e.Committed(refusal=refusal) if refusal:
            return replace(attempt, candidate=None, proof="unproven")
        case e.Committed():
            return replace(attempt, candidate=event.candidate, proof="unproven")
        case e.BranchMoved():
            return replace(attempt, batch=None)
        case e.Rebased():
            return _rebased(attempt, event)
        case e.Resumed():
            return replace(attempt, rebases=0)
        case e.Accepted():
            return _accepted(attempt, event)
    return attempt


def _rebased(attempt: Attempt, event: e.Rebased) -> Attempt:
    if event.conflicts:
        attempt = replace(attempt, feedback=(why.ConflictsWithBranch(event.conflicts),))
    return replace(
        _ungated(attempt),
        base=event.base,
        work=event.work,
        hidden=event.hidden,
        draft=event.hidden.commit if event.hidden else None,
        conflicts=event.conflicts,
        rebases=attempt.rebases + 1,
        overtaken_by=attempt.overtaken_by + event.landed,
    )


def _accepted(attempt: Attempt, event: e.Accepted) -> Attempt:
    """The checks land with the work only if it is green, and the user has not edited it since."""
    attempt = replace(attempt, accepted=True, rebases=0, batch=None, footing=None)
    without_checks = replace(_ungated(attempt), hidden=None, reds=None)
    if event.base is not None and event.work is not None:
        return replace(without_checks, base=event.base, work=event.work, conflicts=())
    if not attempt.green:
        return without_checks
    return attempt
