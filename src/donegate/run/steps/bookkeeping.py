"""The one commit of ticks and run log that ends a run, where those files are tracked and hold nothing of the user's."""

from collections.abc import Iterable, Sequence

from donegate.core.state import Progress
from donegate.core.task import Item
from donegate.git import signing
from donegate.git.command import Git, without_hooks
from donegate.git.commit_style import commit_subject
from donegate.git.history import BOOKKEEPING, identity, recent_subjects
from donegate.reports.run_log import header
from donegate.run.steps.commit_message import with_sign_off
from donegate.run.steps.context import StepContext

_LITERAL = ("--literal-pathspecs", *without_hooks())


def commit_bookkeeping(context: StepContext, known: Iterable[Progress]) -> None:
    """`known` are the tasks of the queue's file, in whichever repository they were worked."""
    git, queue = context.target.git, context.queue
    if (
        queue.is_plan
        or not queue.bookkeeping(context.root)
        or not context.target.is_checked_out
        or context.target.busy_with
    ):
        return
    name, handled = queue.name_in(context.root), [progress for progress in known if progress.entries]
    *tasks, log = queue.bookkeeping(context.root)
    tracked = set(git.fields(*_LITERAL, "ls-files", "-z", "--", name)) & set(tasks)
    if not tracked:
        return
    changed = git.fields(*_LITERAL, "diff", "-z", "--name-only", "--no-renames", "HEAD", "--", name)
    files, units = [path for path in changed if path in tracked], [progress.task.item for progress in handled]
    if not all(_is_only_ticked(context, path, units) for path in files):
        return
    if queue.log.exists() and git.maybe("check-ignore", "--quiet", "--", log) is None:
        if not _is_only_logged(context, log, [entry for progress in handled for entry in progress.entries]):
            return
        files.append(log)
    if not files or not git(*_LITERAL, "status", "--porcelain", "--untracked-files=all", "--", *files):
        return
    subject = commit_subject(BOOKKEEPING, recent_subjects(git, "HEAD"), context.rules.commit_style.value)
    # No hooks: some stash the user's other changes while they run. If git refuses, the ticks just stay uncommitted.
    git.attempt(*_LITERAL, "add", "--intent-to-add", "--", *files)
    commit = ("commit", "--quiet", "--only", "--message", with_sign_off(context, subject), "--", *files)
    git.attempt(*_LITERAL, *commit, env=identity(git), seconds=signing.SECONDS if signing.signs(git) else None)


def _committed(git: Git, path: str, where: str = "HEAD") -> bytes | None:
    code, content, _ = git.attempt("cat-file", "--filters", f"{where}:{path}")
    return None if code else content


def _is_only_ticked(context: StepContext, path: str, units: Sequence[Item]) -> bool:
    git, file = context.target.git, context.root / path
    committed = _committed(git, path)
    if committed is None or not file.is_file() or _committed(git, path, where=":0") != committed:
        return False
    return context.queue.is_only_ticked(file, _unix(committed), _unix(file.read_bytes()), units)


def _is_only_logged(context: StepContext, path: str, entries: Sequence[str]) -> bool:
    old, new = _unix(_committed(context.target.git, path) or b""), _unix(context.queue.log.read_bytes())
    added = new.removeprefix(old)
    for text in (header(context.queue.path.name), *entries):
        added = added.replace(text.encode(errors="replace"), b"", 1)
    return new.startswith(old) and not added.strip()


def _unix(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n")
