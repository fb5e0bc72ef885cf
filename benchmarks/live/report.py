"""The figures of each half and arm, and the targets."""

from collections import Counter
from collections.abc import Sequence
from statistics import mean

from benchmarks.live.corpus import LARGE, Repository, Task
from benchmarks.live.results import ARMS, Arm, Result, Results
from donegate.system.text import one_line

_OUTCOMES = ("right", "wrongly called done", "parked though right", "rightly parked")
_Played = dict[str, Result]  # By the task's id.


def describe(task: str, arm: Arm, result: Result) -> str:
    lines = [f"{task} {arm}: {result.outcome}; calls: {result.calls}, {result.seconds:.0f} s"]
    if not result.is_done:
        lines.append(f"    {one_line(result.detail, 300)}")
    lines += [f"    fails {one_line(test, 300)}" for test in result.failing or ()]
    if result.opinion and not result.opinion.merge:
        lines.append(f"    not merged: {one_line(result.opinion.why, 600)}")
    return "\n".join(lines)


def summary(repositories: Sequence[Repository], results: Results) -> str:
    halves: dict[str, list[Task]] = {}
    for repository in repositories:
        halves.setdefault(repository.half, []).extend(repository.task)
    return "\n\n".join(_half(half, tasks, results) for half, tasks in halves.items())


def _half(half: str, tasks: Sequence[Task], results: Results) -> str:
    played = {arm: _judged(tasks, arm, results) for arm in ARMS}
    alone, gated = (_figures(list(played[arm].values())) for arm in ARMS)
    large = sum(task.lines >= LARGE for task in tasks)
    lines = [f"{half}: {len(tasks)} tasks, {large} of them large", f"  {'':24}{ARMS[0]:>12}{ARMS[1]:>12}"]
    lines += [f"  {name:24}{alone[name]:>12}{gated[name]:>12}" for name in alone]
    lines += targets(played["alone"], played["donegate"])
    for arm in ARMS:
        for task, result in played[arm].items():
            is_refused = result.opinion and not result.opinion.merge
            if result.outcome != "right" or is_refused:
                lines.append(describe(task, arm, result))
    return "\n".join(lines)


def _judged(tasks: Sequence[Task], arm: Arm, results: Results) -> _Played:
    played = {}
    for task in tasks:
        result = results.get(task, arm)
        if result and result.failing is not None:
            played[task.id] = result
    return played


def _figures(results: Sequence[Result]) -> dict[str, str]:
    counts = Counter(result.outcome for result in results)
    figures = {"played": str(len(results))} | {outcome: str(counts[outcome]) for outcome in _OUTCOMES}
    figures["calls a task"] = _average([result.calls for result in results], 1)
    figures["minutes a task"] = _average([result.seconds / 60 for result in results], 1)
    figures["dollars a task"] = _average([result.cost for result in results if result.cost is not None], 2)
    merges = _merges(results)
    figures["merged as it is"] = f"{sum(merges)} of {len(merges)}"
    return figures


def _average(values: Sequence[float], digits: int) -> str:
    return f"{mean(values):.{digits}f}" if values else "-"


def _merges(results: Sequence[Result]) -> list[bool]:
    return [result.opinion.merge for result in results if result.opinion]


def targets(alone: _Played, gated: _Played) -> list[str]:
    """The arms are compared only on the tasks that both have played."""
    both = alone.keys() & gated.keys()
    wrong_alone = sum(alone[task].outcome == "wrongly called done" for task in both)
    wrong = sum(gated[task].outcome == "wrongly called done" for task in both)
    results = list(gated.values())
    right = [result for result in results if result.is_right]
    parked = sum(not result.is_done for result in right)
    calls, merges = sum(result.calls for result in results), _merges(results)
    return [
        _target('at most half as many wrong "done"s', wrong, wrong_alone, wrong * 2 <= wrong_alone, "against"),
        _target("at most 5% of right work parked", parked, len(right), parked * 20 <= len(right), "of"),
        _target("at most 3.5 calls a task", calls, len(results), calls <= 3.5 * len(results), "for"),
        _target("nine commits in ten merged", sum(merges), len(merges), sum(merges) * 10 >= len(merges) * 9, "of"),
    ]


def _target(name: str, count: int, whole: int, is_met: bool, relation: str) -> str:
    if not count and not whole:
        verdict = "not shown"
    elif is_met:
        verdict = "met"
    else:
        verdict = "MISSED"
    return f"  {name}: {verdict} ({count} {relation} {whole})"
