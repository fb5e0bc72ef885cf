"""Making the demo's repository."""

import json
import shlex
import sys
import tomllib
from pathlib import Path

from donegate.errors import UserError
from donegate.git.command import NO_CONFIGURED_HOOKS, Git
from donegate.git.history import identity

_HERE = Path(__file__).parent


def create(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is not an empty folder, and the demo overwrites nothing. Name a new one.")
    files: dict[str, str] = tomllib.loads((_HERE / "script.toml").read_text(encoding="utf-8"))["repository"]
    for name, text in {**files, "donegate.toml": _config()}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    git = Git(folder)
    git("init", "--quiet", "--initial-branch=main", "--template=")
    # The user's own hooks and signing key have no business with a demo.
    for key, value in {"commit.gpgSign": "false", "core.hooksPath": ".git/hooks", **NO_CONFIGURED_HOOKS}.items():
        git("config", key, value)
    git("add", "--force", ".")
    git("commit", "--quiet", "--message", "Add slugify", env=identity(git))


def _config() -> str:
    """The tests run on donegate's own Python, so that the demo needs no other."""
    test = json.dumps(f"{shlex.quote(sys.executable)} -m unittest", ensure_ascii=False)
    command = json.dumps([sys.executable, "-I", str(_HERE / "agent.py")], ensure_ascii=False)
    return (
        f'[verify]\ntest = {test}\n\n[run]\nagent = "scripted"\n\n'
        f'[agents.scripted]\nkind = "command"\ncommand = {command}\n'
    )
