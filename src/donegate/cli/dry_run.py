"""`donegate run --dry-run`: what would run and in which order, if every task that starts were to land."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from donegate.cli.opening import summary
from donegate.cli.output import print_json, print_text, say
from donegate.core.events import Task
from donegate.core.schedule import changed_while_held, is_workable
from donegate.core.task import Item
from donegate.core.tiers import pick_tier
from donegate.reports.end_report import report_on
from donegate.run.delivery.blockers import may_have_cleared, recheck
from donegate.run.project import Project
from donegate.system.text import counted, one_line

_FOR_THE_USER = frozenset(("decision", "manual"))


def dry_run(projects: Sequence[Project], selected: Sequence[Task], as_json: bool) -> int:
    results = projects[0].results()
    done = {result.id for _, _, result in results.units if result.state == "done"}
    parked = {result.id for _, _, result in results.units if result.state in ("blocked", "dropped")}
    waiting, blocked, project_of = [], [], {}
    for project in projects:
        say(summary(project))
    records = {str(p.root): (p, p.state(), p.landed()) for p in projects}
    changed = {task.key for _, state, _ in records.values() for task in changed_while_held(state, selected)}
    for task in (task for task in selected if task.repo in records and task.item.id not in done):
        project_of[task.item.id], state, landed = records[task.repo]
        known = state.tasks.get(task.key)
        if task.key in changed or (task.item.id not in parked and is_workable(task, known, landed)):
            waiting.append(task.item)
        elif may_have_cleared(task.item, known):
            blocked.append(task.item)
    # A task also waits for work that was reset or reverted away, however far below it.
    lost = results.resting_on_lost
    for items in (waiting, blocked):
        items[:] = [replace(i, needs=tuple(dict.fromkeys([*i.needs, *lost.get(i.id, ())]))) for i in items]
    done -= results.lost.keys()
    order = _take_in_order(waiting, blocked, done, project_of)
    if as_json:
        report = report_on(results, projects[0].queue.items)
        print_json({**msgspec.to_builtins(report), "order": [item.id for item in order]})
        return 0
    lines = [f"{counted(len(order), 'task')} would run" + (", in this order:" if order else ".")]
    for item in order:
        lines.append(f"  {item.id}  {one_line(item.title)}{_remarks(item, project_of[item.id])}")
        if item.reason:
            lines.append(f"      {one_line(item.reason, 300)}")
    lines += [f"{i.id} would wait: it needs {', '.join(n for n in i.needs if n not in done)}." for i in waiting]
    resting = {result.id for _, _, result in results.units if result.state in ("held", "blocked")}
    resting -= {item.id for item in (*order, *waiting)}
    if left := [task.item.id for task in selected if task.item.id in resting]:
        lines.append(f"Parked, until you decide or a blocker clears: {', '.join(left)}. See `donegate report`.")
    print_text("\n".join([*lines, *projects[0].queue.not_run]))
    return 0


def _take_in_order(
    waiting: list[Item], blocked: list[Item], done: set[str], project_of: dict[str, Project]
) -> list[Item]:
    """Moves items from `waiting` and `blocked` to `done`. As in a run, blocked lines are tested first and last."""

    def reopen() -> bool:
        places = ((item, project_of[item.id]) for item in blocked)
        cleared = [item for item, p in places if recheck(p.queue, item, p.root, p.config, done).cleared]
        blocked[:] = [item for item in blocked if item not in cleared]
        waiting.extend(cleared)
        return bool(cleared)

    order = []
    reopen()
    while True:
        if item := next((item for item in waiting if done.issuperset(item.needs)), None):
            order.append(item)
            waiting.remove(item)
            if _FOR_THE_USER.isdisjoint(item.tags):
                done.add(item.id)
        elif not (order and reopen()):
            return order


def _remarks(item: Item, project: Project) -> str:
    remarks = {
        f"as one: {', '.join(item.members)}": item.members,
        "reopened": item.state == "blocked",
        "parked for you": _FOR_THE_USER.intersection(item.tags),
        "fast tier": pick_tier(project.rules, item)[0] == "fast",
    }
    return "".join(f"  [{words}]" for words, applies in remarks.items() if applies)
