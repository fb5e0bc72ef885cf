"""Getting the probes into whichever runners a command starts, by its environment alone."""

import json
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from donegate.judging.runners.results import Selection

PREFIX = "donegate-probes-"
_PROBES = Path(__file__).with_name("probes")
_PYTHON_LAUNCHERS = ("python", "python3", "pytest", "py.test", "coverage", "uv", "poetry", "pdm", "pipenv", "hatch")

# A shim finds the real program further along PATH, so it also holds when a script has put another one there.
_SHIM = """#!/bin/sh
real= past=
set -f
IFS=:
for folder in $PATH; do
    if [ "$folder" = {bin} ]; then past=1
    elif [ -n "$past" ] && [ -f "$folder/{name}" ] && [ -x "$folder/{name}" ]; then real=$folder/{name}; break
    fi
done
unset IFS
[ -n "$real" ] || real={found}
if [ "$DONEGATE_PROBES" = {folder} ] && [ "$DONEGATE_IN_RUNNER" != {folder} ]; then
    {action}
fi
exec "$real" "$@"
"""


def inject(folder: Path, environment: Mapping[str, str], only: Selection | None) -> dict[str, str]:
    """Put the probes in `folder`, where a sandboxed command can read them, and return the variables that load them."""
    shutil.copytree(_PROBES, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "records").mkdir()
    (folder / "selection.json").write_text(json.dumps(_wanted(only)))

    def search_path(name: str, first: Path) -> str:
        # The probes of a donegate further out are dropped: this run has its own.
        rest = [entry for entry in environment[name].split(":") if PREFIX not in entry] if environment.get(name) else []
        return ":".join([str(first), *rest])

    variables = {
        "DONEGATE_PROBES": str(folder),
        "PYTHONPATH": search_path("PYTHONPATH", folder / "python"),
        "PATH": search_path("PATH", folder / "bin"),
    }
    _write_shims(folder, variables["PATH"])
    return variables


def rooted(command: str) -> str:
    """The command, preceded by a note of where it starts: a sandbox may show the folder under another name."""
    keeping_probes = re.sub(r"(?<![\w$-])PYTHONPATH=", "PYTHONPATH=${DONEGATE_PROBES}/python:", command)
    return f"DONEGATE_ROOT=$(pwd -P); export DONEGATE_ROOT; {keeping_probes}"


def _wanted(only: Selection | None) -> dict[str, list[str] | None] | None:
    """For each file the names to run, or None for all of them. None when everything has to run."""
    if only is None or any(test.file is None for test in only.tests):
        return None
    names: dict[str, list[str]] = {}
    for test in only.tests:
        names.setdefault(str(test.file), []).append(test.name)
    return {**names, **dict.fromkeys(only.files)}


def _write_shims(folder: Path, path: str) -> None:
    """Shims put back what a line like `PYTHONPATH=src pytest` takes away."""
    python = shlex.quote(str(folder / "python"))
    keep_python = (
        f'case ":$PYTHONPATH:" in *:{python}:*) ;; *) export PYTHONPATH={python}"${{PYTHONPATH:+:$PYTHONPATH}}";; esac'
    )
    actions = dict.fromkeys(_PYTHON_LAUNCHERS, keep_python)
    shims = folder / "bin"
    shims.mkdir()
    for name, action in actions.items():
        if found := shutil.which(name, path=path):
            quoted = {"bin": shlex.quote(str(shims)), "folder": shlex.quote(str(folder)), "found": shlex.quote(found)}
            (shims / name).write_text(_SHIM.format(name=name, action=action, **quoted))
            (shims / name).chmod(0o755)
