"""What CI says of a commit. GitHub keeps that in three places: check runs, workflow runs and commit statuses."""

import re

from msgspec import Struct

from donegate.github.api import Api, GitHubError
from donegate.github.records import Check, CheckState
from donegate.system.text import plain

_LOG_BYTES = 1024 * 1024
_TIME_STAMP = re.compile(r"(?m)^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ")
_STATES: dict[str | None, CheckState] = {
    None: "pending",
    "pending": "pending",
    "success": "passed",
    "neutral": "passed",
    "skipped": "skipped",
    "cancelled": "cancelled",
    "stale": "cancelled",
    "action_required": "needs a person",
}


class _Suite(Struct):
    id: int


class _Output(Struct):
    title: str | None = None
    summary: str | None = None
    text: str | None = None


class _CheckRun(Struct):
    id: int
    name: str
    conclusion: str | None
    output: _Output
    check_suite: _Suite | None = None
    html_url: str | None = None


class _WorkflowRun(Struct):
    id: int
    workflow_id: int
    event: str
    status: str | None
    conclusion: str | None
    html_url: str
    name: str | None = None
    check_suite_id: int | None = None
    run_attempt: int = 1


class _Status(Struct):
    context: str
    state: str
    description: str | None = None
    target_url: str | None = None


class _Page(Struct):
    check_runs: tuple[_CheckRun, ...] = ()
    workflow_runs: tuple[_WorkflowRun, ...] = ()
    statuses: tuple[_Status, ...] = ()


def checks_of(api: Api, repository: str, commit: str) -> list[Check]:
    """`repository` is its path in the API."""
    # The runs first: one that is seen to be over then has all its jobs in the next answer.
    runs = _workflow_runs(api, repository, commit)
    by_suite: dict[int | None, list[_CheckRun]] = {}
    for page in api.pages(f"{repository}/commits/{commit}/check-runs", _Page, filter="latest"):
        for check_run in page.check_runs:
            suite = check_run.check_suite.id if check_run.check_suite else None
            by_suite.setdefault(suite, []).append(check_run)

    # A workflow that starts again for the same commit leaves its earlier run behind, often cancelled.
    latest: dict[tuple[int, str], list[Check]] = {}
    for run in sorted(runs, key=lambda run: run.id):
        latest[run.workflow_id, run.event] = _jobs(run, by_suite.pop(run.check_suite_id, []))
    checks = [job for jobs in latest.values() for job in jobs]
    for of_another_app in by_suite.values():
        checks += map(_check_run, of_another_app)
    for page in api.pages(f"{repository}/commits/{commit}/status", _Page):
        checks += map(_status, page.statuses)
    return checks


def log_of(api: Api, repository: str, check: Check) -> str:
    if check.job_id is None:
        return plain(check.summary)
    log = api.text_end(f"{repository}/actions/jobs/{check.job_id}/logs", _LOG_BYTES)
    return plain(_TIME_STAMP.sub("", log))


def _workflow_runs(api: Api, repository: str, commit: str) -> list[_WorkflowRun]:
    try:
        pages = list(api.pages(f"{repository}/actions/runs", _Page, head_sha=commit))
    except GitHubError as error:
        if error.is_missing:  # A host without Actions.
            return []
        raise
    return [run for page in pages for run in page.workflow_runs]


def _state(conclusion: str | None) -> CheckState:
    return _STATES.get(conclusion, "failed")


def _jobs(run: _WorkflowRun, jobs: list[_CheckRun]) -> list[Check]:
    is_over, workflow = run.status == "completed", run.name or "workflow"

    def check(name: str, state: CheckState, url: str | None, job_id: int | None = None) -> Check:
        return Check(
            name=name,
            state=state,
            url=url or "",
            job_id=job_id,
            run_id=run.id,
            attempt=run.run_attempt,
            is_run_over=is_over,
        )

    checks = [check(f"{workflow} / {job.name}", _state(job.conclusion), job.html_url, job.id) for job in jobs]
    # The run speaks for itself where no job does: its next jobs are not made yet, or it could not start at all.
    state = _state(run.conclusion) if is_over else "pending"
    if not checks or (state == "pending" and all(job.state != "pending" for job in checks)):
        checks.append(check(workflow, state, run.html_url))
    return checks


def _check_run(run: _CheckRun) -> Check:
    summary = "\n\n".join(filter(None, [run.output.title, run.output.summary, run.output.text]))
    return Check(name=run.name, state=_state(run.conclusion), url=run.html_url or "", summary=summary)


def _status(status: _Status) -> Check:
    url, summary = status.target_url or "", status.description or ""
    return Check(name=status.context, state=_state(status.state), url=url, summary=summary)
