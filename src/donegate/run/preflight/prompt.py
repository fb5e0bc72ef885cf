"""What the planner is told of a queue."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from donegate.core.events import Task
from donegate.core.state import Progress
from donegate.core.task import Item
from donegate.errors import UserError
from donegate.prompts import render
from donegate.run.steps.context import StepContext
from donegate.system.text import clipped, fenced, one_line

MAX_TASKS = 200
MAX_CHARACTERS = 300_000  # Of the tasks' own texts.
_SPEC_CHARACTERS = 100_000  # For all that the plan says around them.
_MAX_OTHERS = 300


def prompt_for(context: StepContext, unread: Sequence[Task], queue: Sequence[Item]) -> str:
    if len(unread) > MAX_TASKS:
        raise _too_much(f"{MAX_TASKS} tasks")
    bare = (replace(task, item=replace(task.item, spec="", place="")) for task in unread)  # Many share those.
    texts = [context.task_text(Progress(task=task)) for task in bare]
    if sum(map(len, texts)) > MAX_CHARACTERS:
        raise _too_much(f"{MAX_CHARACTERS:,} characters of tasks")
    items = [replace(task.item, text=text) for task, text in zip(unread, texts, strict=True)]
    return render("preflight", tasks=items, others=_others(items, queue), specs=_specs(items))


def _too_much(limit: str) -> UserError:
    return UserError(f"--preflight reads at most {limit} at once. Name tonight's with --task, or leave it out.")


def _others(shown: Sequence[Item], queue: Sequence[Item]) -> list[str]:
    """What is done is in the code."""
    ids = {item.id for item in shown}
    others = [item for item in queue if item.id not in ids and item.state != "done"]
    lines = []
    for item in others[:_MAX_OTHERS]:
        needs = one_line(", ".join(item.needs)) or "nothing"
        lines.append(f"{item.id}, which needs {needs}: {one_line(item.text or item.title, 300)}")
    return lines


def _specs(items: Sequence[Item]) -> list[tuple[list[str], str]]:
    """Each once, with the ids of the tasks that share it."""
    sharing = defaultdict(list)
    for item in items:
        if item.place:
            sharing[f"Above it in the task file:\n\n{fenced(item.place, 'markdown')}"].append(item.id)
        if item.spec.strip():
            sharing[item.spec.strip()].append(item.id)
    return [(ids, clipped(spec, _SPEC_CHARACTERS // len(sharing))) for spec, ids in sharing.items()]
