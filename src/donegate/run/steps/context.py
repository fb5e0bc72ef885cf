"""What every step works with: the repository, its settings, the workspaces and the agents."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from donegate import prompts
from donegate.agents.choose import agent_for
from donegate.agents.protocol import Call, Reply, Role
from donegate.config import FILE_NAME, Config, RunConfig
from donegate.core.concerns import Concern
from donegate.core.events import AgentCall, AgentUnavailable
from donegate.core.rules import Rules
from donegate.core.state import Progress
from donegate.core.step import Step
from donegate.core.wording import note_text
from donegate.gate.base_failures import Excuses
from donegate.gate.gate import commands_for
from donegate.gate.observer import Observer
from donegate.gate.provisioning import Provisioning
from donegate.gate.secrets.leaks import LeakFinder
from donegate.gate.secrets.owners import UsersFiles
from donegate.gate.secrets.scanner import masked, without_keys
from donegate.gate.trials import last_trial
from donegate.git.branches import TargetBranch
from donegate.git.store import Store
from donegate.languages.commands import STATIC, detect_commands
from donegate.plans.deep_plan import DeepPlan
from donegate.replies.concerns import read_concerns
from donegate.replies.shapes import SCHEMAS
from donegate.reports.log_paths import log_folder, log_name
from donegate.run.steps.turns import TURNS
from donegate.system.process import known_secrets
from donegate.system.text import one_line
from donegate.taskfiles.queue import Queue
from donegate.workspace.workspace import Workspace
from donegate.workspace.workspaces import Workspaces


class Unavailable(Exception):
    """Ends a step whose agent cannot be reached. The executor returns the event."""

    def __init__(self, event: AgentUnavailable) -> None:
        self.event = event


def _is_on_pull_request(step: Step) -> bool:
    """What fails there may be the very thing that a follow-up is to mend."""
    follow_up = step.progress.task.follow_up
    return follow_up is not None and follow_up.kind != "update" and step.name != "survey"


@dataclass(frozen=True)
class StepContext:
    root: Path
    state_folder: Path
    config: Config
    queue: Queue
    target: TargetBranch
    store: Store
    workspaces: Workspaces
    rules: Rules
    agents_from: Path  # The folder whose donegate.toml names the agents.
    in_repository: bool = True
    deep_plan: DeepPlan | None = None
    pull_target: str = ""  # Where each task gets a pull request of its own: the remote's branch that those are for.
    new_names: str | None = None  # Where the change is there before its checks: all that their writer is told of it.
    on_action: Callable[[str], None] = lambda _: None
    calls: list[AgentCall] = field(default_factory=list)  # Of the step in hand, which has a context of its own.
    concerns: list[Concern] = field(default_factory=list)  # The same.
    denials: list[Concern] = field(default_factory=list)  # The same.

    @property
    def bookkeeping(self) -> tuple[str, ...]:
        """Files that are no part of a tree's identity."""
        files = self.queue.bookkeeping(self.root)
        if self.deep_plan:
            return (*files, *self.deep_plan.files)
        return files

    @property
    def protected(self) -> tuple[str, ...]:
        """Files that no agent's change to ever lands."""
        return (*self.bookkeeping, FILE_NAME)

    def log(self, step: Step, suffix: str = "") -> Path:
        return log_folder(self.state_folder, step.progress.task) / log_name(step, suffix)

    def commands(self, commit: str) -> dict[str, str]:
        return detect_commands(self.store.tree(commit), self.config.verify).by_name(*STATIC, "test")

    def commands_by_outcome(self, commit: str) -> dict[str, dict[str, str]]:
        """For a prompt, which calls no command working that has not been seen to work."""
        grouped: dict[str, dict[str, str]] = {}
        for name, command in self.commands(commit).items():
            trial = last_trial(self.state_folder / "results", name, command)
            grouped.setdefault(trial.outcome if trial else "idle", {})[name] = command
        return grouped

    @contextlib.contextmanager
    def observer(self, step: Step, base: str, head: str) -> Iterator[Observer]:
        with TURNS.testing(self.on_action) as turn, self.workspaces.lease("gate") as workspace:
            turn.works_in(workspace, self.config.verify.test)
            observer = Observer(
                self.store,
                workspace,
                self.config.verify,
                commands_for(self.store, base, head, self.config.verify),
                self.config.run.check_timeout,
                self.state_folder / "results",
                self.log(step),
                self.bookkeeping,
                self.on_action,
                Excuses(step.known_failures, self.config.verify.known_failures, _is_on_pull_request(step)),
                names=_names_of_commits(step, base),
                provisioning=Provisioning.of(self.store, base, head),
            )
            with observer.on_unedited_packages():
                yield observer
            if turn.has_shared:
                observer.discard_results()
            workspace.wipe(base)  # Without a sandbox, leave no hidden check lying about.

    @contextlib.contextmanager
    def agents_workspace(self, purpose: Literal["checks", "blind", "build"]) -> Iterator[Workspace]:
        """The steps that run tests meanwhile know of it, since an agent runs tests too."""
        with TURNS.agent_at_work() as turn, self.workspaces.lease(purpose) as workspace:
            turn.works_in(workspace, self.config.verify.test)
            yield workspace

    def check_out(self, workspace: Workspace, step: Step, commit: str) -> None:
        """Check out `commit` as uncommitted changes to the base. The agent finds a set-up or reset that fails."""
        workspace.checkout(commit, head=step.progress.attempt.base)
        commands = detect_commands(self.store.tree(commit), self.config.verify)
        workspace.prepare(commands, self.config.run.check_timeout, self.log(step, "-setup"))
        workspace.reset_services(self.log(step, "-setup"))

    def task_text(self, progress: Progress) -> str:
        return self._render("_task", progress)

    def prompt(self, template: str, step: Step, **values: object) -> str:
        attempt = step.progress.attempt
        # Those of other roles may tell a builder of the checks, or their writer of the change.
        sees_all = step.role in ("reviewer", "arbiter")
        concerns = [each for each in attempt.concerns if sees_all or each.role == step.role]
        notes = [note_text(note) for note in step.notes]
        values = {"notes": notes, "checks": attempt.checks, "concerns": concerns, **values}
        return self._render(template, step.progress, **values)

    def ask(
        self, role: Role, step: Step, workspace: Workspace, prompt: str, follow_up: str = ""
    ) -> tuple[Reply, AgentCall]:
        agent = agent_for(self.config, role, self.agents_from, step.agent if role == step.role else None)
        task, log, run = step.progress.task, self.log(step), self.config.run
        log.parent.mkdir(parents=True, exist_ok=True)
        log.with_suffix(".prompt.md").write_text(known_secrets().mask(follow_up or prompt), errors="replace")
        call = Call(role, task.item.id, step.tier, prompt, run.agent_timeout, log, run.silence_timeout)
        call = replace(call, restrictions=self.rules.restrictions, schema=SCHEMAS.get(step.name) or SCHEMAS.get(role))
        # No call may spend more than its whole task. A lower cap would throw away a reply that is nearly paid for.
        call = replace(call, max_usd=self.config.budget.task_usd)
        if role == "builder":
            sessions = self.state_folder / "conversations" / task.key
            call = replace(
                call, max_tool_calls=run.max_tool_calls, session=step.session, sessions=sessions, follow_up=follow_up
            )
        else:  # It cannot hand off, so a low setting does not hold for it.
            call = replace(call, max_tool_calls=max(run.max_tool_calls, RunConfig().max_tool_calls))
        reply = agent.ask(workspace, call, self.on_action)
        failure = reply.failure
        paid = AgentCall(role, agent.name, reply.model, reply.cost, step.tier, reply.tokens)
        if failure and (failure.kind == "login" or failure.kind == "limit" or failure.kind == "outage"):
            self.calls.extend([paid] if paid.cost or paid.tokens else [])
            raise Unavailable(
                AgentUnavailable(task.key, failure.kind, failure.message, failure.retry_after, agent.name)
            )
        self.calls.append(replace(paid, failure=one_line(failure.message, 300)) if failure else paid)
        text = self._without_keys(role, reply.text)
        if role not in ("check-writer", "planner"):  # Their replies hold commands, which must still run.
            text = self.leak_finder(step.progress.attempt.base).without_plain_passwords(text, prompt)
        concerns = read_concerns(text, prompt, has_report=role == "builder")
        self.concerns.extend(self._for_the_user(role, step, words, prompt) for words in concerns)
        self.denials.extend(self._for_the_user(role, step, words, prompt) for words in reply.denied)
        return replace(reply, text=text), self.calls[-1]

    def _for_the_user(self, role: Role, step: Step, text: str, prompt: str) -> Concern:
        finder = self.leak_finder(step.progress.attempt.base or self.target.tip)
        return Concern(role, finder.without_plain_passwords(masked(text), prompt))

    def leak_finder(self, base: str) -> LeakFinder:
        return LeakFinder(self.store, base, self.workspaces.private_files(), self.config.verify.made_up_keys)

    def _without_keys(self, role: Role, reply: str) -> str:
        """A check's command may need a made-up key."""
        if role == "check-writer":
            return without_keys(reply, may_stay=lambda key: not UsersFiles(self.root).holder_of(key))
        return without_keys(reply)

    def task_folder(self, progress: Progress) -> str:
        """From the root; empty where the task is about the whole repository."""
        folder = self.queue.folder_of(progress.task.item, self.root)
        return folder.relative_to(self.root).as_posix() if self.root in folder.parents else ""

    def _render(self, template: str, progress: Progress, **values: object) -> str:
        item, folder = progress.task.item, self.task_folder(progress)
        values |= {"is_built": self.new_names is not None, "new_names": self.new_names}
        return prompts.render(template, item=item, folder=folder, answers=progress.answers, **values)


def _names_of_commits(step: Step, base: str) -> dict[str, str]:
    names = {}
    if hidden := step.progress.attempt.hidden:
        names[hidden.commit] = "the base with the hidden checks (they should fail)"
    return names | {base: "the base"}
