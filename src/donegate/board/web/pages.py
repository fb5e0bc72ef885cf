"""The pages as HTML. Every value is escaped, and a page holds its own style and script."""

import base64
import hashlib
import time
from collections import defaultdict
from functools import cache
from importlib.resources import files
from itertools import groupby
from pathlib import Path

import jinja2

from donegate.board import lines
from donegate.board.groups import group_of, groups_of
from donegate.board.queues import BoardTask, QueueFindings
from donegate.board.rows import Board, ChildRow, TaskRow
from donegate.board.web.task_page import TaskPage
from donegate.board.web.timeline import Span, Timeline, spans
from donegate.core import events as e
from donegate.errors import UserError
from donegate.journal.database import read_events
from donegate.journal.liveness import is_running
from donegate.reports.stats import stats_of
from donegate.reports.wording import MOST_ACTIONS, cost_text, duration
from donegate.run.project import Project
from donegate.system.home import state_folder
from donegate.system.text import counted, plain

_MARK = '<meta name="generator" content="donegate">'


def swarm_page(board: Board, title: str) -> str:
    return _render("board", board=board, title=title)


def queues_page(survey: QueueFindings) -> str:
    return _render("board", **_overview(survey))


def task_page(survey: QueueFindings, name: str) -> str | None:
    task = next((task for task in survey.tasks if _name(task.row) == name), None)
    if task is None:
        return None
    state, events = survey.state(task.folder), read_events(task.folder, key=task.row.key)
    has_builders = state.run is not None and is_running(state, state.run.tasks)
    return _render("task", view=TaskPage.of(task, events, builders_may_read=has_builders))


def problem_page(message: str) -> str:
    return _render("problem", message=message)


def write_report(project: Project, path: Path) -> None:
    """The board of one queue and each of its tasks' pages, as one file that needs no server."""
    if path.is_file() and (start := path.read_bytes()[:4000]) and _MARK.encode() not in start:
        raise UserError(f"{path} exists, and is not a report of donegate's. Name another file: --html PATH")
    survey = QueueFindings(project.here)
    survey.add(project, project.all_tasks)
    events = _by_task({task.folder: 0.0 for task in survey.tasks})
    views = [TaskPage.of(task, events[task.folder, task.row.key], builders_may_read=True) for task in survey.tasks]
    page = _render("board", **_overview(survey), views=views, is_live=False, written=time.time())
    path.write_text(page, encoding="utf-8")


@cache
def policy() -> str:
    """The browser runs our one script, and loads nothing."""
    digest = base64.b64encode(hashlib.sha256(_asset("live.js").encode()).digest()).decode()
    sources = f"script-src 'sha256-{digest}'; style-src 'unsafe-inline'; connect-src 'self'; img-src data:"
    return f"default-src 'none'; {sources}; base-uri 'none'; form-action 'none'"


def _overview(survey: QueueFindings) -> dict[str, object]:
    folders = tuple(dict.fromkeys(task.folder for task in survey.tasks))
    events = _by_task({folder: survey.state(folder).since for folder in folders})

    def lane(task: BoardTask) -> list[Span]:
        return list(spans(events.get((task.folder, task.row.key), ()), is_working=task.row.state == "working"))

    return {
        "board": survey.board(),
        "title": survey.here.name if len(folders) < 2 else f"{len(folders)} repositories",
        "rows": {_name(task.row): task.row for task in survey.tasks},
        "timeline": Timeline.of({_name(task.row): lane(task) for task in survey.tasks}),
        "stats": stats_of(map(survey.state, folders)),
    }


def _by_task(since: dict[Path, float]) -> dict[tuple[Path, str], list[e.Event]]:
    events: dict[tuple[Path, str], list[e.Event]] = defaultdict(list)
    for folder, start in since.items():
        for event in read_events(folder, since=start):
            if isinstance(event, e.TaskFact):
                events[folder, event.key].append(event)
    return events


def _name(row: TaskRow) -> str:
    """A key is unique only within its repository."""
    return f"{_repository_name(row.repository)}-{row.key}"


@cache
def _repository_name(root: str) -> str:
    return state_folder(Path(root)).name


def _asset(name: str) -> str:
    return (files("donegate.board.web") / "templates" / name).read_text(encoding="utf-8")


def _render(template: str, **values: object) -> str:
    blank = dict.fromkeys(("timeline", "stats", "views", "rows"))
    return _templates().get_template(f"{template}.html").render({"is_live": True, **blank, **values})


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("donegate.board.web"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Each value by itself, so that an unfinished escape sequence cannot swallow the markup after it.
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    templates.globals.update(lines=lines, asset=_asset, policy=policy(), name_of=_name, counted=counted)
    templates.globals.update(group_of=group_of, groups_of=groups_of, most_actions=MOST_ACTIONS)
    templates.filters.update(
        duration=duration,
        cost=cost_text,
        clock=lambda at, form="%H:%M:%S": time.strftime(form, time.localtime(at)),
        runs=lambda items, name: [(key, list(run)) for key, run in groupby(items, lambda item: getattr(item, name))],
    )
    templates.tests.update(child=lambda row: isinstance(row, ChildRow), queued=lambda row: isinstance(row, TaskRow))
    return templates
