"""Mending a pull request: a rerun of its CI, or a further task for a red job, a review or a base that has moved."""

import hashlib

from msgspec.structs import replace

from donegate import prompts
from donegate.core import events as e
from donegate.core.checks import Hidden
from donegate.core.follow import runs_to_repeat
from donegate.core.pulls import FollowUp, Footing
from donegate.core.stacks import pull_of
from donegate.core.state import Progress
from donegate.core.step import Step
from donegate.core.task import Item
from donegate.gate.hidden.extraction import hashed
from donegate.gate.hidden.merging import overlay
from donegate.gate.secrets.scanner import masked
from donegate.github import records
from donegate.github.api import GitHubError, RateLimitError
from donegate.github.client import GitHub
from donegate.run.pulls.footing import footing_on
from donegate.run.pulls.remote import Remote
from donegate.run.steps.context import StepContext
from donegate.system.text import one_line

_LOGS = 5  # A matrix of jobs mostly fails for one cause.
_LOG_END = 12_000  # In characters.


def rerun(context: StepContext, step: Step) -> e.Reran:
    """After a crash, the next look finds the run at its second attempt, so this step does not come again."""
    github, runs, refused = GitHub.of(context.root), [], []
    for run in runs_to_repeat(pull_of(step.progress)):
        try:
            github.rerun_failed_jobs(run)
            runs.append(run)
        except GitHubError as error:
            if isinstance(error, RateLimitError) or not 400 <= error.status < 500:
                raise
            refused.append(run)  # It is too old, or the login may not.
    return e.Reran(step.key, tuple(runs), tuple(refused))


def follow_up(context: StepContext, step: Step) -> e.FollowedUp:
    progress, pull, wanted = step.progress, pull_of(step.progress), step.follow_up
    assert wanted is not None
    if wanted.kind == "update":
        return _update(context, step, wanted)
    item = progress.task.item
    values: dict[str, object] = {"item": item, "checks": progress.attempt.checks, "logs": {}, "remarks": []}
    if wanted.kind == "job":
        title = f"Mend {one_line(', '.join(wanted.subjects), 50)} in CI"
        values["logs"] = _logs(GitHub.of(context.root), pull.head, wanted.subjects)
    else:
        title = f"Address the review of {item.id}"
        values["remarks"] = [remark for remark in pull.seen.remarks if remark.id in wanted.subjects]
    own = Item(id=item.id, title=title, repo=item.repo, text=prompts.render("follow-up", **values).strip())
    return e.FollowedUp(step.key, _task(progress, own, wanted), Footing(pull.head, pull.branch, pull.seen.target))


def _task(progress: Progress, item: Item, wanted: FollowUp) -> e.Task:
    task = progress.task
    key = hashlib.sha256(f"{task.key} {progress.results} {wanted.head}".encode()).hexdigest()[: len(task.key)]
    return e.Task(key, task.file, item, task.repo, wanted)


def _logs(github: GitHub, head: str, names: tuple[str, ...]) -> dict[str, str]:
    failed = [check for check in github.checks(head) if check.state == "failed"]
    by_name = {one_line(check.name, 200): check for check in failed}
    logs = dict.fromkeys(names, "")
    for name in [name for name in names if name in by_name][:_LOGS]:
        logs[name] = _log(github, by_name[name])
    return logs


def _log(github: GitHub, check: records.Check) -> str:
    """It is masked before it is cut, so that no half of a key is left."""
    try:
        return masked(github.log(check)[-4 * _LOG_END :])[-_LOG_END:].strip()
    except GitHubError as error:
        if error.is_missing:
            return ""
        raise


def _update(context: StepContext, step: Step, wanted: FollowUp) -> e.FollowedUp:
    """The whole pull request is one change here, with the task's own checks. It becomes one commit, or a merge."""
    progress, pull = step.progress, pull_of(step.progress)
    if pull.number and not Remote.of(context).may_rewrite(pull.branch):
        wanted = replace(wanted, must_merge=True)
    task = _task(progress, replace(progress.task.item, needs=(), tags=(), state="open"), wanted)
    footing = footing_on(context, pull.seen.target, step.members)
    refusal = footing.refusal
    if not footing.onto:
        refusal = "the pull request below it lacks other work that it needs"
    if settings := set(context.store.changed(pull.base, pull.head)).intersection(context.protected):
        refusal = f"a commit on it changes {', '.join(sorted(settings))}, which no agent's work may"
    work, hidden = _as_one_change(context, progress)
    context.store.keep(f"{task.key}/work", work)
    if hidden:
        context.store.keep(f"{task.key}/checks", hidden.commit)
    return e.FollowedUp(step.key, task, footing, work, hidden, refusal)


def _as_one_change(context: StepContext, progress: Progress) -> tuple[str, Hidden | None]:
    """Return the work and the checks, each with what later commits have made of its files."""
    store, attempt, pull = context.store, progress.attempt, pull_of(progress)
    assert attempt.candidate is not None
    if attempt.hidden is None:
        return store.commit(pull.head, pull.base), None
    base, head = store.tree(pull.base).entries, store.tree(pull.head).entries
    written = store.tree(overlay(store, attempt.base, attempt.hidden.commit, pull.base, pull.base)).entries
    built = set(store.changed(attempt.base, attempt.work or attempt.base))
    later = set(store.changed(attempt.candidate, pull.head))
    checks, taken_out = {}, {}
    for path in attempt.hidden.hashes:
        if path in later and (
            path not in built or store.tree(attempt.candidate).entries.get(path) == written.get(path)
        ):
            checks[path] = head.get(path) or base.get(path)
        else:
            checks[path] = written.get(path)
        if path not in later and path not in built:
            taken_out[path] = base.get(path)
    work = store.edit(pull.head, taken_out, pull.base)
    return work, hashed(store, pull.base, store.edit(pull.base, checks, pull.base))
