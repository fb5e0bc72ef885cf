"""A run's first look at a repository, before any agent is paid: do its commands run, and which of its tests fail?"""

from collections.abc import Sequence

from msgspec.structs import replace

from donegate.core.events import Surveyed
from donegate.core.failing import Excuse, FailingTest
from donegate.core.step import Step
from donegate.gate.base_failures import Excuses, failures_in, is_named_by
from donegate.gate.observer import Observer
from donegate.gate.sight import files_not_run, no_test_ran, require_test_command
from donegate.gate.survey import survey_base
from donegate.gate.workspace_causes import advice_on
from donegate.languages.paths import is_named_in, is_test
from donegate.run.steps.commit_rules import try_commit_rules
from donegate.run.steps.context import StepContext
from donegate.run.steps.turns import TURNS


def survey(context: StepContext, step: Step) -> Surveyed:
    """No test is excused for failing beside another repository's."""
    return TURNS.undisturbed(lambda _: _survey(context, step), lambda seen: bool(seen.failing), context.on_action)


def _survey(context: StepContext, step: Step) -> Surveyed:
    base = context.target.tip
    if context.deep_plan:
        step = replace(step, open_checks=context.deep_plan.own_commands())
    with context.observer(step, base, base) as observer:
        seen = survey_base(observer, base)
        try_commit_rules(context, observer, base)
        run, command = seen.run, observer.commands.test
        if not command:
            require_test_command(observer, base, "\n".join(step.open_checks))
            return Surveyed(step.key)
        named = _named_by_tasks(observer, base, seen.failing, step.open_checks)
        failing = [replace(test, excuse=_excuse(context, step, test, named)) for test in seen.failing]
        if seen.overlooked and not _may_be_mended(failing, named, command):
            raise no_test_ran(observer, base, run, seen.overlooked)
        advice = "" if all(test.excuse for test in failing) else advice_on(observer, base, run)
        return Surveyed(step.key, tuple(failing), advice, tuple(files_not_run(observer, base, run)))


def _excuse(context: StepContext, step: Step, test: FailingTest, named: set[str]) -> Excuse | None:
    if Excuses(step.known_failures).covers(test.id):
        return "user"
    if Excuses(globs=context.config.verify.known_failures).covers(test.id):
        return "setting"
    if test.id in named:
        return "task"
    return "user" if step.allows_failing else None


def _may_be_mended(failing: Sequence[FailingTest], named: set[str], command: str) -> bool:
    """For a suite of which no test runs. The gate then lets only work land that makes it run.

    The user's word is about tests, so it reaches files that do not load, but not a command that crashes.
    """
    if not failing:
        return False
    return all(test.id in named or (test.excuse and test.id != command) for test in failing)


def _named_by_tasks(observer: Observer, base: str, failing: Sequence[FailingTest], checks: Sequence[str]) -> set[str]:
    """Those that a task's own check spells out, and is seen to run into."""
    command = observer.commands.test or ""
    named: set[str] = set()
    for check in checks:
        spelled = {test.id for test in failing if test.id != command and is_named_by(check, test.id)} - named
        if spelled:
            named |= spelled & {test.id for test in failures_in(observer.tests(base, check), check)}
        if any(test.id == command for test in failing) and _stands_for_suite(observer, base, check):
            named.add(command)
    return named


def _stands_for_suite(observer: Observer, base: str, check: str) -> bool:
    """Where no test is named, a check can only run the whole command, or one of the tests' files that fails."""
    if (observer.commands.test or "") in check:
        return True
    is_about_a_test = any(is_named_in(path, check) for path in filter(is_test, observer.store.tree(base).paths))
    return is_about_a_test and bool(observer.tests(base, check).exit_code)
