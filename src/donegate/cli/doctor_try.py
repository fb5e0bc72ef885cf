"""`donegate doctor --try`: the survey with which a run starts, as one line for each command and what would mend it."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from donegate.cli.output import say
from donegate.cli.requirement import Requirement
from donegate.config import FILE_NAME, Config
from donegate.errors import UserError
from donegate.gate.base_failures import Excuses, fail_on_the_base, listed
from donegate.gate.gate import commands_for
from donegate.gate.observer import Observer
from donegate.gate.progress import Progress
from donegate.gate.sight import files_not_run, require_test_command
from donegate.gate.survey import Survey, require_sound_tests, survey_base
from donegate.gate.trials import Trial, remember_trial
from donegate.gate.verify import allowed_earlier
from donegate.git import plain_folder
from donegate.git.command import Git
from donegate.git.store import Store
from donegate.languages.commands import Commands, format_command
from donegate.languages.diagnostics import first_errors
from donegate.languages.paths import is_code
from donegate.system.home import state_folder
from donegate.system.text import counted, one_line
from donegate.workspace.services.services import ServiceSetup
from donegate.workspace.workspaces import Workspaces

_NAMED = 5
_FILES_TO_FORMAT = 20


def try_commands(root: Path, config: Config, *, in_repository: bool) -> list[Requirement]:
    """As in a run, the files are those of the last commit, and the settings those of the checkout."""
    try:
        return _try_in_workspace(root, config, in_repository)
    except UserError as error:
        return [Requirement("workspace", "missing", str(error))]


def _try_in_workspace(root: Path, config: Config, in_repository: bool) -> list[Requirement]:
    folder = state_folder(root)
    if not in_repository:
        plain_folder.open_history(root)
        plain_folder.record_files(root)
    base = Git(root).commit_id("HEAD")
    if base is None:
        raise UserError("No command was tried, since a workspace holds the last commit, and there is none yet.")
    store, log = Store.open(root, folder), folder / "logs" / "doctor.log"
    log.unlink(missing_ok=True)
    commands = commands_for(store, base, base, config.verify)
    workspaces = Workspaces(store, config.sandbox, ServiceSetup.of(config, base))
    with contextlib.closing(workspaces), workspaces.lease("gate") as workspace, Progress(say) as progress:
        timeout = config.run.check_timeout
        observer = Observer(store, workspace, config.verify, commands, timeout, folder / "results", log)
        observer.names[base] = "your last commit"
        observer.on_action = progress.follow
        observer.excuses = Excuses(allowed_earlier(folder), config.verify.known_failures)
        rows = _survey(observer, base)
    if any(row.state == "missing" for row in rows):
        rows += _projects(commands)
        rows += _uncommitted(store, base)
        rows.append(Requirement("log", "warning", f"All that the commands printed is in {log}"))
    return rows


def _survey(observer: Observer, base: str) -> list[Requirement]:
    rows: list[Requirement] = []
    faults: list[UserError] = []

    def note(trial: Trial, fault: UserError | None) -> None:
        if fault:
            faults.append(fault)
            rows.append(Requirement(trial.name, "missing", f"{fault}\n{_way_out(trial)}".strip()))
        elif trial.command and trial.name != "test":
            rows.append(_command(trial))

    try:
        survey = survey_base(observer, base, note)
    except UserError as error:
        if error not in faults:
            rows.append(Requirement("workspace", "missing", str(error)))
        return rows
    return [*rows, *_tests(observer, base, survey), *_format(observer, base)]


def _command(trial: Trial) -> Requirement:
    command = f"`{one_line(trial.command, 100)}`"
    if trial.outcome == "works" and trial.name == "setup":
        return Requirement("setup", "ok", f"A workspace was ready in {_time(trial.seconds)}")
    if trial.outcome == "works":
        return Requirement(trial.name, "ok", f"{command} passed in {_time(trial.seconds)}")
    if trial.outcome == "cannot-run":
        said = f"{command} cannot run, so it would check nothing:"
    else:
        said = f"{command} fails before any change, so only new errors would count:"
    return Requirement(trial.name, "missing", "\n".join([said, _indented(trial.errors), _way_out(trial)]))


def _way_out(trial: Trial) -> str:
    """The lines of config that bear on a command which did not pass."""
    if trial.name == "setup":
        return _settings('setup = "…"  # What you run in a fresh clone, before the tests.')
    lines = [f'{trial.name} = "…"  # What you run yourself, from the root of the repository.']
    if trial.name != "test":
        lines[0] += ' With "", none is run.'
    if trial.outcome == "cannot-run":
        lines.append('setup = "…"  # If a fresh clone needs something installed first.')
    return _settings(*lines)


def _tests(observer: Observer, base: str, survey: Survey) -> Iterator[Requirement]:
    command, run = observer.commands.test, survey.run
    own_command = _settings('test = "…"  # What runs the whole suite once, from the root of the repository.')
    try:
        if not command:
            require_test_command(observer, base)
            raise UserError("There is no test command, so no test ran.")
        require_sound_tests(observer, base, survey)
    except UserError as error:
        if survey.overlooked or not run.passed:
            yield Requirement("test", "missing", f"{error}\n{own_command}")
        else:
            yield Requirement("test", "missing", f"{_passed(survey)}. {error}\n{_excusing(observer, survey)}")
        return
    if not run.passed and (run.runners or survey.failing):
        yield Requirement("test", "missing", f"`{one_line(command, 100)}` ran no test that passes.\n{own_command}")
    elif survey.failing:
        excused = f"{fail_on_the_base(survey.failing)}, with your word:\n{listed(survey.failing)}"
        yield Requirement("test", "warning", f"{_passed(survey)}. {excused}")
    elif run.runners:
        yield Requirement("test", "ok", f"{_passed(survey)}: `{one_line(command, 100)}`")
    else:
        weaker = "It names no tests, so proofs are weaker. Have it print TAP, or write JUnit XML."
        yield Requirement("test", "warning", f"`{one_line(command, 100)}` passed in {_time(run.seconds)}. {weaker}")
    if missed := files_not_run(observer, base, run):
        yield Requirement("test", "warning", f"The command runs none of the tests in {_some(missed)}.")


def _passed(survey: Survey) -> str:
    """Such as: 412 tests passed in 31 s"""
    run = survey.run
    text = f"{counted(len(run.passed), 'test')} passed in {_time(run.seconds)}"
    if skipped := sum(test.outcome == "skipped" for test in run.tests):
        text += f", {skipped} skipped"
    return text


def _excusing(observer: Observer, survey: Survey) -> str:
    """The setting that lets these tests fail, unless they are so many that they will have one cause."""
    ids = [test.id for test in observer.excuses.left_over(survey.failing)]
    if len(ids) > _NAMED:
        return ""
    known = json.dumps([*observer.configured.known_failures, *ids], ensure_ascii=False)
    return _settings(f"known_failures = {known}  # Only if they fail in your checkout too.")


def _format(observer: Observer, base: str) -> Iterator[Requirement]:
    """Last, since it changes the workspace's files. A run goes on without a formatter."""
    sample = sorted(filter(is_code, observer.store.tree(base).paths))[:_FILES_TO_FORMAT]
    command, line = observer.commands.format, format_command(observer.commands, sample)
    if not (command and line):
        return
    done = observer.run(base, line)
    remember_trial(observer.cache, Trial("format", command, base, "works" if done.ok else "fails", done.seconds))
    if done.ok:
        yield Requirement("format", "ok", f"`{one_line(command, 100)}` passed in {_time(done.seconds)}")
    else:
        errors = _indented(first_errors(done.output, 4))
        yield Requirement("format", "warning", f"`{one_line(command, 100)}` fails, so nothing is formatted:\n{errors}")


