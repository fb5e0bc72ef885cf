"""Upstream's tests as the judge of a piece of work."""

import hashlib
from pathlib import Path
from xml.etree import ElementTree

import msgspec

from benchmarks.live.corpus import Task
from benchmarks.live.project import Project, commit_on, fetch
from donegate.errors import UserError
from donegate.git.command import Git
from donegate.system import disk
from donegate.system.home import state_folder


class _Passing(msgspec.Struct):
    """Of upstream's tests at its commit."""

    before: set[str]
    after: set[str]


class Judge:
    def __init__(self, project: Project, task: Task, folder: Path) -> None:
        """Refuses a task that its tests cannot judge."""
        self._project, self._task, self._folder = project, task, folder / task.id
        passing = self._observe()
        for part in task.left_out:
            if not any(part in test for test in passing.after):
                raise UserError(f"{task.id} leaves out {part!r}, which is in the name of no test that passes upstream.")
        self.tests = {test for test in passing.after if not any(part in test for part in task.left_out)}
        self.fail_to_pass = self.tests - passing.before
        self.left_out = passing.after - self.tests
        if not self.fail_to_pass:
            raise UserError(f"{task.id} has no test that fails on the parent and passes on the commit. See {folder}.")

    def failing(self, source: Git, work: str, log: Path) -> list[str]:
        """A test that is skipped or does not run has failed."""
        return sorted(self.tests - self._passing(source, work, log))

    def _observe(self) -> _Passing:
        project, task = self._project, self._task
        inputs = msgspec.json.encode([task.commit, project.repository.tests, project.judge])
        kept = self._folder / f"{hashlib.sha256(inputs).hexdigest()[:12]}.json"
        if kept.exists():
            return msgspec.json.decode(kept.read_bytes(), type=_Passing)
        after = self._passing(project.clone, task.commit, self._folder / "commit.log")
        if not after:
            raise UserError(f"No test passes on upstream's commit for {task.id}. See {self._folder / 'commit.log'}.")
        passing = _Passing(self._passing(project.clone, task.base, self._folder / "parent.log"), after)
        disk.write(kept, msgspec.json.encode(passing).decode())
        return passing

    def _passing(self, source: Git, revision: str, log: Path) -> set[str]:
        project, scratch = self._project, log.with_suffix(".scratch")
        git = project.start(scratch, self._task.commit)
        try:
            work = source("rev-parse", revision)
            fetch(git, source, work)
            with project.workspace(git, _with_upstreams_tests(git, work, project.repository.tests)) as workspace:
                report = workspace.scratch / "report.xml"
                command = ["sh", "-c", project.judge, "sh", str(report)]
                workspace.run(command, timeout=project.config.run.check_timeout, log=log)
                return passed_in(report)
        finally:
            disk.remove(state_folder(git.path))
            disk.remove(scratch)


def _with_upstreams_tests(git: Git, work: str, tests: list[str]) -> str:
    """HEAD is upstream's commit."""
    git("read-tree", work)
    git("reset", "--quiet", "HEAD", "--", *tests)
    return commit_on(git, "HEAD", git("write-tree"), "The work, with upstream's tests")


def passed_in(report: Path) -> set[str]:
    """Of tests that share a name, all must pass."""
    try:
        cases = ElementTree.parse(report).iter("testcase")
    except (OSError, ElementTree.ParseError):
        return set()
    passed, others = set(), set()
    for case in cases:
        name = f"{case.get('classname')}::{case.get('name')}"
        if any(child.tag in ("failure", "error", "skipped") for child in case):
            others.add(name)
        else:
            passed.add(name)
    return passed - others
