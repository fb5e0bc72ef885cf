"""GitHub's REST API, through `gh`, which knows the user's login and which repository this is."""

import json
from pathlib import Path

from donegate import process
from donegate.text import one_line

THIS_REPOSITORY = "{owner}/{repo}"
_SECONDS = 60


class ServiceError(Exception):
    """A forge or a tracker did not answer. That is never more than a warning."""


def api(root: Path, path: str, body: object = None) -> object:
    """A GET, or with a body a POST."""
    posting = ["--method", "POST", "--input", "-"] if body else []
    quiet = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1", "CLICOLOR_FORCE": "0"}
    return answer_of(["gh", "api", path, *posting], root, "gh", quiet, json.dumps(body))


def answer_of(argv: list[str], root: Path, name: str, env: dict[str, str], stdin: str = "") -> object:
    """What a command prints, as JSON where it is that."""
    lines: list[str] = []
    variables = process.user_environment() | env
    done = process.run(argv, root, variables, _SECONDS, stdin, on_line=lines.append, merge_stderr=False)
    if done.exit_code == 127 and argv[0] == "gh":
        raise ServiceError("gh is not installed: https://cli.github.com")
    if not done.ok:
        said = (
            "no answer in time" if done.timed_out else done.output.replace("\n".join(lines), "").strip() or done.output
        )
        raise ServiceError(f"{name}: {one_line(said.removeprefix('gh: '), 160) or f'exit {done.exit_code}'}")
    try:
        return json.loads("\n".join(lines))
    except ValueError:
        return "\n".join(lines).strip()
