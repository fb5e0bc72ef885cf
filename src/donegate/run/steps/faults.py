"""What becomes of an error in a step: an event, so that the rest of the queue can go on."""

import contextlib
import errno
import traceback

from donegate.core.events import Faulted, FaultKind, Unanswered
from donegate.core.step import Step
from donegate.errors import ServiceError, UserError
from donegate.gate.cannot_see import CannotSee, EnvironmentFault
from donegate.gate.secrets.scanner import masked
from donegate.github.api import RateLimitError
from donegate.run.steps.context import StepContext
from donegate.system import disk
from donegate.system.process import known_secrets
from donegate.system.text import plain
from donegate.workspace.services.servers import Outage

# The next task would meet these too. Any other may come from this task's own files.
_OF_THE_MACHINE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EMFILE, errno.ENFILE, errno.ENOMEM)


def faulted(context: StepContext, step: Step, error: Exception) -> Faulted:
    kind: FaultKind
    if isinstance(error, EnvironmentFault | Outage):
        kind, message = "environment", str(error)
    elif isinstance(error, CannotSee):
        kind, message = "tests", str(error)
    elif isinstance(error, UserError):
        kind, message = "set-up", str(error)
    elif isinstance(error, OSError) and error.errno in _OF_THE_MACHINE:
        kind, message = "set-up", f"{error.filename or 'The system'}: {error.strerror}. Mend that, then run this again."
    else:
        kind, message = "bug", _log_bug(context, step, error)
    return Faulted(step.key, kind, step.name, plain(message))


def unanswered(step: Step, error: ServiceError) -> Unanswered:
    until = error.until if isinstance(error, RateLimitError) else 0.0
    return Unanswered(step.key, step.name, plain(masked(str(error))), until)


def _log_bug(context: StepContext, step: Step, error: Exception) -> str:
    """The error's own text stays in the log: it may quote a hidden check, and a reason is written to the task file."""
    log = context.log(step, "-bug")
    with contextlib.suppress(OSError, UserError):
        disk.write(log, plain(known_secrets().mask("".join(traceback.format_exception(error)))))
    return (
        f"a bug in donegate ({type(error).__name__}) ended the step `{step.name}`. The traceback is in {log.name}, "
        f"among the logs that `donegate show {step.progress.task.item.id}` names"
    )
