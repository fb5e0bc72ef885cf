"""`run --preflight` on 20 tasks for a real repository, six of them flawed. It pays your planner, and builds nothing."""

import argparse
import contextlib
import os
import sys
import tempfile
import tomllib
from pathlib import Path

from donegate.core.budget import UNLIMITED
from donegate.errors import UserError
from donegate.git.command import Git
from donegate.run.locked_project import Limits
from donegate.run.preflight.reading import read_queue
from donegate.run.preflight.reply import Question
from donegate.run.project import Project

TASKS = Path(__file__).with_name("tasks.md")
LABELS = tomllib.loads(Path(__file__).with_name("labels.toml").read_text())


def check_out(clones: Path, root: Path, settings: str) -> None:
    """The commit with no later history, and the tasks without their labels."""
    given = clones.resolve() / LABELS["repository"]
    if not (given / ".git").exists():
        raise UserError(f"{given} is no clone. Clone {LABELS['repository']} there, with its whole history.")
    Git(given)("init", "--quiet", "--initial-branch=main", str(root))
    Git(root)("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", str(given), LABELS["commit"])
    Git(root)("reset", "--quiet", "--hard", LABELS["commit"])
    (root / "loop-tasks.md").write_text(TASKS.read_text())
    (root / "donegate.toml").write_text(settings)


def ask(root: Path) -> tuple[list[str], dict[str, Question]]:
    with contextlib.chdir(root):
        project = Project.find(None)
        tasks = project.selected(())
        questions = read_queue([project], tasks, Limits(1, UNLIMITED), lambda text: print(text, file=sys.stderr))
    return [task.item.id for task in tasks], questions


def is_caught(flaw: dict, question: Question | None) -> bool:
    """A question of another kind may be about something else, so it does not count."""
    if question is None or flaw["kind"] not in question.kinds:
        return False
    return set(flaw.get("needs", ())) <= set(question.needs)


def summary(ids: list[str], questions: dict[str, Question], flaws: dict[str, dict]) -> str:
    lines = []
    for task_id in ids:
        flaw, question = flaws.get(task_id), questions.get(task_id)
        if flaw:
            verdict = "caught" if is_caught(flaw, question) else "missed"
            lines.append(f"{task_id} {verdict}: {flaw['kind']}. {flaw['why']}")
        elif question:
            lines.append(f"{task_id} is sound, and was questioned")
        if question:
            lines.append(f"    asked ({', '.join(question.kinds)}): {question.text}")
    caught = sum(is_caught(flaw, questions.get(task_id)) for task_id, flaw in flaws.items())
    lines.append(f"flaws caught: {caught} of {len(flaws)}")
    lines.append(f"sound tasks questioned: {len(questions.keys() - flaws.keys())} of {len(ids) - len(flaws)}")
    return "\n".join(lines)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.preflight", description=__doc__)
    parser.add_argument("--clones", type=Path, required=True, metavar="DIR", help=f"holds {LABELS['repository']}")
    parser.add_argument("--config", type=Path, help="a donegate.toml; by default the agent is detected")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory(prefix="donegate-") as folder:
        os.environ["DONEGATE_HOME"] = str(Path(folder, "home"))
        root = Path(folder, "tinydb")
        try:
            check_out(options.clones, root, options.config.read_text() if options.config else "")
            ids, questions = ask(root)
        except (UserError, OSError) as error:
            print(error, file=sys.stderr)
            return 2
    print(summary(ids, questions, LABELS["flaws"]))
    return 0


if __name__ == "__main__":
    sys.exit(main())
