"""Whether the tree's tests ran at all. A test that cannot be seen is not a test that passed."""

import textwrap
from collections.abc import Iterator
from functools import lru_cache

from donegate.config import FILE_NAME
from donegate.core.failing import FailingTest
from donegate.gate.base_failures import failures_in
from donegate.gate.cannot_see import NoTestRan
from donegate.gate.change import Change
from donegate.gate.observer import Observer, SetupFailed
from donegate.gate.suite.edited_tests import definition
from donegate.gate.workspace_causes import advice_on, skipped_for_a_neighbour
from donegate.git.trees import CommitTree
from donegate.languages import paths, suite_files
from donegate.languages.diagnostics import first_errors, shape
from donegate.languages.layout import Layout
from donegate.languages.runners.results import SuiteRun, leaf
from donegate.languages.syntax.inline import has_inline_tests
from donegate.languages.syntax.tests import find_tests
from donegate.system.text import one_line, plain

NOT_A_PROGRAM = ")( In no language is this a program.\n"


def require_test_command(observer: Observer, commit: str, checks: str = "") -> None:
    """For a repository in which no command was found. Tests that `checks` name are run by those."""
    if "test" in observer.commands.configured:
        return
    for path in _users_tests(observer, commit):
        if not paths.is_named_in(path, checks):
            raise NoTestRan(
                f"No test command was found, though there are tests, such as {path}. Without them a regression "
                f'cannot be seen. Set [verify] test in {FILE_NAME}, or give verify --test. With "", none is run.'
            )


def require_sight(observer: Observer, change: Change, before: SuiteRun, after: SuiteRun, *, is_new: bool) -> None:
    """NoTestRan if none of the base's tests ran there, unless the change mends that.

    `is_new`: nothing has looked at this base yet. In a run, that is done before any agent is paid.
    """
    if not (is_new or before.exit_code or before.runners):
        return
    example = overlooked_test(observer, change.base, before)
    if example and not _runs_old_tests(observer, change, after):
        raise no_test_ran(observer, change.base, before, example)


def require_new_tests_to_run(observer: Observer, change: Change, after: SuiteRun) -> None:
    """NoTestRan if the change brings the project's first tests, and none of them ran."""
    if after.passed or after.failed or any(_files_with_tests(change.old)):
        return
    if example := overlooked_test(observer, change.head, after):
        raise no_test_ran(observer, change.head, after, example)


def unguarded(observer: Observer, commit: str, run: SuiteRun) -> list[FailingTest]:
    """All that needs the user's word: what fails, and what is skipped only for being in a workspace."""
    return [*failures_in(run, observer.commands.test or ""), *skipped_for_a_neighbour(observer, commit, run)]


def files_not_run(observer: Observer, commit: str, run: SuiteRun) -> list[str]:
    """The files with tests of which the runners named none. The command may be meant to leave them out."""
    seen = {test.file for test in run.tests} | {error.file for error in run.load_errors}
    if None in seen or not run.tests:
        return []
    tree = observer.store.tree(commit)
    # A test may be reported under the file of a class that inherits it.
    names = {leaf(test.name) for test in run.tests}
    missed = []
    for path in sorted(path for path in tree.paths if path not in seen and paths.is_named_as_test(path)):
        tests = [] if Layout.of(tree).is_foreign(path) else find_tests(path, tree.read(path) or "")
        if tests and not names.issuperset(leaf(test.name) for test in tests):
            missed.append(path)
    return missed


def overlooked_test(observer: Observer, commit: str, run: SuiteRun) -> str | None:
    """A file with tests, if there is one and `run` ran no test."""
    if run.passed or run.failed:
        return None
    tree = observer.store.tree(commit)
    has_crashed = bool(run.exit_code) and not run.runners
    is_broken = has_crashed or bool(run.load_errors or run.tests) or not run.complete
    files = list(_files_with_tests(tree)) if is_broken else _users_tests(observer, commit)
    # The script that the command starts with is run for certain, and may be the only test.
    scripts = paths.scripts_of(observer.commands.test or "")
    files = [path for path in files if path not in scripts]
    if not files:
        return None
    if run.load_errors or run.tests:
        return files[0]
    # The runners of these languages say which tests they run.
    readable = [path for path in files if find_tests(path, tree.read(path) or "")]
    if readable and (run.runners or run.exit_code):
        return readable[0]
    if _notices_broken(observer, commit, run, files):
        return None
    return (readable or files)[0]


