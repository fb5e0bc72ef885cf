"""The remote that pull requests are pushed to. What is fetched goes under refs of donegate's own."""

import threading
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from donegate.core.push_verdict import PushVerdict, forbids_force, push_verdict
from donegate.core.rules import Rules
from donegate.errors import ServiceError
from donegate.git.command import Git
from donegate.run.delivery.push import failure_of, run_git
from donegate.run.steps.context import StepContext

_FETCHED = "refs/donegate/fetched/"
_FETCH = ("fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--refmap=")
_FETCHING = threading.Lock()
_NO_SUCH_REF = 2  # The exit code of `git ls-remote --exit-code`.


def work_ref(key: str) -> str:
    """It holds a task's latest commit in the user's repository, pushed or not."""
    return f"refs/donegate/work/{key}"


def verdict_on(rules: Rules, branch: str) -> PushVerdict:
    """`per_task` permits what `pull_request` does, but only for these branches."""
    return push_verdict(replace(rules, pull_request=True), branch)


@dataclass(frozen=True)
class Remote:
    git: Git
    name: str
    rules: Rules
    timeout: float

    @classmethod
    def of(cls, context: StepContext) -> "Remote":
        rules = context.rules
        if rules.remote is None:
            raise ServiceError("there is no telling which remote to use. Set `remote` under [rules]")
        return cls(context.target.git, rules.remote.value, rules, context.config.run.check_timeout)

    @property
    def root(self) -> Path:
        return self.git.path

    def tip(self, branch: str) -> str | None:
        """Fetch the branch. None if the remote has none of that name."""
        ref = f"refs/heads/{branch}"
        with _FETCHING:
            done = run_git(self.root, [*_FETCH, "--", self.name, f"+{ref}:{_FETCHED}{branch}"], self.timeout)
            if done.ok:
                return self.last_fetched(branch)
        if not done.timed_out:
            listed = run_git(self.root, ["ls-remote", "--exit-code", "--", self.name, ref], self.timeout)
            if listed.exit_code == _NO_SUCH_REF:
                return None
        raise ServiceError(f"{branch} was not fetched: {failure_of(done, f'{self.name}/{branch}').detail}")

    def existing_tip(self, branch: str) -> str:
        if tip := self.tip(branch):
            return tip
        raise ServiceError(f"{self.name} has no branch {branch}")

    def last_fetched(self, branch: str) -> str | None:
        return self.git.commit_id(_FETCHED + branch)

    def forget(self, branch: str) -> None:
        self.git.maybe("update-ref", "-d", _FETCHED + branch)

    def has(self, tip: str, commit: str) -> bool:
        return self.git.maybe("merge-base", "--is-ancestor", commit, tip) is not None

    def may_rewrite(self, branch: str) -> bool:
        return not forbids_force(self.rules, self.name, branch)
