"""Actions, check runs and commit statuses of the loopback GitHub. There is one workflow, named CI."""

import itertools

from tests.support.github_http import Refused, Reply, page, route

_REPOSITORY = r"/repos/acme/shop"


class CI:
    """A conclusion is GitHub's word, such as "success" or "failure". None is a job that is still running."""

    def __init__(self):
        # From a commit's id to {job: conclusion, or (conclusion, log)}. It is asked once for each attempt.
        self.workflow = None
        self.flaky = set()  # Pairs of a commit and a job that fails in its first attempt.
        self.runs = {}  # By commit.
        self.reruns = []  # Commits.
        self._logs, self._statuses, self._of_apps = {}, {}, {}
        self._ids = itertools.count(30_000_000_001)

    def job(self, commit, name, conclusion, log=""):
        run = self.runs.get(commit) or self._new_run(commit)
        if (commit, name) in self.flaky and run["run_attempt"] == 1:
            conclusion, log = "failure", "Error: read ECONNRESET"
        run["jobs"][name] = job = self._check_run(name, conclusion, run["check_suite_id"])
        self._logs[job["id"]] = "\ufeff" + "".join(f"2027-01-02T03:04:05.6789012Z {x}\n" for x in log.splitlines())

    def check_run(self, commit, name, conclusion, summary=None):
        """Of another app than Actions."""
        self._of_apps.setdefault(commit, {})[name] = self._check_run(name, conclusion, 1, summary)

    def status(self, commit, context, state, description=None):
        status = {"context": context, "state": state, "description": description, "target_url": None}
        self._statuses.setdefault(commit, {})[context] = status

    def _new_run(self, commit):
        number = next(self._ids)
        self.runs[commit] = {
            "id": number,
            "name": "CI",
            "workflow_id": 1,
            "event": "push",
            "head_sha": commit,
            "run_attempt": 1,
            "check_suite_id": next(self._ids),
            "html_url": f"http://github.localhost/acme/shop/actions/runs/{number}",
            "jobs": {},
        }
        return self.runs[commit]

    def _check_run(self, name, conclusion, suite, summary=None):
        number = next(self._ids)
        return {
            "id": number,
            "name": name,
            "status": "completed" if conclusion else "in_progress",
            "conclusion": conclusion,
            "check_suite": {"id": suite},
            "output": {"title": None, "summary": summary, "text": None},
            "html_url": f"http://github.localhost/acme/shop/runs/{number}",
        }

    def _play(self, commit, only=None):
        for name, result in self.workflow(commit).items():
            if only is None or name in only:
                self.job(commit, name, *(result if isinstance(result, tuple) else [result]))

    def _runs_of(self, commit):
        if commit not in self.runs and self.workflow:
            self._play(commit)
        return [self.runs[commit]] if commit in self.runs else []

    def _shown(self, run):
        conclusions = [job["conclusion"] for job in run["jobs"].values()]
        shown = {name: value for name, value in run.items() if name != "jobs"}
        if None in conclusions:
            return shown | {"status": "in_progress", "conclusion": None}
        return shown | {"status": "completed", "conclusion": "failure" if _failed(run) else "success"}

    @route("GET", rf"{_REPOSITORY}/actions/runs")
    def _get_runs(self, request):
        return page(request, [self._shown(run) for run in self._runs_of(request.query["head_sha"])], "workflow_runs")

    @route("GET", rf"{_REPOSITORY}/commits/(\w+)/check-runs")
    def _get_check_runs(self, request, commit):
        jobs = [job for run in self._runs_of(commit) for job in run["jobs"].values()]
        return page(request, [*jobs, *self._of_apps.get(commit, {}).values()], "check_runs")

    @route("GET", rf"{_REPOSITORY}/commits/(\w+)/status")
    def _get_statuses(self, request, commit):
        return page(request, list(self._statuses.get(commit, {}).values()), "statuses")

    @route("GET", rf"{_REPOSITORY}/actions/jobs/(\d+)/logs")
    def _get_log_address(self, _, job):
        if job not in self._logs:
            raise Refused(404)
        return Reply("", 302, {"Location": f"http://logs.github.localhost/logs/{job}"})

    @route("GET", r"/logs/(\d+)")
    def _get_log(self, _, job):
        return self._logs[job]

    @route("POST", rf"{_REPOSITORY}/actions/runs/(\d+)/rerun-failed-jobs")
    def _rerun(self, _, number):
        run = next((run for run in self.runs.values() if run["id"] == number), None)
        if run is None:
            raise Refused(404)
        if self._shown(run)["status"] != "completed":
            raise Refused(403, "This workflow is already running")
        commit, failed = run["head_sha"], _failed(run)
        if not failed:
            raise Refused(403, "This workflow run cannot be retried")
        run["run_attempt"] += 1
        self.reruns.append(commit)
        for name in failed:
            self.job(commit, name, None)
        if self.workflow:
            self._play(commit, only=failed)
        return {}


def _failed(run):
    return [name for name, job in run["jobs"].items() if job["conclusion"] in ("failure", "cancelled", "timed_out")]
