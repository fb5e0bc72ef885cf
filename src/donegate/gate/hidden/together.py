"""A task's checks in one start of their runner, which costs about as much as one check alone."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from donegate.gate.observer import Observer
from donegate.languages.runners.aims import Aim, Frame, aim_of, joined, parts
from donegate.languages.runners.results import SuiteRun

_Group = dict[str, Aim]  # By command.


@dataclass
class Shared:
    parts: dict[str, SuiteRun] = field(default_factory=dict)  # By command.
    unexpected: dict[str, SuiteRun] = field(default_factory=dict)  # The same, for parts that do not count.
    had_failures: bool = False  # In any of the shared runs.


def run_together(
    observer: Observer,
    commit: str,
    commands: Iterable[str],
    is_expected: Callable[[str, SuiteRun], bool],
    *,
    again: bool = False,
    timeout: float | None = None,
) -> Shared:
    """Each command's part of a shared run, which the observer then gives for that command.

    A part counts only if it `is_expected`. So any bad news has to come from the command itself, which the caller runs.
    """
    wanted = [command for command in commands if again or not observer.has_run(commit, command)]
    shared = Shared()
    groups = _groups(wanted)
    while groups:
        group = groups.pop(0)
        run = observer.tests(commit, _command(group), again=again, timeout=timeout)
        shared.had_failures |= run.has_failures
        answers = parts(run, list(group.values()))
        for command, aim in group.items():
            if aim in answers and is_expected(command, answers[aim]):
                shared.parts[command] = answers[aim]
                observer.note_part(commit, command, answers[aim])
            elif aim in answers:
                shared.unexpected[command] = answers[aim]
        # One file that does not load may have kept the others from running.
        if answers and run.load_errors:
            groups += _groups(command for command, aim in group.items() if aim not in answers)
    return shared


def fewest_commands(commands: Iterable[str]) -> dict[str, list[str]]:
    """Commands that run the same tests, each with those that it stands for."""
    distinct = list(dict.fromkeys(commands))
    shared = {_command(group): list(group) for group in _groups(distinct)}
    apart = (command for command in distinct if not any(command in group for group in shared.values()))
    return shared | {command: [command] for command in apart if command not in shared}


def _groups(commands: Iterable[str]) -> list[_Group]:
    by_frame: dict[Frame, _Group] = {}
    for command in commands:
        if aim := aim_of(command):
            by_frame.setdefault(aim.frame, {})[command] = aim
    return [group for group in by_frame.values() if len(group) > 1]


def _command(group: _Group) -> str:
    return joined(list(group.values()))
