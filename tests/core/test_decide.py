"""`decide` against a world that answers each step in any way it could, with crashes and the user's decisions."""

import random
from collections import Counter
from itertools import count

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from donegate.core import events as e
from donegate.core import reasons
from donegate.core.budget import UNLIMITED, Amounts
from donegate.core.checks import Check, Checks, Green, Hidden, Intent, Red
from donegate.core.decide import REWRITES, decide
from donegate.core.delivery import Delivery
from donegate.core.fold import apply
from donegate.core.fold_batch import as_batched
from donegate.core.omitted import Omitted
from donegate.core.parking import parked_event
from donegate.core.schedule import is_workable, reconcile
from donegate.core.state import Progress, State
from donegate.core.step import Step
from donegate.core.task import Item
from donegate.core.verdict import Evaluation, Finding
from donegate.core.wording import note_text, takeover_text

FAULT = Finding("regression", "critical", "", "It fails.", "Fix it.")
ON_CHECKS = replace(FAULT, kind="review", assign_to=e.CHECK_WRITER)
MERGING = ("batch", "land")
AGENT_STEPS = ("write-checks", "build", "review", "arbitrate")


class World:
    def __init__(self, seed, tasks, land_unproven):
        self.random = random.Random(seed)
        self.luck = self.random.choice([0.3, 0.6, 0.9])
        self.users_commits = self.random.choice([0.2, 0.2, 0.2, 0.9])
        self.ids = count()
        self.land_unproven = land_unproven
        needs = [tuple(f"T{n}" for n in range(i) if self.random.random() < 0.3) for i in range(tasks)]
        tags = [self.random.choice([("fork",)] * 6 + [("manual",), ("decision",)] + [()] * 32) for _ in range(tasks)]
        self.items = {f"T{i}": Item(id=f"T{i}", title="Task", needs=needs[i], tags=tags[i]) for i in range(tasks)}
        self.jobs, self.now = self.random.choice([1, 3]), 0.0
        self.budget, self.task_budget = (self.random.choice([UNLIMITED] * 4 + [Amounts(0.5, 1e9, 1e9)]) for _ in "rt")
        self.state, self.tip = State(), "start"
        self.green, self.parents, self.red_on, self.work_of = {}, {}, {}, {}
        self.whole = set()  # The commits on which the whole suite was green.
        self.landed, self.log, self.accepted = {}, [], set()
        self.boxes = dict.fromkeys(self.items, "open")
        self.seen = Counter()

    def record(self, event):
        self.seen[type(event).__name__] += 1
        self.now += 1
        event = msgspec.structs.replace(event, at=self.now)
        self.state = apply(self.state, msgspec.json.decode(msgspec.json.encode(event), type=e.Event))

    def begin(self, keys=None):
        self.is_surveyed, self.alone_next = bool(keys), {}
        tasks = tuple(e.Task(k, "f", msgspec.structs.replace(i, state=self.boxes[k])) for k, i in self.items.items())
        landed = {key: e.Landed(key, commit) for key, commit in self.landed.items()}
        workable = tuple(t.key for t in tasks if is_workable(t, self.state.tasks.get(t.key), landed))
        agents = dict.fromkeys(("check-writer", "builder", "reviewer", "arbiter"), ("one", "two"))
        policy = e.Policy(land_unproven=self.land_unproven, agents=agents, task_budget=self.task_budget)
        self.record(e.RunStarted("f", tasks, keys or workable, {"": policy}, self.jobs, self.budget))
        for event in [] if keys else list(reconcile(self.state, landed)):
            self.record(event)

    def work(self, crashes=0):
        flying = []
        for _ in range(400 * len(self.items)):
            decision = decide(self.state, self.now)
            for step in decision.steps:
                self.admit(step, flying)
                self.read_reasons(step)
                self.record(e.StepStarted(step.key, step.name))
                flying.append(step)
            if not flying and not decision.waiting:
                self.record(e.RunEnded(decision.stop))
                return
            if not flying:
                self.now = decision.waiting[0]
                continue
            step = flying.pop(self.random.randrange(len(flying)))
            event = self.perform(step, step.key, step.progress.attempt)
            if crashes and self.random.random() < 0.05:
                crashes, flying = crashes - 1, []
                self.begin()
            else:
                self.record(event)
                self.follow(step, event, self.state.tasks[step.key].attempt)
                self.maybe_drop(step.key)
                for member in step.members[1:]:
                    self.maybe_drop(member.task.key, chance=0.05)
        pytest.fail("The run does not end.")

    def maybe_drop(self, key, chance=0.002):
        """The user drops a task half-way."""
        is_under_way = self.state.tasks[key].outcome is None and key not in self.landed
        if is_under_way and self.random.random() < chance:
            self.alone_next.pop(key, None)
            self.record(e.Dropped(key))

    def follow(self, step, event, after):
        before = step.progress.attempt
        assert after.rewrites <= REWRITES
        if isinstance(event, e.Built) and before.conflicts and after.review:
            assert event.patch == before.builds[-1].patch, "A review stands for another patch."
            self.seen["review kept"] += 1
        if isinstance(event, e.Gated) and before.disputes_finished_work:
            assert after.rounds == before.rounds, "A wrong check costs a round."
            self.seen["gated after a dispute"] += 1
        if isinstance(event, e.Gated) and before.untrimmed:
            assert (after.rounds, after.red_gate) == (before.rounds, None), "Leaving files out costs a round."
            assert after.work == before.untrimmed.work or after.green
            assert after.work == before.untrimmed.work or after.omitted == before.review.omitted
            self.seen["trimmed" if after.green else "put back"] += 1
        elif isinstance(event, e.Gated) and not step.rival:
            assert (after.red_gate is None) == after.green
            if before.builds[-1:] and before.builds[-1].was_asked:
                assert after.rounds == before.rounds, "Asking for a report costs a round."
                self.seen["same files" if after.review else "other files"] += 1

    def admit(self, step, flying):
        assert step.key not in [other.key for other in flying]
        assert self.jobs > 1 or not flying
        assert step.name not in MERGING or not any(other.name in MERGING for other in flying)
        assert step.key not in [member.task.key for other in flying for member in other.members]
        if step.key in self.alone_next and step.name != "park":
            assert (step.name, flying) == (self.alone_next.pop(step.key), []), "It is not tried again alone."
        if step.name in AGENT_STEPS:
            assert self.is_surveyed, "An agent is paid before the run has looked at the tests."
            assert sum(other.name in AGENT_STEPS for other in flying) < self.jobs
            assert self.state.spent.usd < self.budget.usd, "An agent starts past the run's budget."
            assert step.progress.spent.usd < self.task_budget.usd, "An agent starts past the task's budget."
            assert step.tier == "standard" or (step.name == "build" and step.progress.attempt.tier == "fast")

    def read_reasons(self, step):
        """Each has words, and reaches a worker as it is."""
        given = [*step.notes, step.takeover, step.parking and step.parking[1]]
        self.seen.update(type(reason) for reason in given)
        assert all(map(note_text, step.notes))
        assert step.takeover is None or takeover_text(step.takeover)
        if any(given):
            bare = replace(step, progress=Progress(task=step.progress.task))
            assert msgspec.convert(msgspec.to_builtins(bare), Step) == bare
        if step.takeover and isinstance(step.takeover, reasons.Escalated):
            self.seen[type(step.takeover.reason)] += 1

    def rarely(self):
        return self.random.random() < 0.05

    def lucky(self):
        return self.random.random() < self.luck

    def new(self, kind):
        return f"{kind}-{next(self.ids)}"

    def perform(self, step, key, a):
        if step.name in AGENT_STEPS:
            assert key not in self.landed, "An agent is paid for a task that has landed."
            assert all(need in self.landed for need in self.items[key].needs)
            if self.random.random() < 0.03:
                return e.AgentUnavailable(key, self.random.choice(["limit", "outage"]), "Later.", None, step.agent)
        if step.name not in ("deliver", "log", "tick") and self.random.random() < 0.004:
            self.alone_next.pop(key, None)
            return e.Faulted(key, self.random.choice(["bug", "set-up", "tests"]), step.name, "Broken.")
        if step.name in ("survey", "prepare", "red-run", "gate", "batch") and self.random.random() < 0.03:
            self.alone_next[key] = step.name
            return e.Faulted(key, "environment", step.name, "The database is down.")
        return getattr(self, step.name.replace("-", "_") + "_step")(step, key, a)

    def call(self, step):
        return (e.AgentCall(step.role, step.agent, None, 0.1),)

    def survey_step(self, step, key, a):
        self.is_surveyed = True
        return e.Surveyed(key)

    def prepare_step(self, step, key, a):
        return e.Prepared(
            key, self.tip, self.lucky(), a.work, self.random.choice(["standard", "fast"]), refusal="No." * self.rarely()
        )

    def write_checks_step(self, step, key, a):
        if not self.lucky():
            return e.ChecksRejected(key, "Unreadable.", calls=self.call(step))
        if step.progress.may_be_declined and self.rarely():
            return e.Declined(key, "no-task", "A legend.", calls=self.call(step))
        provable = self.lucky()
        checks = Checks((Intent("I1", "x"),), (Check("I1", "t"),) * provable, no_proof="" if provable else "docs")
        return e.ChecksWritten(key, checks, Hidden(self.new("checks"), {}), calls=self.call(step))

    def red_run_step(self, step, key, a):
        if a.checks.checks and not self.lucky():
            return e.ChecksRejected(key, "Bad.", already_green=self.lucky())
        self.red_on[a.hidden.commit] = a.base
        return e.RedSeen(key, (Red(exit_code=1, cause="wrong"),) * len(a.checks.checks))

    def build_step(self, step, key, a):
        odd = self.random.choice([None, "blocked", "escalate", "handoff", "check-dispute"])
        skipped, missing = (() if self.lucky() or self.lucky() else ("I1",) for _ in range(2))
        status = self.random.choice(["ready", "ready", None]) if self.lucky() else odd
        words, drift = self.random.choice(["Words.", "technical: stuck"]), ("doc",) * (self.random.random() < 0.1)
        skipped, missing = (skipped, missing) if status else ((), ())
        own = {"tier": step.tier, "rival": step.rival, "size": self.random.randrange(9), "calls": self.call(step)}
        own["aside"] = ("stash",) * (self.random.random() < 0.1)
        own["unadded"] = (self.new("ignored"),) * (self.random.random() < 0.1)
        assert not any(isinstance(note, reasons.ReviewerFaultsChecks) for note in step.notes), "It is shown a check."
        if isinstance(a.last, e.RedSeen) and a.rewrites and a.builds_reviewed == len(a.builds) and not a.conflicts:
            assert a.reviews[-1].faults_work, "A builder is called, though only the checks were faulted."
        own["patch"] = self.random.choice(["one", "other"])
        work = self.new("work")
        if status == "check-dispute" and a.work and self.lucky():
            work = a.work
        if step.asks_report:
            assert (a.green, a.proof, a.builds[-1].status) == (True, "unproven", None), "It is asked without need."
            assert not a.builds[-1].was_asked, "It is asked twice."
            own["was_asked"], work = True, self.random.choice([a.work, work])
        return e.Built(key, work, self.lucky(), status, {}, words, skipped, missing, drift=drift, **own)

    def pick_step(self, step, key, a):
        assert a.rivals[step.rival - 1].green or not any(rival.green for rival in a.rivals)
        return e.Picked(key, step.rival)

    def deliver_step(self, step, key, a):
        assert key in self.landed
        return e.Delivered(key, Delivery())

    def gate_step(self, step, key, a):
        gated = replace(self.verdict(key, a), rival=step.rival, to_confirm_by_hand=("looks",) * self.rarely())
        if gated.is_green:
            suits = not self.rarely()
            gated = replace(gated, suits_batch=suits, is_partial=suits and step.may_be_partial and not self.rarely())
            self.whole |= set() if gated.is_partial else {gated.candidate}
        if not gated.is_green and self.rarely():
            gated = replace(gated, evaluation=Evaluation(findings=(replace(FAULT, kind="checks-tampered"),)))
        return replace(gated, is_repeat=not gated.is_green and self.rarely())

    def verdict(self, key, a):
        candidate = self.new("candidate")
        self.parents[candidate], self.work_of[candidate] = a.base, a.work
        if not a.work or not self.lucky():
            test_edits = ("test",) if self.random.random() < 0.3 else ()
            greens = (Green(passed=bool(test_edits)),) * len(a.reds or ())
            return e.Gated(
                key,
                candidate,
                Evaluation(findings=(FAULT,)),
                None,
                greens,
                ("It fails.",),
                test_edits,
                "Stray." * (self.random.random() < 0.1),
            )
        vacuous = "" if not a.reds or self.lucky() else "Vacuous."
        proof = "proven" if a.reds and not vacuous else "unproven"
        assert proof != "proven" or a.accepted or self.red_on[a.hidden.commit] == a.base
        self.green[candidate] = proof
        return e.Gated(
            key, candidate, Evaluation(), proof, (Green(passed=True),) * len(a.reds or ()), bad_checks=vacuous
        )

    def arbitrate_step(self, step, key, a):
        return e.Arbitrated(key, step.question, self.random.random() < 0.5, "Because.", calls=self.call(step))

    def review_step(self, step, key, a):
        assert a.candidate in self.green
        assert a.review is None or not a.review.readable, "The same patch is reviewed twice."
        findings = () if self.lucky() else self.random.choice([(FAULT,), (FAULT,), (ON_CHECKS,), (FAULT, ON_CHECKS)])
        if not findings and self.random.random() < 0.3:
            omitted = Omitted(self.new("kept"), {"debug.py": "reviewer"})
            return e.Reviewed(key, (), work=self.new("trimmed"), omitted=omitted, calls=self.call(step))
        # A builder can follow a finding about the intents, and not one about a check.
        objections = ("Fix it.",) * (FAULT in findings or (bool(findings) and self.rarely()))
        review = e.Reviewed(key, findings, objections, calls=self.call(step))
        return replace(review, readable=self.lucky() or self.lucky(), needs_checks=self.rarely())

    def commit_step(self, step, key, a):
        candidate = self.new("ungated")
        self.parents[candidate] = a.base
        return e.Committed(key, candidate, None if self.lucky() else "No.")

    def batch_step(self, step, key, a):
        stack, left_out, parent = [], [], self.tip
        for member in step.members:
            own = member.attempt
            assert member.task.key not in self.landed, "It is batched though it has landed."
            assert own.candidate in self.green
            if self.rarely() or self.random.random() < 0.5 / len(self.items):
                left_out.append(member.task.key)
                continue
            work, candidate = self.new("work"), self.new("stacked")
            hidden = own.hidden and Hidden(self.new("checks"), {})
            self.parents[candidate], self.work_of[candidate] = parent, work
            self.green[candidate] = self.green[own.candidate]
            if hidden:
                self.red_on[hidden.commit] = parent
            stack.append(e.Stacked(member.task.key, own.candidate, parent, work, hidden, candidate))
            parent = candidate
        is_green = self.random.random() < 0.7
        self.whole |= {parent} if is_green and stack else set()
        self.seen["red batch"] += len(stack) > 1 and not is_green
        return e.Batched(key, tuple(stack), tuple(left_out), Evaluation(findings=() if is_green else (FAULT,)))

    def land_step(self, step, key, a):
        if key in self.landed:
            return e.Landed(key, self.landed[key])
        if self.random.random() < self.users_commits:
            self.tip = self.new("users")
        members = [as_batched(member) for member in (step.members if a.batch else [step.progress])]
        if not members or self.tip != members[0].attempt.base:
            self.seen["lost batch"] += bool(a.batch)
            return e.BranchMoved(key)
        if self.random.random() < 0.2:
            return e.LandRefused(key, "A file is in the way.")
        for member in members:
            self.put_on_branch(member.task.key, member.attempt)
        assert self.tip in self.whole or key in self.accepted, "The branch moves to a tree that the suite has not seen."
        assert self.tip in self.whole or a.proof != "proven"
        self.seen["batch landed"] += len(members) > 1
        return e.Landed(key, self.landed[key])

    def put_on_branch(self, key, a):
        assert key not in self.landed, "It lands twice."
        assert self.state.tasks[key].outcome is None, "It lands though it was dropped."
        assert self.parents[a.candidate] == self.tip
        assert a.proof != "proven" or self.green[a.candidate] == "proven"
        assert a.proof != "proven" or not a.builds[-1].unadded, "It is proven though it lacks an ignored file."
        if key not in self.accepted:
            assert self.work_of[a.candidate] == a.work
            assert not a.builds[-1].unadded
            assert a.candidate in self.green, "It lands without a green gate on this very tree."
            assert a.review.readable
            assert not a.review.findings
            assert not a.gated.to_confirm_by_hand, "It lands though a person has yet to confirm it."
            assert a.proof == "proven" or not a.review.needs_checks, "It lands unproven against the reviewer's word."
            assert not a.builds[-1].skipped, "It lands though its builder skipped an intent."
            assert a.proof == "proven" or a.builds[-1].is_finished, "Half a change lands, and nothing proves it."
            assert a.proof == "proven" or a.builds[-1].status == "ready", "It lands with neither proof nor a claim."
            declared = self.land_unproven == "declared" and (a.no_proof or not a.has_runner)
            assert a.proof == "proven" or declared or self.land_unproven == "always"
        self.tip = self.landed[key] = a.candidate

    def rebase_step(self, step, key, a):
        hidden = a.hidden and Hidden(self.new("checks"), {})
        return e.Rebased(key, self.tip, self.new("work"), hidden, () if self.lucky() else ("file",))

    def park_step(self, step, key, a):
        parked = parked_event(step.progress, *step.parking)
        assert parked.reason
        assert parked.state == "blocked" or not a.awaits_suite, "It is held before the whole suite has run."
        assert a.base not in self.green or a.base in self.landed.values(), "Its work stands on another's, unlanded."
        self.seen["held for an ignored file"] += parked.state == "held" and bool(a.unadded)
        if step.progress.state == "dropped":
            return e.Dropped(key, replace(parked, branch="branch", commit=a.work))
        assert parked.state == "blocked" or a.candidate or a.accepted
        return replace(parked, branch="branch" if a.work else None, commit=a.work)

    def log_step(self, step, key, a):
        self.log.append((key, step.progress.state))
        return e.Logged(key, "entry")

    def tick_step(self, step, key, a):
        assert [state for logged, state in self.log if logged == key][-1] == step.progress.state, "The log is behind."
        assert (step.progress.state == "done") == (key in self.landed)
        assert not step.progress.has_unsaved_work, "It is ticked, though its work is on no branch."
        self.boxes[key] = "done" if key in self.landed else "blocked"
        return e.Ticked(key)

    def user_decides(self):
        for key, progress in self.state.tasks.items():
            if progress.state in ("held", "blocked") and progress.ticked:
                self.begin((key,))
                choice = self.random.choice([e.Reopened(key), e.Reopened(key, "Yes."), e.Accepted(key), e.Dropped(key)])
                if isinstance(choice, e.Reopened):
                    self.accepted.discard(key)
                    self.record(choice)
                elif progress.attempt.work and not progress.attempt.conflicts:
                    self.accepted |= {key} if isinstance(choice, e.Accepted) else set()
                    self.record(choice)
                    self.work()


