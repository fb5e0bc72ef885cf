"""`decide` against a GitHub on which anything may happen at any time, with crashes between an act and its record."""

import random
from collections import Counter
from dataclasses import dataclass, field
from itertools import count

import msgspec
import pytest
from msgspec.structs import replace

from donegate.core import events as e
from donegate.core.budget import Amounts
from donegate.core.checks import Check, Checks, Green, Hidden, Intent, Red
from donegate.core.decide import decide
from donegate.core.delivery import Delivery, Push
from donegate.core.fold import apply
from donegate.core.follow import CI_PATIENCE, FIXES, REQUESTS, runs_to_repeat, wanted_base
from donegate.core.parking import parked_event
from donegate.core.pulls import Footing, Job, Remark, Sighting
from donegate.core.stacks import parents
from donegate.core.state import State
from donegate.core.task import Item
from donegate.core.verdict import Evaluation, Finding
from donegate.reports.pulls import pull_row

FAULT = Finding("regression", "critical", "", "It fails.", "Fix it.")
CHECKS = Checks((Intent("I1", "It works."),), (Check("I1", "true"),))
CALL = e.AgentCall("any", "one", None, 0.1)
TASK_USD = 8.0


@dataclass
class OnGitHub:
    number: int
    onto: str
    state: str = "open"
    remarks: list = field(default_factory=list)
    replied: set = field(default_factory=set)


