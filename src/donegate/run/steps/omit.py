"""Leaving new files out of a task's work, and keeping each of them."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from donegate.core.checks import Checks
from donegate.core.omitted import Omitted, Why
from donegate.core.step import Step
from donegate.gate.change import Change
from donegate.gate.wanted import Wanted
from donegate.git import aside
from donegate.git.litter import is_fixture
from donegate.git.objects import Entry
from donegate.languages.commands import STATIC, detect_commands
from donegate.languages.paths import is_named_in
from donegate.run.steps.context import StepContext
from donegate.run.steps.secrets import without_secrets
from donegate.system import disk
from donegate.workspace.ignored import Ignored, commit_of, stored
from donegate.workspace.workspace import Workspace

_LARGEST_OUTPUT = 2**20  # That is kept, in bytes.


class Sifted(NamedTuple):
    work: str
    omitted: Omitted | None
    unadded: tuple[str, ...] = ()


def bring_back(context: StepContext, step: Step, workspace: Workspace) -> None:
    """Give a builder the ignored files that the one before it left, or that this step left when it was cut off."""
    omitted = step.progress.attempt.omitted
    if salvaged := context.store.kept(f"{step.work_name}/ignored"):
        workspace.add_files(salvaged, context.store.tree(salvaged).paths)
    if omitted and step.rival != 2:
        files = context.store.edit(omitted.commit, _unmasked(context, omitted))
        workspace.add_files(files, [path for path, why in _so_far(context, step).items() if why == "ignored"])


def after_build(context: StepContext, step: Step, workspace: Workspace, work: str, ignored: Ignored) -> Sifted:
    """Take out the litter, and see to the ignored files. The workspace is not left as the builder had it."""
    a, store = step.progress.attempt, context.store
    wanted = Wanted(Change(store, a.base, work), _asked(step), context.protected)
    suspects = [path for path in wanted.among(ignored, workspace.path) if path not in context.protected]
    named = [path for path in ignored.output if wanted.is_named(path) and _is_small(workspace, path)]
    possible = [path for path in wanted.possibly_among(ignored) if path not in context.protected]
    loose = [path for path in (*ignored.written, *possible, *named, *suspects) if path not in context.protected]
    entries = stored(store, workspace.path, dict.fromkeys(loose))
    if entries:
        store.keep(f"{step.work_name}/ignored", commit_of(store, entries))
    workspace.claim(None)
    commands = detect_commands(store.tree(work), context.config.verify).by_name("build", "test", *STATIC)
    missing = _not_made_again(context, step, workspace, work, [*suspects, *possible], commands.values())
    unadded = tuple(path for path in suspects if path in missing)
    for path in set(ignored.by_place).difference(missing, named):
        entries.pop(path, None)
    was_asked = any(built.omitted and built.omitted.in_doubt for built in a.builds)
    in_doubt = () if was_asked else tuple(path for path in possible if path in missing)

    files: dict[str, Why] = {}
    for path, why in _so_far(context, step).items():
        files[path] = "removed" if why == "ignored" else why
    files |= dict.fromkeys(entries, "ignored")
    litter = [path for path in wanted.litter() if path not in _on_pull_request(context, step)]
    files |= dict.fromkeys(litter, "litter")
    entries |= {path: store.tree(work).entries[path] for path in litter}
    if litter:
        work = store.edit(work, dict.fromkeys(litter), a.base)
        store.keep(f"{step.work_name}/tidy", work)
    return Sifted(work, _keep(context, step, work, files, entries, unadded, in_doubt), unadded)


def with_ignored_fixtures(context: StepContext, step: Step, workspace: Workspace, checks: Checks) -> str:
    """A check-writer's files, with the ignored ones that its checks need and do not make themselves."""
    store, base = context.store, step.progress.attempt.base
    files, _, ignored = workspace.all_work()
    commands = [check.run for check in checks.checks]
    wanted = Wanted(Change(store, base, files), "\n".join(commands), context.protected)
    fixtures = filter(is_fixture, wanted.possibly_among(ignored))
    entries = stored(store, workspace.path, {*wanted.among(ignored, workspace.path), *fixtures})
    if not entries:
        return files
    missing = _not_made_again(context, step, workspace, files, entries, commands)
    return store.edit(files, {path: entries[path] for path in missing}, base)


