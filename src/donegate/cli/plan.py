"""`donegate plan`: from a goal to a plan, in five phases."""

import os
import shlex
import sys
from pathlib import Path

import click

from donegate.cli.output import PATH, json_option, print_json, print_text, say
from donegate.errors import UserError
from donegate.plans import locate, stages
from donegate.plans.answers import Answers, Unanswered
from donegate.plans.conversation import PlanningConversation, plan_file
from donegate.plans.document import SubtaskDocument
from donegate.plans.folder import SubtaskFolder
from donegate.plans.markdown import read_text
from donegate.plans.split import FalseAssumptions, split
from donegate.system.text import plain


@click.command("plan")
@click.argument("goal")
@click.option("--answers", type=PATH, metavar="FILE", help="Take your answers from here.")
@click.option("--split", "as_tasks", is_flag=True, help="Add the plan's phases to loop-tasks.md, as tasks.")
@click.option("--check", is_flag=True, help="Only say which phase's gate the plan does not pass. Needs no agent.")
@json_option
def command(goal: str, answers: Path | None, as_tasks: bool, check: bool, as_json: bool) -> int:
    """Plan GOAL with an agent: motivation, assumptions, solution, acceptance, plan. Running it again resumes.

    In place of GOAL, a plan's file goes on with that plan.
    """
    if check and (answers or as_tasks):
        raise UserError("--check changes nothing, so it goes with neither --answers nor --split. Leave one out.")
    folder, question = SubtaskFolder(Path.cwd()), None
    path = plan_file(folder, goal)
    # A finished plan is split as it stands, whatever gate it may not pass.
    splits_as_is = as_tasks and path.exists() and not locate.find_status(read_text(path), "planning")
    concerns: list[str] = []
    if not (check or splits_as_is):
        user = Answers.read(answers, _prompt if sys.stdin.isatty() else None)
        try:
            PlanningConversation(folder, path, user, say, concerns).lead(goal)
        except Unanswered as unanswered:
            question = unanswered.question
    tasks, stage, problems = [], None, []
    try:
        if as_tasks and not question:
            tasks = split(folder, path)
        if not tasks:
            stage, problems = stages.first_open(SubtaskDocument.read(path)) or (None, [])
    except FalseAssumptions as false:
        stage, problems = stages.STAGES[1], false.problems
    name, phase = os.path.relpath(path), stage.name if stage else None
    if as_json:
        standing = {"plan": name, "phase": phase, "question": question, "problems": problems, "tasks": tasks}
        print_json({**standing, "concerns": concerns})
    else:
        print_text(_summary(shlex.quote(name), phase, question, problems, tasks))
    return int(phase is not None)


def _prompt(question: str) -> str:
    say(f"\n{question}")
    while not (answer := plain(click.prompt(">", prompt_suffix=" ", err=True)).strip()):
        pass
    return answer


def _summary(name: str, phase: str | None, question: str | None, problems: list[str], tasks: list[str]) -> str:
    if question:
        return (
            f"{name} waits for you, in the phase {phase}: {question}\n"
            f"Answer in a terminal, or add the answer to a file and run: donegate plan {name} --answers FILE"
        )
    if phase:
        return "\n".join([f"{name} does not pass the gate of the phase {phase}:", *(f"- {p}" for p in problems)])
    if tasks:
        return f"{name} is in loop-tasks.md as {', '.join(tasks)}. Next: donegate run"
    return (
        f"{name} passes all five gates. Next, one of:\n"
        f"  donegate run --deep-plan {name}    builds it as one unit\n"
        f"  donegate plan {name} --split    makes a task of each phase\n"
        f"  donegate checkpoint --plan {name}    starts it for you or your own agent to build"
    )
