"""The repository's commands on the base: what fails there is not the change's fault, unless nothing can run at all."""

import re

from donegate.errors import UserError
from donegate.judging.diagnostics import first_errors, lacks_tool, places
from donegate.judging.observer import Observer, SetupFailed
from donegate.judging.paths import is_test, scripts_of
from donegate.judging.runners.results import SuiteRun
from donegate.judging.syntax.tests import find_tests
from donegate.process import Finished
from donegate.repo.commands import detect_commands

_SKIPPED = re.compile(r"\b[1-9]\d* skipped\b")  # pytest names no test of a module that skips itself.
_ENDINGS = {
    **dict.fromkeys(("pytest", "unittest"), (".py",)),
    **dict.fromkeys(("jest", "vitest", "mocha", "node:test", "tape"), (".js", ".cjs", ".mjs", ".jsx", ".ts", ".tsx")),
    "go": (".go",),
    "cargo": (".rs",),
}


def require_usable_base(observer: Observer, base: str) -> None:
    """UserError unless the set-up and every command can run there."""
    if observer.recall(base) is None:
        _require_setup(observer, base)
        for name, command in observer.static_commands.items():
            require_runnable(observer, name, command, observer.run(base, command))
    observe_base(observer, base)
    require_tests_to_run(observer, base)


def require_tests_to_run(observer: Observer, base: str) -> None:
    """UserError if the test command fails without running any of the base's tests, which then guard nothing."""
    if not _missed_tests(observer, base, observe_base(observer, base)):
        return
    run = observer.tests(base, again=True)  # That result may be from before the user mended their environment.
    observer.remember(base, run)
    if missed := _missed_tests(observer, base, run):
        raise UserError(
            f"The test command `{observer.commands.test}` fails without running a test, such as those in {missed}:\n"
            f"{first_errors(run.output, 4)}\nMend it, or set [verify] test in donegate.toml."
        )


def _missed_tests(observer: Observer, base: str, run: SuiteRun) -> str | None:
    """A file with tests for a runner that started, found none, and failed. Tests that do not load were found."""
    endings = tuple(ending for runner in run.runners for ending in _ENDINGS.get(runner, ()))
    if not (run.exit_code and endings) or run.tests or _SKIPPED.search(run.output):
        return None
    tree = observer.store.tree(base)
    if any(error.file or places(error.message, tree.paths) for error in run.load_errors):
        return None
    files = (path for path in tree.paths if path.endswith(endings) and is_test(path))
    return next((path for path in files if find_tests(path, tree.read(path) or "")), None)


def observe_base(observer: Observer, base: str, head: str | None = None) -> SuiteRun:
    """The suite on the base, from the cache if it is there. UserError if the set-up is broken."""
    with observer.slot(base).lock():
        if known := observer.recall(base):
            return known
        _require_setup(observer, base)
        run = observer.tests(base, again=True)
        if (
            observer.commands.test
            and not _is_new_runner(observer, base, head or base)
            and (run.timed_out or not run.tests)
        ):
            require_runnable(observer, "test", observer.commands.test, run)
        _require_writable(observer.commands.test, run)
        _require_ignored_files(observer, base, run)
        observer.remember(base, run)
        return run


def _is_new_runner(observer: Observer, base: str, head: str) -> bool:
    """Whether the test command, or the script that it runs, only comes with the change."""
    old, new = observer.store.tree(base), observer.store.tree(head)
    brought = any(path in new.paths and path not in old.paths for path in scripts_of(observer.commands.test or ""))
    return brought or detect_commands(old, observer.configured).test is None


def _require_setup(observer: Observer, base: str) -> None:
    try:
        observer.load(base)
    except SetupFailed as failure:
        raise UserError(
            f"The set-up command `{failure.command}` fails before any change:\n{first_errors(failure.result.output)}\n"
            "Mend it, or set [verify] setup in donegate.toml."
        ) from None


def require_runnable(observer: Observer, name: str, command: str, run: SuiteRun | Finished) -> None:
    """A linter that was only detected may well not be installed here. The gate then says that it did not run."""
    if run.timed_out:
        raise UserError(
            f"The {name} command `{command}` runs out of time before any change. Raise [run] check_timeout in "
            f"donegate.toml, or set [verify] {name} to a command that ends."
        )
    if lacks_tool(run.exit_code, run.output) and (name in ("test", "build") or name in observer.commands.configured):
        raise UserError(
            f"The {name} command `{command}` cannot run:\n{first_errors(run.output, 4)}\n"
            f"Install what is missing, or set [verify] {name} (and setup) in donegate.toml."
        )


def _require_writable(command: str | None, run: SuiteRun) -> None:
    if run.exit_code and not run.passed and "read-only file system" in run.output.lower():
        raise UserError(
            f"The test command `{command}` writes outside its workspace:\n{first_errors(run.output, 4)}\n"
            "Add that path to [sandbox] writable in donegate.toml."
        )


def _require_ignored_files(observer: Observer, base: str, run: SuiteRun) -> None:
    """Tests that fail only because a workspace lacks one of the user's ignored files would never guard anything."""
    if not run.exit_code:
        return
    said = "\n".join([t.message for t in run.failed] + [error.message for error in run.load_errors]) or run.output
    for file in {test.file for test in run.failed if test.file}:
        said += "\n" + "\n".join(re.findall(r"\.env\b[\w.]*", observer.store.tree(base).read(file) or ""))
    checkout = observer.store.checkout
    for name in checkout.git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"):
        path = checkout.root / name
        if not path.is_file() or (observer.workspace.path / name).exists():
            continue
        words = [path.name] if "." in path.name else []
        if path.name.startswith(".env"):
            words += re.findall(r"(?m)^(?:export )?([A-Z][A-Z\d_]{3,})=", path.read_text(errors="replace"))
        if any(re.search(rf"(?<![\w.-]){re.escape(word)}(?![\w-])", said) for word in words):
            raise UserError(
                f"The tests fail in a clean checkout, and seem to need {name}, which git ignores. Add the line "
                f"`{name}` to .worktreeinclude: it is then copied into workspaces, and never committed."
            )
