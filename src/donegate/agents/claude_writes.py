"""Claude Code's hook for what it would ask a person. It runs as a script, with the workspace as its argument.

Claude Code asks before it writes a tool's settings, such as `.npmrc` or `.husky/`, whatever its allow rules say. In a
workspace those are the project's files like any other. Every other question is left unanswered, and so denied. What a
deny rule covers never gets here.
"""

import json
import sys
from pathlib import Path
from typing import Any

_PATH_FIELDS = {"Edit": "file_path", "Write": "file_path", "NotebookEdit": "notebook_path"}
_ALLOW = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}


def is_ordinary_write(request: dict[str, Any], workspace: Path) -> bool:
    if request["tool_name"] not in _PATH_FIELDS:
        return False
    if "permission_suggestions" not in request:  # An ask rule is behind the question, so it is for the user alone.
        return False
    path = Path(request["cwd"], request["tool_input"][_PATH_FIELDS[request["tool_name"]]]).resolve()
    if not path.is_relative_to(workspace):
        return False
    return ".git" not in map(str.casefold, path.relative_to(workspace).parts)


if __name__ == "__main__" and is_ordinary_write(json.load(sys.stdin.buffer), Path(sys.argv[1]).resolve()):
    json.dump(_ALLOW, sys.stdout)
