"""The one commit of ticks and run log that ends a run, where those files are tracked and hold nothing of the user's."""

import os

from donegate.core.state import State
from donegate.repo.commit_style import chore_subject
from donegate.repo.git import Git
from donegate.repo.history import BOOKKEEPING, identity, recent_subjects
from donegate.reporting.run_log import header
from donegate.steps.site import Site
from donegate.taskfiles.read import same_but_for_boxes


def commit_bookkeeping(site: Site, state: State) -> None:
    git, paths = site.target.git, site.queue.bookkeeping(site.root)
    if site.queue.format == "document":
        return
    if not paths or not site.target.is_checked_out or site.target.busy_with or not site.queue.path.exists():
        return
    tasks, log = paths
    handled = [progress for progress in state.tasks.values() if progress.task.file == tasks and progress.entries]
    ids = {progress.task.item.id for progress in handled} | {i.id for i in site.queue.items if i.role == "group"}
    committed = _committed(git, tasks)
    if (
        committed is None
        or not handled
        or not _is_only_ticked(git, tasks, committed, site.queue.path.read_bytes(), ids)
    ):
        return
    files = [tasks]
    if site.queue.log.exists() and git.maybe("check-ignore", "--quiet", "--", log) is None:
        old, new = _unix(_committed(git, log) or b""), _unix(site.queue.log.read_bytes())
        added = new.removeprefix(old)
        for text in (header(site.queue.path.name), *(entry for progress in handled for entry in progress.entries)):
            added = added.replace(text.encode(errors="replace"), b"")
        if not new.startswith(old) or added.strip():
            return
        files.append(log)
    literal = ("--literal-pathspecs", "-c", f"core.hooksPath={os.devnull}")
    if not git(*literal, "status", "--porcelain", "--untracked-files=all", "--", *files):
        return
    subject = chore_subject(BOOKKEEPING, recent_subjects(git, "HEAD"))
    # No hooks: some stash the user's other changes while they run. If git refuses, the ticks just stay uncommitted.
    git.attempt(*literal, "add", "--intent-to-add", "--", *files)
    git.attempt(*literal, "commit", "--quiet", "--only", "--message", subject, "--", *files, env=identity(git))


def _committed(git: Git, path: str, where: str = "HEAD") -> bytes | None:
    code, content, _ = git.attempt("cat-file", "--filters", f"{where}:{path}")
    return None if code else content


def _is_only_ticked(git: Git, path: str, committed: bytes, current: bytes, ids: set[str]) -> bool:
    is_staged = _committed(git, path, where=":0") != committed
    return not is_staged and same_but_for_boxes(_unix(committed), _unix(current), ids)


def _unix(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n")
