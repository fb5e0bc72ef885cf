"""One repository's tasks. They go oldest first and never overlap, since a later base holds the earlier solution."""

import random
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.live.arms import alone, with_donegate
from benchmarks.live.corpus import Task
from benchmarks.live.judge import Judge
from benchmarks.live.maintainer import ask_maintainer
from benchmarks.live.project import Project
from benchmarks.live.report import describe
from benchmarks.live.results import Arm, Result, Results
from donegate.errors import UserError
from donegate.git.command import Git


@dataclass(frozen=True)
class Series:
    project: Project
    arms: tuple[Arm, ...]
    results: Results
    judges: Path
    donegate: str

    def run(self, step: str) -> bool:
        """Whether it got to its end. A fault of the set-up is no result, and stops the later tasks."""
        take = {"check": self.check, "play": self.play, "judge": self.judge, "maintainer": self.submit}[step]
        for task in self.project.repository.task:
            try:
                take(task)
            except UserError as error:
                print(f"{self.project.repository.name} stops at {task.id}: {error}", file=sys.stderr, flush=True)
                return False
        return True

    def check(self, task: Task) -> None:
        judge = Judge(self.project, task, self.judges)
        counts = f"{len(judge.tests)} tests judge, of which {len(judge.fail_to_pass)} fail on the parent"
        print(f"{task.id}: {counts}; {len(judge.left_out)} left out", flush=True)

    def play(self, task: Task) -> None:
        judge = Judge(self.project, task, self.judges)  # First, so that no call is spent on a task that it refuses.
        for arm in self.arms:
            result = self.results.get(task, arm)
            if result is None:
                result = self._work_on(task, arm)
                self.results.put(task, arm, result)
            if result.failing is None:
                self._judge(judge, task, arm, result)

    def judge(self, task: Task) -> None:
        for arm in self.arms:
            if result := self.results.get(task, arm):
                self._judge(Judge(self.project, task, self.judges), task, arm, result)

    def submit(self, task: Task) -> None:
        """In an order that does not tell the arm."""
        scratch = self.results.root / task.id / "review"
        for arm in random.Random(task.id).sample(self.arms, len(self.arms)):
            result = self.results.get(task, arm)
            if result and result.is_done and result.work and not result.opinion:
                log = self.results.folder(task, arm) / "maintainer.log"
                result.opinion = ask_maintainer(self.project, task, self._git(task, arm), result.work, scratch, log)
                self._keep(task, arm, result)

    def _work_on(self, task: Task, arm: Arm) -> Result:
        folder = self.results.folder(task, arm)
        if arm == "alone":
            return alone(self.project, task, folder)
        return with_donegate(self.project, task, folder, self.donegate)

    def _judge(self, judge: Judge, task: Task, arm: Arm, result: Result) -> None:
        result.failing = []
        if result.work:
            log = self.results.folder(task, arm) / "judge.log"
            result.failing = judge.failing(self._git(task, arm), result.work, log)
        self._keep(task, arm, result)

    def _keep(self, task: Task, arm: Arm, result: Result) -> None:
        self.results.put(task, arm, result)
        print(describe(task.id, arm, result), flush=True)

    def _git(self, task: Task, arm: Arm) -> Git:
        return Git(self.project.checkout_in(self.results.folder(task, arm)))