class World:
    def __init__(self, seed, *, luck=None, chaos=0.03):
        self.random = random.Random(seed)
        self.luck = luck or self.random.choice([0.5, 0.9])
        self.chaos, self.jobs = chaos, self.random.choice([1, 3])
        needs = [tuple(f"T{n}" for n in range(i) if self.random.random() < 0.4) for i in range(4)]
        self.items = [Item(id=f"T{i}", title="Task", needs=needs[i]) for i in range(4)]
        self.state, self.now, self.ids = State(), 1.0, count(1)
        self.target, self.branches, self.pulls = "start", {}, {}
        self.ancestors = {"start": {"start"}}
        self.gated_on, self.theirs = {}, {}  # By commit: its base. By branch: people's commits.
        self.ci, self.result = {}, lambda: self.random.choice(["passed"] * 3 + ["failed", "flaky", "target's"])
        self.steps, self.options = Counter(), {}

    def record(self, event):
        self.now += 1
        stored = msgspec.json.encode(replace(event, at=self.now))
        self.state = apply(self.state, msgspec.json.decode(stored, type=e.Event))

    def commit(self, *parents):
        name = f"c{next(self.ids)}"
        self.ancestors[name] = {name}.union(*(self.ancestors[parent] for parent in parents))
        return name

    def begin(self, follows):
        tasks = tuple(e.Task(item.id, "f", item) for item in self.items)
        known = self.state.tasks
        selected = tuple(task.key for task in tasks if task.key not in known or not known[task.key].ticked)
        policy = e.Policy(pull_target="main", task_budget=Amounts(TASK_USD, 1e9, 1e9))
        self.record(e.RunStarted("f", tasks, selected, {"": policy}, self.jobs, follows=follows, **self.options))

    def work(self, *, follows=True, crashes=0):
        self.begin(follows)
        flying = []
        for _ in range(5000):
            decision = decide(self.state, self.now)
            for step in decision.steps:
                assert step.key not in [other.key for other in flying]
                assert follows or step.name not in ("triage", "rerun", "follow-up", "reply")
                assert not step.role or step.name == "triage" or step.progress.spent.usd < TASK_USD
                self.record(e.StepStarted(step.key, step.name))
                flying.append(step)
            if not flying and not decision.waiting:
                self.record(e.RunEnded(decision.stop))
                return
            if not flying:
                self.now += 130
                continue
            if self.random.random() < self.chaos:
                self.someone_acts()
            step = flying.pop(self.random.randrange(len(flying)))
            self.steps[step.name] += 1
            event = self.on_pull(step) if step.name in e.PULL_STEPS else self.in_cycle(step)
            if crashes and self.random.random() < 0.05:
                crashes, flying = crashes - 1, []
                self.begin(follows)
            else:
                self.record(event)
        pytest.fail("The run does not end.")

    def someone_acts(self):
        opened = [branch for branch, pull in self.pulls.items() if pull.state == "open"]
        act = self.random.choice(["target", "comment", "comment", "push", "merge", "merge", "close"])
        if act == "target" or not opened:
            self.target = self.commit(self.target)
            return
        branch = self.random.choice(opened)
        pull = self.pulls[branch]
        if act == "comment":
            pull.remarks.append(Remark(f"r{next(self.ids)}", "maintainer", "Text", "url", thread=1))
        elif act == "push":
            self.branches[branch] = self.commit(self.branches[branch])
            self.theirs.setdefault(branch, set()).add(self.branches[branch])
        elif act == "close":
            pull.state = "closed"
        elif pull.onto == "main":
            pull.state, self.target = "merged", self.commit(self.target)

    def footing(self, target, below):
        under = [progress.pull for progress in parents(below)]
        footing = Footing(target, "main", target, tuple(each.task.key for each in below if each.pull))
        if any(pull.state == "closed" for pull in under):
            return replace(footing, refusal="closed")
        if len(under) > 1:
            return replace(footing, commit=self.commit(*(pull.head for pull in under)), onto="")
        return replace(footing, commit=under[0].head, onto=under[0].branch) if under else footing

    def in_cycle(self, step):
        key, attempt, follow_up = step.key, step.progress.attempt, step.progress.task.follow_up
        match step.name:
            case "survey":
                assert attempt.footing
                return e.Surveyed(key)
            case "find-base":
                return e.BaseFound(key, self.footing(self.target, step.members))
            case "prepare":
                return e.Prepared(key, attempt.footing.commit, has_runner=True)
            case "write-checks":
                return e.ChecksWritten(key, CHECKS, Hidden("checks", {}), calls=(CALL,))
            case "red-run":
                return e.RedSeen(key, (Red(exit_code=1, cause="wrong"),))
            case "build":
                return e.Built(key, self.commit(attempt.base), True, "ready", {}, rival=step.rival, calls=(CALL,))
            case "gate":
                return self.gate(step)
            case "review":
                return e.Reviewed(key, (), calls=(CALL,))
            case "arbitrate":
                return e.Arbitrated(key, step.question, False, "No.", calls=(CALL,))
            case "rebase":
                return e.Rebased(key, attempt.footing.commit, self.commit(attempt.footing.commit), attempt.hidden)
            case "land":
                return self.land(key, attempt, follow_up)
        simple = {"pick": e.Picked(key, step.rival), "deliver": e.Delivered(key, Delivery())}
        simple |= {"log": e.Logged(key, ""), "tick": e.Ticked(key)}
        assert not follow_up or step.name in ("pick", "park")
        return simple.get(step.name) or parked_event(step.progress, *step.parking)

    def gate(self, step):
        base = step.progress.attempt.base
        assert not step.may_be_partial
        assert step.earlier or not step.progress.task.follow_up
        candidate = self.commit(base)
        if self.random.random() > self.luck:
            return e.Gated(step.key, candidate, Evaluation(findings=(FAULT,)), feedback=("No.",), rival=step.rival)
        self.gated_on[candidate] = base
        return e.Gated(step.key, candidate, Evaluation(), "proven", (Green(passed=True),), rival=step.rival)

    def land(self, key, attempt, follow_up):
        assert self.gated_on[attempt.candidate] == attempt.footing.commit
        if follow_up is None:
            return e.Landed(key, attempt.candidate, pull_branch=f"donegate/{key}")
        if not follow_up.must_merge:
            return e.Landed(key, attempt.candidate)
        merge = self.commit(follow_up.head, attempt.base)
        self.gated_on[merge] = attempt.base
        return e.Landed(key, merge, "proven")

    def on_pull(self, step):
        key, pull = step.key, step.progress.pull
        if self.random.random() < self.chaos:
            return e.Unanswered(key, step.name, "Bad gateway")
        match step.name:
            case "publish":
                return self.publish(key, pull)
            case "look":
                return e.Looked(key, self.sighting(pull))
            case "rerun":
                assert not self.ci[pull.head]["reran"]
                self.ci[pull.head]["reran"] = True
                return e.Reran(key, tuple(runs_to_repeat(pull)))
            case "triage":
                kinds = {each.id: self.random.choice(["change", "question", "nothing"]) for each in pull.unsorted}
                return e.Triaged(key, kinds, calls=(CALL,))
            case "reply":
                owed = list(pull.replies_owed())
                assert all(done.commit in self.ancestors[self.branches[pull.branch]] for _, done in owed)
                self.pulls[pull.branch].replied.update(remark.id for remark, _ in owed)
                return e.Replied(key, tuple(remark.id for remark, _ in owed))
        return self.follow_up(step, pull, step.follow_up)

    def follow_up(self, step, pull, wanted):
        task = e.Task(f"{step.key}+{next(self.ids)}", "f", replace(step.progress.task.item, needs=()), "", wanted)
        if wanted.kind == "update":
            footing = self.footing(pull.seen.target, step.members)
            assert footing.commit == wanted.onto
            return e.FollowedUp(step.key, task, footing, pull.head, step.progress.attempt.hidden)
        if wanted.kind == "job":
            assert (self.ci[pull.head]["result"], self.ci[pull.head]["reran"]) == ("failed", True)
        return e.FollowedUp(step.key, task, Footing(pull.head, pull.branch, pull.seen.target))

    def publish(self, key, pull):
        opened, tip = self.pulls.get(pull.branch), self.branches.get(pull.branch)
        if pull.number and opened.state != "open":
            return e.Published(key, Push("kept", "closed"))
        if not tip or pull.head not in self.ancestors[tip]:
            is_forced = tip and tip not in self.ancestors[pull.head]
            if is_forced and (pull.has_others or tip not in pull.own_heads):
                return e.Published(key, Push("failed", "behind", is_behind=True))
            assert pull.head in self.gated_on
            assert self.theirs.get(pull.branch, set()) <= self.ancestors[pull.head]
            self.branches[pull.branch] = pull.head
        assert pull.onto == "main" or pull.onto in self.pulls
        opened = self.pulls.setdefault(pull.branch, OnGitHub(len(self.pulls) + 1, pull.onto))
        opened.onto = pull.onto
        return e.Published(key, Push("pushed", ""), opened.number, "url")

    def sighting(self, pull):
        if not pull.number:
            return Sighting(target=self.target)
        opened, head = self.pulls[pull.branch], self.branches[pull.branch]
        if opened.state != "open":
            return Sighting(state=opened.state)
        return Sighting(
            target=self.target,
            onto=opened.onto,
            head=head,
            base=pull.base if pull.base in self.ancestors[head] else "start",
            has_ours=pull.head in self.ancestors[head],
            jobs=(self.job(head),),
            remarks=tuple(opened.remarks),
        )

    def job(self, head):
        run = self.ci.setdefault(head, {"result": self.result(), "reran": False, "id": next(self.ids)})
        job = Job("test", "failed", run=run["id"], attempt=1 + run["reran"])
        if run["result"] == "pending" or self.random.random() < 0.3:
            return replace(job, state="pending")
        if run["result"] == "passed" or (run["result"] == "flaky" and run["reran"]):
            return replace(job, state="passed")
        return replace(job, below="failed" if run["result"] == "target's" else "passed")

    @property
    def landed(self):
        return [self.state.tasks[item.id] for item in self.items if self.state.tasks[item.id].pull]


