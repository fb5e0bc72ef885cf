"""The real bare repository behind the loopback GitHub, and what GitHub's own buttons do to it."""

import os
import subprocess
import tempfile
from pathlib import Path

_AS_GITHUB = {
    **{f"GIT_{role}_NAME": "GitHub" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "noreply@github.localhost" for role in ("AUTHOR", "COMMITTER")},
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
}
_PROTECTION = """#!/bin/sh
while read -r old new ref; do
  if grep -qxF "$ref" protected; then
    cat >&2 <<END
error: GH006: Protected branch update failed for $ref.

- Changes must be made through a pull request.
END
    exit 1
  fi
done
"""


class Remote:
    def __init__(self, path):
        self.path = Path(path)

    def git(self, *arguments, folder=None, check=True):
        """None if it fails, and may."""
        env = {"PATH": os.environ["PATH"], **_AS_GITHUB}
        done = subprocess.run(["git", *arguments], cwd=folder or self.path, env=env, capture_output=True, text=True)
        assert not (check and done.returncode), done.stdout + done.stderr
        return None if done.returncode else done.stdout.strip()

    def branches(self):
        listed = self.git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads")
        return dict(line.split() for line in listed.splitlines())

    def contains(self, tip, commit):
        return self.git("merge-base", "--is-ancestor", commit, tip, check=False) is not None

    def merges_cleanly(self, base, head):
        return self.git("merge-tree", "--write-tree", base, head, check=False) is not None

    def merge(self, base, head, method, title):
        """What the branch `base` becomes."""
        with tempfile.TemporaryDirectory() as clone:
            self.git("clone", "-q", "--shared", "--branch", base, ".", clone)
            steps = {
                "merge": [("merge", "-q", "--no-ff", "-m", title, head)],
                "squash": [
                    ("merge", "-q", "--squash", head),
                    ("commit", "-q", "-m", title, "-m", self._log(base, head)),
                ],
                "rebase": [("rebase", "-q", "--force-rebase", base, head)],
            }
            for step in steps[method]:
                self.git(*step, folder=clone)
            self.git("fetch", "-q", clone, f"HEAD:refs/heads/{base}")
        return self.git("rev-parse", base)

    def protect(self, branch):
        with (self.path / "protected").open("a") as listed:
            listed.write(f"refs/heads/{branch}\n")
        hook = self.path / "hooks" / "pre-receive"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(_PROTECTION)
        hook.chmod(0o755)

    def _log(self, base, head):
        return self.git("log", "--reverse", "--format=* %B", f"{base}..{head}")
