"""Whether donegate is worth its calls: real tasks, done by your agent alone and by donegate. It spends money.

CLONES/OWNER/NAME is your clone of a repository. Beside it, NAME.toml has the [verify] table for both arms, and NAME.sh
runs the suite and writes JUnit XML to "$1". NAME.venv or NAME.node_modules holds what the tests need, without the
project itself. The sandbox hides --work from agents, so keep the clones in it; NAME.venv is then a link to elsewhere.
A run that is stopped goes on where it was.
"""

import argparse
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import get_args

from benchmarks.live.corpus import Half, Repository, read_corpus
from benchmarks.live.project import Project
from benchmarks.live.report import summary
from benchmarks.live.results import ARMS, Results
from benchmarks.live.series import Series
from donegate.errors import UserError
from donegate.system.text import read_file
from donegate.workspace.sandbox import why_unavailable

_STEPS = {
    "play": "do the tasks that have no result, and judge them (default)",
    "check": "call no agent, and show which of upstream's tests judge each task",
    "judge": "judge the work again",
    "maintainer": "ask whether each commit that was called done would be merged",
    "report": "only print the figures",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.live", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="OWNER/NAME|TASK", help="only these repositories or tasks")
    parser.add_argument("--clones", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--work", type=Path, required=True, metavar="FOLDER", help="for repositories and results")
    parser.add_argument("--label", default="first", help="this run's folder under WORK/runs; a new one starts afresh")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a donegate.toml without [verify]")
    parser.add_argument("--corpus", type=Path, default=Path(__file__).with_name("corpus.toml"), metavar="FILE")
    parser.add_argument("--half", choices=get_args(Half))
    parser.add_argument("--arm", choices=ARMS)
    steps = "; ".join(f"{name}: {text}" for name, text in _STEPS.items())
    parser.add_argument("--step", choices=_STEPS, default="play", help=steps)
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="repositories side by side")
    parser.add_argument("--donegate", default=str(Path(sys.executable).with_name("donegate")), metavar="PROGRAM")
    return parser.parse_args()


def selected(options: argparse.Namespace) -> list[Repository]:
    corpus, names = read_corpus(options.corpus), set(options.names)
    known = {each.name for each in corpus} | {task.id for each in corpus for task in each.task}
    if unknown := names - known:
        raise UserError(f"{options.corpus} does not list {min(unknown)}. Add it, or give another --corpus.")
    for repository in corpus:
        if names and repository.name not in names:
            repository.task = [task for task in repository.task if task.id in names]
    return [each for each in corpus if each.task and options.half in (None, each.half)]


def prepare(options: argparse.Namespace, repositories: list[Repository], results: Results) -> list[Series]:
    executable = shutil.which(options.donegate)
    if executable is None:
        raise UserError(f"{options.donegate} is no program. Name an installed donegate with --donegate.")
    if reason := why_unavailable():
        print(f"No sandbox, since {reason}: agents can read upstream's commits.", file=sys.stderr)
    agents = read_file(options.config, limit=2**20).text if options.config else ""
    arms = (options.arm,) if options.arm else ARMS
    series = []
    for repository in repositories:
        project = Project.open(repository, options.clones.resolve(), agents)
        series.append(Series(project, arms, results, options.work.resolve() / "judges", os.path.abspath(executable)))
    return series


def main(options: argparse.Namespace) -> int:
    repositories, work = selected(options), options.work.resolve()
    results = Results(work / "runs" / options.label)
    os.environ["DONEGATE_HOME"] = str(work)  # The sandbox hides it.
    for pointer in ("PWD", "OLDPWD", "VIRTUAL_ENV", "PYTHONPATH", "MAKEFLAGS", "ARGS"):
        os.environ.pop(pointer, None)
    finished = []
    if options.step != "report":
        with ThreadPoolExecutor(max(options.jobs, 1)) as pool:
            finished = list(pool.map(lambda series: series.run(options.step), prepare(options, repositories, results)))
    if options.step != "check":
        print(f"\n{summary(repositories, results)}")
    return int(not all(finished))


if __name__ == "__main__":
    try:
        sys.exit(main(parse_arguments()))
    except UserError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