def no_test_ran(observer: Observer, commit: str, run: SuiteRun, example: str) -> NoTestRan:
    if run.load_errors:
        said = "\n".join(
            f"{error.file or 'The suite'}: {one_line(error.message, 300)}" for error in run.load_errors[:4]
        )
    elif run.tests:
        said = f"All {len(run.tests)} are skipped."
    else:
        said = _end_of(run.output)
    return NoTestRan(
        f"The test command `{observer.commands.test}` exits {run.exit_code} and runs no test, though there are tests, "
        f"such as {example}. So no regression could be seen. It says:\n{textwrap.indent(said, '  ')}\n"
        f"{advice_on(observer, commit, run)}\nMend that, or set [verify] test in {FILE_NAME}. A task that is to mend "
        "it can name the test command as its check."
    )


def _end_of(output: str) -> str:
    """The first errors, and the last lines: a script's own complaint may have none of the usual words in it."""
    last = [line.strip()[:300] for line in plain(output).splitlines() if line.strip()][-3:]
    return "\n".join(dict.fromkeys([*first_errors(output, 4).splitlines(), *last])) or "(nothing)"


def _notices_broken(observer: Observer, commit: str, run: SuiteRun, files: list[str]) -> bool:
    """Whether a command that names no tests behaves otherwise once they are all broken, and so does reach them."""
    purpose = "test files broken on purpose (the command should notice)"
    try:
        broken = observer.tests(observer.store.variant(commit, dict.fromkeys(files, NOT_A_PROGRAM), purpose))
    except SetupFailed:
        return True
    if broken.exit_code != run.exit_code:
        return True
    return bool(run.exit_code) and shape(broken.output) != shape(run.output)


def _runs_old_tests(observer: Observer, change: Change, after: SuiteRun) -> bool:
    """A new test that passes beside old ones which still do not run has mended nothing."""
    ran = (*after.passed, *after.failed)
    if not ran:
        return overlooked_test(observer, change.head, after) is None and any(_files_with_tests(change.new))
    kept = {path for path in _files_with_tests(change.old) if path in change.new.paths}
    if not kept:
        return True
    for test in ran:
        if test.file is None:
            return True
        is_new = definition(change.new, test) is not None and definition(change.old, test) is None
        if test.file in change.old.paths and not is_new:
            return True
    return False


def _users_tests(observer: Observer, commit: str) -> list[str]:
    """Without the checks that earlier tasks brought, which have commands of their own."""
    files = list(_files_with_tests(observer.store.tree(commit)))
    if not files:
        return []
    options = ("-z", "--format=", "--name-only", "--no-renames", "--diff-filter=A", "--grep=^Donegate-Key: ")
    brought = set(observer.store.git.fields("log", *options, commit, "--"))
    return [path for path in files if path not in brought]


def _files_with_tests(tree: CommitTree) -> Iterator[str]:
    answers = _answers_for(tree.id)
    for path in sorted(filter(paths.is_code, tree.paths)):
        if path not in answers:
            answers[path] = _has_tests(tree, path)
        if answers[path]:
            yield path


@lru_cache(maxsize=8)
def _answers_for(_tree: str) -> dict[str, bool]:
    """Which of a tree's files have tests, as far as that has been asked. To find out, a file is parsed."""
    return {}


def _has_tests(tree: CommitTree, path: str) -> bool:
    if Layout.of(tree).is_foreign(path):
        return False
    if paths.is_test(path):
        return _holds_tests(path, tree.read(path) or "")
    if not suite_files.usually_holds_inline_tests(path):
        return False
    text = tree.read(path) or ""
    return has_inline_tests(path, text) and bool(find_tests(path, text))


def _holds_tests(path: str, text: str) -> bool:
    """A helper holds none. A script with no test functions is a test if it is named as one, and asserts."""
    found = find_tests(path, text)
    if found is None:
        return bool(text.strip())
    return bool(found) or (paths.is_named_as_test(path) and "assert" in text)
