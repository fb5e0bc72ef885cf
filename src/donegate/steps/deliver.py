"""What follows a landing, for each task and at the end of a run."""

import select
import sys
import termios

from donegate.core.delivery import Delivery, WrapUp
from donegate.core.events import Delivered
from donegate.core.state import State
from donegate.core.step import Step
from donegate.delivery.handover import deliver_task, wrap_up_run
from donegate.delivery.push import Consent
from donegate.delivery.repository import Repository
from donegate.steps.site import Site
from donegate.text import plain

_ANSWER_SECONDS = 120  # Nobody may be at the terminal, and the report is still to come.


def deliver(site: Site, step: Step) -> Delivered:
    return Delivered(step.key, deliver_task(_repository(site), step.progress) if site.in_repository else Delivery())


def wrap_up(site: Site, state: State, consent: Consent | None = None) -> WrapUp:
    return wrap_up_run(_repository(site), state, consent or _ask, _tell)


def _repository(site: Site) -> Repository:
    return Repository(site.root, site.state, site.config, site.rules, site.target, site.bookkeeping)


def _tell(text: str, end: str = "\n") -> None:
    print(plain(text), end=end, file=sys.stderr, flush=True)


def _ask(question: str) -> bool:
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    termios.tcflush(sys.stdin, termios.TCIFLUSH)  # What was typed during the run is no answer to this.
    _tell(f"{question} [y/N] ", end="")
    if not select.select([sys.stdin], [], [], _ANSWER_SECONDS)[0]:
        _tell("no answer")
        return False
    return sys.stdin.readline().strip().lower() in ("y", "yes")