def night_and_morning(seed, tasks, land_unproven, *, is_crowded=False):
    world = World(seed, tasks, land_unproven)
    if is_crowded:
        world.jobs, world.luck = tasks, 0.97
        world.items = {key: replace(item, needs=()) for key, item in world.items.items()}
    for _ in range(2):
        world.begin()
        world.work(crashes=3)
        for key in world.state.run.selected if not world.state.ended.stop else ():
            progress = world.state.tasks[key]
            assert progress.ticked or any(need not in world.landed for need in progress.task.item.needs)
            assert len(progress.attempt.rounds) <= 3 + 1 + REWRITES + progress.attempt.rebases + 5
        world.user_decides()
    return world


@settings(max_examples=400)
@given(st.integers(0, 2**32), st.integers(1, 4), st.sampled_from(["declared", "always", "never"]))
def test_the_invariants_hold_whatever_happens(seed, tasks, land_unproven):
    night_and_morning(seed, tasks, land_unproven)


def test_the_invariants_hold_in_a_crowded_merge_queue():
    seen = sum((night_and_morning(seed, 6, "always", is_crowded=True).seen for seed in range(120)), Counter())
    assert min(seen[path] for path in ("batch landed", "red batch", "lost batch")) > 10


@pytest.fixture(scope="module")
def seen():
    settings = ["always", "always", "never"]
    return sum((night_and_morning(seed, 3, settings[seed % 3]).seen for seed in range(600)), Counter())


def test_the_world_reaches_every_reason(seen):
    assert [reason.__name__ for reason in reasons.Reason.__subclasses__() if not seen[reason]] == []


def test_the_world_reaches_every_kind_of_event(seen):
    outside_decide = {"Unticked", "WrappedUp", "Joined", "DoneByHand", "Acknowledged", "Postponed"}
    outside_decide |= {"PlannerPaid", "Preflighted"}
    outside_decide |= {"BaseFound", *(kind.__name__ for kind in e.PullFact.__subclasses__())}  # See test_follow.py.
    assert {kind.__name__ for kind in e.Event.__args__} - set(seen) == outside_decide
    assert all(seen[path] for path in ("trimmed", "put back", "same files", "other files", "held for an ignored file"))
    assert all(seen[path] for path in ("review kept", "gated after a dispute"))