@pytest.mark.parametrize("seed", range(60))
def test_whatever_happens_only_gated_work_is_pushed_and_each_pull_request_ends_up_settled_or_with_the_user(seed):
    world = World(seed)
    world.work(follows=seed % 2 == 0, crashes=2)
    for _ in range(2):
        for _ in range(3):
            world.someone_acts()
        world.work(crashes=3)
    world.chaos = 0
    world.work()

    rows = {progress.task.key: pull_row(world.state, progress) for progress in world.landed}
    for progress in world.landed:
        pull, row = progress.pull, rows[progress.task.key]
        assert pull.tries("job") <= FIXES
        assert pull.tries("request") <= REQUESTS
        if pull.state == "open" and pull.number:
            assert (pull.mending, world.branches[pull.branch]) == ("", pull.head)
            assert world.pulls[pull.branch].replied == set(pull.replied)
            assert not any(pull.replies_owed())
            assert row.needs or (row.state, wanted_base(world.state, progress)) == ("waiting for review", None)

    before = world.steps.copy()
    world.work()
    assert set(world.steps - before) <= {"look"}


def test_the_world_reaches_every_step_and_every_kind_of_follow_up():
    steps, kinds = Counter(), set()
    for seed in range(10):
        world = World(seed, chaos=0.15)
        world.work()
        steps += world.steps
        rounds = [each for progress in world.landed for each in progress.pull.rounds]
        kinds |= {(each.follow_up.kind, each.follow_up.must_merge) for each in rounds}
    assert set(steps) >= set(e.PULL_STEPS)
    assert kinds == {("job", False), ("request", False), ("update", False), ("update", True)}


def test_a_job_that_stays_red_gets_three_fixes_and_then_needs_the_user_whose_retry_gives_three_more():
    world = World(0, luck=1, chaos=0)
    world.items, world.result = world.items[:1], lambda: "failed"
    world.work()
    assert (world.steps["follow-up"], world.steps["rerun"]) == (FIXES, FIXES + 1)
    assert "still fails test after 3 tries" in pull_row(world.state, world.landed[0]).needs[0]

    world.record(e.Pursued("T0"))
    world.work()
    assert world.steps["follow-up"] == 2 * FIXES


def test_ci_that_never_ends_is_not_waited_for_for_ever():
    world = World(0, luck=1, chaos=0)
    world.items, world.result = world.items[:1], lambda: "pending"
    world.work()
    assert CI_PATIENCE < world.now < CI_PATIENCE + 600
    assert pull_row(world.state, world.landed[0]).state == "waiting for CI"


def test_waiting_for_reviews_ends_on_time_and_asks_github_seldom():
    world = World(0, luck=1, chaos=0)
    world.items, world.result, world.options = world.items[:1], lambda: "passed", {"watch_seconds": 3600}
    world.work()
    assert 3600 < world.now < 3600 + 300
    assert 20 < world.steps["look"] < 40


def test_a_runs_budget_stops_a_follow_up_and_the_next_call_goes_on_with_it():
    world = World(0, luck=1, chaos=0)
    results = iter(["failed", *["passed"] * 99])
    world.items, world.result = world.items[:1], lambda: next(results)
    world.work(follows=False)
    world.options = {"budget": Amounts(0, 1e9, 1e9)}
    world.work()
    assert (world.state.ended.stop.kind, world.steps["build"]) == ("budget", 1)

    world.options = {}
    world.work()
    assert (world.steps["follow-up"], world.landed[0].pull.stage) == (1, "waiting for review")