def may_leave_out(context: StepContext, step: Step) -> list[str]:
    """The builder's new files, but for those that it has only moved, that are checks, or that the task names."""
    a = step.progress.attempt
    change = Change(context.store, a.base, a.work or a.base)
    fixed = {*change.renames.values(), *(a.hidden.hashes if a.hidden else ()), *_on_pull_request(context, step)}
    commands = [check.run for check in a.checks.checks] if a.checks else []
    named = "\n".join([_asked(step), *commands])
    added = (path for path in change.paths if path not in change.old.paths)
    return [path for path in added if path not in fixed and not _is_named(path, named)]


def after_review(context: StepContext, step: Step, names: Sequence[str]) -> Sifted | None:
    """The work without the files and folders that the reviewer names. None if nothing of that may be left out."""
    a, store = step.progress.attempt, context.store
    assert a.work is not None
    places = {os.path.normpath(name) for name in names}
    paths = [path for path in may_leave_out(context, step) if disk.within(path, places)]
    if not paths or len(paths) == len(store.changed(a.base, a.work)):
        return None
    work = store.edit(a.work, dict.fromkeys(paths), a.base)
    store.keep(step.work_name, work)
    files = _so_far(context, step)
    files |= dict.fromkeys(paths, "reviewer")
    entries = {path: store.tree(a.work).entries[path] for path in paths}
    return Sifted(work, _keep(context, step, work, files, entries, a.unadded))


def _on_pull_request(context: StepContext, step: Step) -> Collection[str]:
    """To an update, the files of its pull request are new. But a person may have pushed them, so they stay."""
    follow_up = step.progress.task.follow_up
    return context.store.tree(follow_up.head).paths if follow_up else ()


def _so_far(context: StepContext, step: Step) -> dict[str, Why]:
    """The commit has the true names. The journal has changed those that are not UTF-8."""
    omitted = step.progress.attempt.omitted
    if omitted is None:
        return {}
    return {path: omitted.files.get(path, "ignored") for path in context.store.tree(omitted.commit).paths}


def _unmasked(context: StepContext, omitted: Omitted) -> dict[str, Entry]:
    """The files that are being sent back, as they were written."""
    parent = aside.start_of(context.store, omitted.commit)
    return dict(context.store.tree(parent).entries) if parent else {}


def _is_named(path: str, text: str) -> bool:
    return is_named_in(path, text) or is_named_in(os.path.basename(path), text)


def _is_small(workspace: Workspace, path: str) -> bool:
    return (workspace.path / path).lstat().st_size <= _LARGEST_OUTPUT


def _not_made_again(
    context: StepContext, step: Step, workspace: Workspace, work: str, paths: Collection[str], commands: Iterable[str]
) -> set[str]:
    """A file that the set-up or the commands make from the work is their output, and is not missing."""
    if not paths:
        return set()
    context.check_out(workspace, step, work)
    for command in commands:
        if not all(os.path.lexists(workspace.path / path) for path in paths):
            workspace.run(command, timeout=context.config.run.check_timeout, log=context.log(step, "-output"))
    return {path for path in paths if not os.path.lexists(workspace.path / path)}


def _keep(
    context: StepContext,
    step: Step,
    work: str,
    files: Mapping[str, Why],
    entries: Mapping[str, Entry],
    unadded: Collection[str],
    in_doubt: Collection[str] = (),
) -> Omitted | None:
    """One commit of all that `work` lacks, with secrets masked.

    Its parent has the files that are being sent back as they were written, since that is how the gate has to see them.
    """
    store, earlier = context.store, step.progress.attempt.omitted
    known = dict(entries)
    if earlier:
        known = {**store.tree(earlier.commit).entries, **_unmasked(context, earlier), **entries}
    kept = {path: known[path] for path in files if path in known and path not in store.tree(work).paths}
    folders = disk.parents(kept)
    kept = {path: entry for path, entry in kept.items() if path not in folders}  # A file has become a folder.
    if not kept:
        return None
    masked = without_secrets(context, commit_of(store, {}), commit_of(store, kept))
    unmasked = commit_of(store, {path: kept[path] for path in (*unadded, *in_doubt) if path in kept})
    commit = store.commit(masked, unmasked)
    store.keep(f"{step.work_name}/omitted", commit)
    listed = {path: files[path] for path in sorted(kept) if path in store.tree(commit).paths}
    return Omitted(commit, listed, tuple(path for path in in_doubt if path in listed))


def _asked(step: Step) -> str:
    item, checks = step.progress.task.item, step.progress.attempt.checks
    told = [checks.interface, *(intent.text for intent in checks.intents)] if checks else []
    answers = (answer for _, answer in step.progress.answers)
    return "\n".join([item.title, item.text, item.grounding, item.spec, *item.criteria, *item.checks, *told, *answers])
