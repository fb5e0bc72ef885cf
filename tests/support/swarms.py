"""A swarm on real branches and worktrees, with a bare remote."""

import json
import os
import time
from pathlib import Path

import msgspec

from donegate.board.read import read_board
from tests.support.repos import Repo, write_files


def report(state="working", boxes="x ", follow_ups=(), **status):
    """A child's task file. Each character of `boxes` is one box; with no `state`, there is no `## Status`."""
    labels = {
        "needs": "Needs from the operator",
        "unverified": "Not verified",
        "branch": "Branch",
        "told": "Told directly by the operator",
        "updated": "Updated",
    }
    lines = ["# A child", "## Definition of Done", *(f"- [{box}] Item {n}" for n, box in enumerate(boxes, 1))]
    lines += ["## Follow-ups", *(f"- {text}" for text in follow_ups)]
    if state:
        lines += ["## Status", f"- State: {state}", *(f"- {labels[k]}: {status.get(k, 'nothing')}" for k in labels)]
    return "\n".join(lines) + "\n"


class Worktree(Repo):
    def __init__(self, path):
        self.path = path


class Swarm(Repo):
    def __init__(self, folder, remote=True):
        super().__init__(folder / "project", {"shared.txt": "".join(f"line {n}\n" for n in range(20))})
        self.ledger, self.bullets = self.path / "manager.md", []
        if remote:
            self.git("init", "-q", "--bare", "-b", "main", str(folder / "remote.git"))
            self.git("remote", "add", "origin", str(folder / "remote.git"))
            self.git("push", "-q", "-u", "origin", "main")
            self.git("remote", "set-head", "origin", "main")

    def bullet(self, text):
        self.bullets.append(f"- {text}\n")
        self.ledger.write_text("# The goal\n\n## Swarm\n" + "".join(self.bullets) + "\n## Decisions\n- Not a child\n")

    def shared(self, name, text):
        self.bullet(f"{name} — session s-{name}; task file tasks/{name}.md")
        self.write({f"tasks/{name}.md": text})

    def child(self, name, text=None, files=None):
        """A child with its own branch and worktree, where `text` is committed as its report."""
        self.bullet(f"{name} — session s-{name}; task file tasks/{name}.md; branch child/{name}, worktree ../wt-{name}")
        self.commit({f"tasks/{name}.md": report(None, "  ")}, f"Start {name}")
        self.git("worktree", "add", "-q", "-b", f"child/{name}", f"../wt-{name}")
        worktree = Worktree(self.path.parent / f"wt-{name}")
        if text:
            worktree.commit({f"tasks/{name}.md": text, **(files or {})}, f"Work on {name}")
        return worktree

    def host(self, **states):
        listed = json.dumps([{"id": f"s-{name}", "state": state} for name, state in states.items()])
        write_files(self.path.parent, {"host": f"#!/bin/sh\necho call >> \"$0.calls\"\necho '{listed}'\n"})
        self.write({"donegate.toml": '[status]\nsessions = "../host list"\n'})

    def board(self):
        """The JSON, with each row under its title too."""
        board = msgspec.json.decode(msgspec.json.encode(read_board(self.ledger)))
        return board | {row["title"]: row for row in board["children"]}


def fingerprint(*folders):
    """Every entry's name, bytes and time of change. A file that came and went shows in its folder's time."""
    time.sleep(0.02)  # The clock of file times is coarse.
    paths = [path for folder in folders for path in (Path(folder), *Path(folder).rglob("*"))]
    return {path: (os.lstat(path).st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths}
