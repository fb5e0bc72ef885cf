"""A queue whose tasks get pull requests on the loopback GitHub, and a `donegate` that is killed where a test says."""

import contextlib
import os
import signal
import subprocess
import sys

from tests.support.github_remote import Remote
from tests.support.repos import Repo

PER_TASK = "[deliver]\nper_task = true\n"


def on_github(queue, github):
    """Give the queue a real bare remote, which is the server's. Its CI is green until a test says otherwise."""
    bare = queue.path.with_name("remote.git")
    queue.git("clone", "-q", "--bare", ".", str(bare))
    queue.git("remote", "add", "origin", str(bare))
    queue.git("fetch", "-q", "origin")
    queue.git("remote", "set-head", "origin", "main")
    github.remote = Remote(bare)
    github.ci.workflow = lambda _: {"test": "success"}
    return queue


def colleague_pushes(github, branch, files, message="A colleague's change"):
    clone = Repo(github.remote.path.with_name("colleague"))
    clone.git("fetch", "-q", str(github.remote.path), branch)
    clone.git("checkout", "-q", "--detach", "FETCH_HEAD")
    commit = clone.commit(files, message)
    clone.git("push", "-q", str(github.remote.path), f"HEAD:refs/heads/{branch}")
    return commit


def pull_of(github, task):
    """The latest."""
    return [pull for pull in github.pulls if pull["head"]["ref"].startswith(f"donegate/{task}-")][-1]


def head_of(github, task):
    return github.remote.branches()[pull_of(github, task)["head"]["ref"]]


def commits_of(github, task):
    """Those that the pull request shows, oldest first."""
    pull = pull_of(github, task)
    return github.remote.git("rev-list", "--reverse", f"{pull['base']['ref']}..{pull['head']['ref']}").split()


def files_of(github, task):
    pull = pull_of(github, task)
    return github.remote.git("diff", "--name-only", f"{pull['base']['ref']}...{pull['head']['ref']}").split()


def follow(queue, *arguments):
    result = queue.donegate("follow", "--json", *arguments)
    result.pulls = {row["id"]: row["pull_request"] for row in result.json.get("tasks", [])}
    return result


class Killer:
    """Each point is a place where the command has acted on the world, and has yet to write that down."""

    def __init__(self, queue, github):
        self._queue, self._github = queue, github
        self._pid = queue.shared / "pid"
        self.from_shell = f"kill -9 -$(cat {self._pid})"

    def after_request(self, method, ending, *command):
        def kill(seen_method, path):
            if seen_method == method and path.endswith(ending):
                self._github.after = None
                os.killpg(int(self._pid.read_text()), signal.SIGKILL)

        self._github.after = kill
        self.run(*command)

    def after_push(self, *command):
        hook = self._github.remote.path / "hooks/post-receive"
        hook.write_text(f'#!/bin/sh\nrm "$0"\n{self.from_shell}\n')
        hook.chmod(0o755)
        self.run(*command)

    def run(self, *command):
        log = self._queue.shared / "killed.log"
        with log.open("w") as output:
            argv = [sys.executable, "-P", "-m", "donegate", *command]
            child = subprocess.Popen(argv, cwd=self._queue.path, stdout=output, stderr=output, start_new_session=True)
        self._pid.write_text(str(child.pid))
        try:
            assert child.wait(900) == -signal.SIGKILL, log.read_text()
        finally:
            with contextlib.suppress(ProcessLookupError):
                child.kill()
