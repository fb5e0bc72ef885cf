"""The planner's questions, held against the queue."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from donegate.core.closure import closure
from donegate.core.task import Item
from donegate.plans.planner import BadReply

Kind = Literal["ambiguity", "premise", "needs", "size"]


class Asked(Struct, frozen=True):
    task: str
    kind: Kind
    question: str
    needs: tuple[str, ...] = ()


class Questions(Struct, frozen=True):
    questions: tuple[Asked, ...]


class Question(NamedTuple):
    """All that the user is asked about one task."""

    kinds: tuple[Kind, ...]
    text: str
    needs: tuple[str, ...]  # What a yes has the task wait for.


def questions_by_id(reply: Questions, unread: Collection[str], queue: Sequence[Item]) -> dict[str, Question]:
    """Raises BadReply. A question is dropped if its task was not to be read, or waits as it should already."""
    unit_of = {name: item for item in queue for name in (*item.members, item.id)}
    problems = [f"The question about {asked.task} is empty." for asked in reply.questions if not asked.question.strip()]
    for asked in reply.questions:
        problems += [f"There is no task {name}." for name in (asked.task, *asked.needs) if name not in unit_of]
        if asked.kind == "needs" and not asked.needs:
            problems.append(f'The question about {asked.task} lists nothing in "needs".')
    if problems:
        raise BadReply(*problems)

    graph = {item.id: item.needs for item in queue}
    by_id: dict[str, list[Asked]] = {}
    for asked in reply.questions:
        task_id = unit_of[asked.task].id
        met = closure([task_id], graph)
        units = (unit_of[name] for name in asked.needs)
        missing = tuple(unit.id for unit in units if unit.id not in met and unit.state != "done")
        if task_id in unread and (missing or asked.kind != "needs"):
            by_id.setdefault(task_id, []).append(Asked(task_id, asked.kind, asked.question, missing))
    return {task_id: _as_one(task_id, listed, graph) for task_id, listed in by_id.items()}


def _as_one(task_id: str, listed: Sequence[Asked], graph: dict[str, tuple[str, ...]]) -> Question:
    """What it offers is added to `graph`, so that no two offers make a cycle."""
    sentences = [asked.question.strip() for asked in listed]
    offered = []
    for need in dict.fromkeys(need for asked in listed for need in asked.needs):
        if task_id in closure([need], graph):
            sentences.append(f"It cannot wait for {need}, which waits for it: change their order in the file.")
        else:
            offered.append(need)
    graph[task_id] += tuple(offered)
    return Question(tuple(asked.kind for asked in listed), " ".join(sentences), tuple(offered))
