"""The end report: what became of each task, and what needs the user. No agent has a hand in it."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from donegate.core.claims import stated
from donegate.core.task import Item
from donegate.reports import delivery
from donegate.reports.actions import actions_for
from donegate.reports.end_text import EndReport
from donegate.reports.memory_fixes import memory_fixes
from donegate.reports.result import Result
from donegate.reports.results import Results
from donegate.reports.strays import repository_notes
from donegate.reports.task_view import TaskView
from donegate.system.text import one_line
from donegate.taskfiles.not_work import not_run


class Ending(NamedTuple):
    """A run's report, with what the run needs besides and the report's JSON has no field for."""

    report: EndReport
    short_notes: tuple[str, ...]
    has_changed_task: bool  # A task stays open only because its text changed during the run.
    has_needy_pull_request: bool

    def brief(self, spent: str) -> str:
        return self.report.brief(spent, self.short_notes)


def ending_of(results: Results, items: Sequence[Item]) -> Ending:
    return Ending(
        report_on(results, items),
        short_notes=(*_notes(results, in_full=False), *not_run(items)),
        has_changed_task=any(task_id in results.changed for task_id in results.ready),
        has_needy_pull_request=any(pull.needs for _, pull in results.pull_requests),
    )


def report_on(results: Results, items: Sequence[Item]) -> EndReport:
    """`items` are the task file's."""
    rows = tuple(results.by_item(items))
    built = results.built
    return EndReport(
        tasks=rows,
        manual_steps=tuple(_manual_steps(results)),
        you_next=tuple(action.text for action in actions_for(results)),
        open_points=tuple(point for _, points in results.open_points for point in points),
        stopped=results.stop,
        seconds=results.times,
        earlier=_settled_earlier(results, rows),
        notes=(*_notes(results, in_full=True), *not_run(items)),
        known_failures=tuple(_known_failures(results)),
        follow_ups=_claims(built, "DEFERRED"),
        not_tried=_claims(built, "NOT-TRIED") + _claims(built, "BATTLE-TEST"),
        corrections=_claims(built, "RECORD-CORRECTIONS"),
        memory_fixes=tuple(one_line(f"{fix.file}: {fix.old} → {fix.new}", 2000) for fix in memory_fixes(built)),
    )


def _settled_earlier(results: Results, rows: Sequence[Result]) -> tuple[str, ...]:
    fresh = {result.id for _, view, result in results.units if view.finished_steps and not results.is_earlier(view)}
    settled = (row for row in rows if row.state != "open")
    return tuple(row.id for row in settled if (row.unit or row.id) not in fresh)


def _manual_steps(results: Results) -> Iterator[str]:
    for _, _, result in results.units:
        for step in result.urgent_steps:
            yield f"{result.id}: [!] {step}"
    for view, steps in results.manual_steps:
        for step in steps:
            yield f"{view.id}: {step}"


def _known_failures(results: Results) -> Iterator[str]:
    repos = {task.repo for task in results.tasks}
    for state in results.states:
        for repo in repos.intersection(state.bases):
            place = f"{PurePath(repo).name}: " if len(repos) > 1 else ""
            yield from (place + test.id for test in state.bases[repo].failing)


def _notes(results: Results, *, in_full: bool) -> Iterator[str]:
    yield from _on_other_branches(results)
    for _, _, result in results.units:
        if result.state == "open" and result.id in results.changed:
            earlier = _of_earlier_text(results.changed[result.id], results)
            yield f"{result.id} changed during the run, so it stays open. {earlier}"
    if gone := ", ".join(view.id for view in results.postponed("gone")):
        yield f"Not built, and no longer in the file: {one_line(gone, 200)}."
    for folder in results.git_folders:
        yield f"Nothing is committed in {folder}: it is no git repository. The gated changes are in its files."
    for state in results.states:
        yield from delivery.summary(state, named=len(results.states) > 1, in_full=in_full)
    yield from repository_notes(results)


def _on_other_branches(results: Results) -> Iterator[str]:
    views = [*(unit.view for unit in results.units), *results.changed.values()]
    ids: dict[tuple[str, str], list[str]] = {}
    for view in views:
        branch = results.elsewhere(view)
        if branch and not results.is_earlier(view):
            ids.setdefault((view.task.repo, branch), []).append(view.id)
    for (repo, branch), landed in ids.items():
        here = results.checked_out[repo] or "a detached HEAD"
        yield f"{one_line(', '.join(dict.fromkeys(landed)), 80)} landed on {branch}; you are on {here}."


def _of_earlier_text(view: TaskView, results: Results) -> str:
    if view.landed and view.task.repo in results.git_folders:
        return "Its earlier text landed."
    if view.landed:
        return f"Its earlier text landed as {view.landed.commit[:7]}."
    if view.kept_branch:
        return f"The work on its earlier text is on {view.kept_branch}."
    return "Its earlier text was not built."


def _claims(built: Sequence[TaskView], field: str) -> tuple[str, ...]:
    claims = []
    for view in built:
        if text := stated(view.builds, field):
            claims.append(f"{view.id}: {one_line(text, 2000)}")
    return tuple(claims)
