"""Running tests on a tree whose new code is stubbed out or undone. Like a mutant, that is code which nobody wrote.

A guard may be gone, or a clean-up may run that never did, so the paths that the user has made writable are sealed.
The network stays open: a test that failed for want of its database would pass for proof.
"""

from donegate.gate.observer import Observer, SetupFailed
from donegate.languages.runners.observe import run_tests
from donegate.languages.runners.results import Selection, SuiteRun


def is_the_seals_fault(observer: Observer, head: str, command: str | None, only: Selection | None = None) -> bool:
    """Whether these tests fail under the same seal with the real code too. Then a failure on stubs says nothing."""
    if not observer.workspace.has_listed_paths:
        return False
    clean = observer.tests(head, command, only=only)
    observer.forget()
    try:
        with observer.workspace.sparing_listed_paths():
            observer.build(head)
            line = command or observer.commands.test or "true"
            observer.announce(line, "sealed as stubs are, to see that the seal fails no test")
            sealed = run_tests(observer.shell, line, timeout=observer.timeout, only=only, log=observer.log)
    except SetupFailed:
        return True
    finally:
        observer.forget()
    return _does_worse(sealed, clean)


def _does_worse(run: SuiteRun, clean: SuiteRun) -> bool:
    if run.timed_out or len(run.load_errors) > len(clean.load_errors):
        return True
    stopped_passing = clean.passed_ids & {test.id for test in run.failed}
    return bool(stopped_passing or (run.exit_code and not clean.exit_code))