def _projects(commands: Commands) -> Iterator[Requirement]:
    """In a monorepo, it is mostly one project's command that needs mending."""
    if folders := list(dict.fromkeys(project.folder.rstrip("/") for project in commands.projects if project.folder)):
        table = f"[verify.folders.{json.dumps(folders[0], ensure_ascii=False)}]"
        detail = f"To set a command for just one of {_some(folders)}, put it under a table such as {table}."
        yield Requirement("projects", "warning", detail)


def _uncommitted(store: Store, base: str) -> Iterator[Requirement]:
    """A mend that is only in the checkout has not been tried."""
    changed = [path for path in store.changed(base, store.snapshot_checkout()) if path != FILE_NAME]
    if changed:
        detail = f"Like a run, this tried the last commit, without your changes to {_some(changed)}."
        yield Requirement("checkout", "warning", detail)


def _settings(*lines: str) -> str:
    return "\n".join([f"In {FILE_NAME}:", "  [verify]", *(f"  {line}" for line in lines)])


def _indented(text: str) -> str:
    return "\n".join(f"  {line}" for line in text.splitlines()) or "  (It printed nothing.)"


def _some(paths: Sequence[str]) -> str:
    rest = f" and {len(paths) - _NAMED} more" if len(paths) > _NAMED else ""
    return ", ".join(paths[:_NAMED]) + rest


def _time(seconds: float) -> str:
    return f"{max(round(seconds), 1)} s"
