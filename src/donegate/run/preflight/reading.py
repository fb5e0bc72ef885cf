"""One call of the planner for each repository. What comes of it is in the journal before the user is asked anything."""

import contextlib
import re
import time
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from donegate.core import events as e
from donegate.core.budget import Amounts, used_up
from donegate.core.concerns import Concern
from donegate.core.state import Progress
from donegate.criteria.read_only_agent import ReadOnlyAgent
from donegate.gate.secrets.scanner import masked
from donegate.plans.planner import Planner
from donegate.run.locked_project import Limits, LockedProject, locked
from donegate.run.preflight.prompt import prompt_for
from donegate.run.preflight.reply import Question, Questions, questions_by_id
from donegate.run.project import Project
from donegate.system.text import counted, one_line

_ADVICE = "Nothing has run. Try again, or run without --preflight."
_WIDTH = 2000


def read_queue(
    projects: Sequence[Project], selected: Sequence[e.Task], limits: Limits, say: Callable[[str], None]
) -> dict[str, Question]:
    """Return the new questions, by id. It begins a run and leaves it unfinished, so the next one has its cost."""
    questions: dict[str, Question] = {}
    with contextlib.ExitStack() as stack:
        parts = [stack.enter_context(locked(project)) for project in projects]
        for part in parts:
            part.resume(selected, limits)
            stack.callback(part.journal.record, e.RunEnded())
        if not any(map(_unread, parts)):
            say("The planner has no new task to read.")
        for part in filter(_unread, parts):
            if used_up(sum((each.journal.state.spent for each in parts), Amounts()), limits.budget):
                say("The planner is not asked, since the run's budget is used up.")
                break
            questions |= _read(part, say)
    return questions


def _unread(part: LockedProject) -> list[e.Task]:
    state = part.journal.state
    assert state.run is not None
    return [state.tasks[key].task for key in state.run.selected if _is_unread(state.tasks[key])]


def _is_unread(progress: Progress) -> bool:
    """A task that was reworded is a new one."""
    if progress.is_preflighted or progress.outcome or progress.attempt.last:
        return False
    return "manual" not in progress.task.item.tags


def _read(part: LockedProject, say: Callable[[str], None]) -> dict[str, Question]:
    project, context, unread = part.project, part.context, _unread(part)
    queue, ids = [task.item for task in project.all_tasks], [task.item.id for task in unread]
    prompt = prompt_for(context, unread, queue)
    agent = ReadOnlyAgent("planner", "preflight", project.root, project.config, project.agents_from)
    planner = Planner(agent, context.store, lambda: context.target.tip, say, _ADVICE)
    say(f"The planner reads {counted(len(unread), 'task')} against the code of {project.root.name}.")
    began = time.monotonic()
    try:
        questions = planner.ask_for(Questions, prompt, lambda reply: questions_by_id(reply, ids, queue))
    finally:
        calls, seconds = tuple(planner.calls), time.monotonic() - began
        part.journal.record(e.PlannerPaid(unread[0].key, calls=calls, seconds=seconds))

    finder = context.leak_finder(context.target.tip)

    def safe(text: str) -> str:
        return one_line(finder.without_plain_passwords(masked(text), prompt), _WIDTH)

    concerns = _by_task((replace(concern, text=safe(concern.text)) for concern in planner.concerns), ids)
    for task in unread:
        question = questions.get(task.item.id, Question((), "", ()))
        if reason := _reason(task, question._replace(text=safe(question.text))):
            part.journal.record(e.Parked(task.key, "blocked", reason, by_planner=True, offered_needs=question.needs))
        part.journal.record(e.Preflighted(task.key, concerns=tuple(concerns[task.item.id])))
        for concern in concerns[task.item.id]:
            say(f"The planner's concern: {concern.text}")
    return questions


def _reason(task: e.Task, question: Question) -> str:
    """Why the task waits for the user, if it does."""
    sentences = []
    if "decision" in task.item.tags:
        sentences.append("it is tagged (decision), so it waits for your answer.")
    if question.text:
        sentences.append(f"{'The' if sentences else 'the'} planner asks: {question.text}")
    if question.needs:
        sentences.append(f'Start your answer with "yes" to have it wait for {", ".join(question.needs)}.')
    return " ".join(sentences)


def _by_task(concerns: Iterable[Concern], ids: Sequence[str]) -> dict[str, list[Concern]]:
    """A concern is kept with the task whose id it starts with, or else with the first."""
    found: dict[str, list[Concern]] = {task_id: [] for task_id in ids}
    for concern in concerns:
        first_word = re.split(r"[\s:,]", concern.text, maxsplit=1)[0]
        found.get(first_word, found[ids[0]]).append(concern)
    return found
