"""Sparing the builds of the trees on which the checks are meant to fail.

Many projects have a build that their tests never use. Once the checks are seen to pass on the candidate with nothing
built, their failure on another tree with nothing built is not for want of the build.
"""

import contextlib
from collections.abc import Iterable

from donegate.gate.hidden.together import fewest_commands
from donegate.gate.observer import Observer
from donegate.gate.suite_cache import Slot
from donegate.languages.runners.observe import run_tests

_SLACK_SECONDS = 2


def sparing_builds(
    observer: Observer, candidate: str, commands: Iterable[str]
) -> contextlib.AbstractContextManager[None]:
    """For runs in which `commands` should fail. They have passed on the built `candidate`."""
    if _pass_unbuilt(observer, candidate, fewest_commands(commands)):
        return observer.failures_need_no_build()
    return contextlib.nullcontext()


def _pass_unbuilt(observer: Observer, candidate: str, groups: dict[str, list[str]]) -> bool:
    """It is tried only if that is quicker than a build, and only until a project's checks are seen to need theirs."""
    build = observer.commands.build
    if not (build and groups):
        return False
    needed = Slot.of(observer.cache, observer.workspace.path, "the checks need", build).path
    seen = {command: [observer.tests(candidate, own) for own in group] for command, group in groups.items()}
    seconds = sum(max(run.seconds for run in runs) for runs in seen.values())
    if needed.exists() or seconds > observer.build_seconds:
        return False
    observer.forget()
    observer.load(candidate)
    for command, runs in seen.items():
        observer.announce(command, "with nothing built, to see whether the checks need the build")
        run = run_tests(observer.shell, command, timeout=2 * seconds + _SLACK_SECONDS, log=observer.log)
        if run.exit_code or not run.passed or not all(built.passed_ids <= run.passed_ids for built in runs):
            needed.parent.mkdir(parents=True, exist_ok=True)
            needed.touch()
            return False
    return True
