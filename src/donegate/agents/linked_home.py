"""A home of its own for one conversation, for a CLI that always writes transcripts beside its settings."""

import contextlib
import dataclasses
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from donegate.agents.own_folders import guarded
from donegate.system import disk
from donegate.system.process import Access, Shell


@contextlib.contextmanager
def linked_home(
    shell: Shell, real: Path, own: Path, *, traces: Collection[str], logins: Collection[str], copied: Collection[str]
) -> Iterator[Access]:
    """For the call, `own` has a link to each entry of `real`. Afterwards it holds only the CLI's new `traces`.

    What the CLI writes to is `copied`, so that the user's stays as it is. Only a renewed login is saved.
    """
    _keep_only(traces, own)
    hidden = [real / name for name in traces]
    try:
        with guarded(shell, [real], logins=[real / name for name in logins], empty=hidden) as access:
            # Not every sandbox can show the copies of its logins under the real ones' paths.
            stand_in = dict(access.kept).get(real)
            for entry in real.glob("*"):
                if entry.name in traces or entry.suffix == ".lock" or not entry.exists():
                    continue
                with contextlib.suppress(OSError):
                    if entry.name in copied:
                        _copy(entry, own / entry.name)
                    elif stand_in and entry.name in logins:
                        (own / entry.name).symlink_to(stand_in / entry.name)
                    else:
                        (own / entry.name).symlink_to(entry)
            if stand_in:
                access = dataclasses.replace(access, writable=(stand_in,))
            yield access
    finally:
        if not own.parent.is_symlink():
            _keep_only(traces, own)


def _keep_only(traces: Collection[str], own: Path) -> None:
    """Nothing lasts that the agent has put in the place of a link, or of the folder itself."""
    if own.is_symlink() or not own.is_dir():
        disk.remove(own)
    own.mkdir(parents=True, exist_ok=True)
    for entry in list(own.iterdir()):
        if entry.name not in traces:
            disk.remove(entry)


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copyfile(source, target)
