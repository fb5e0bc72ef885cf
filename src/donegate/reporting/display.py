"""Progress, on stderr: a live line on a terminal, and plain lines anywhere."""

import contextlib
import sys
import time
from typing import TYPE_CHECKING

from donegate.core import events as e
from donegate.core.decide import Step
from donegate.core.state import Progress, State
from donegate.reporting.wording import cost_text, duration, proof_text
from donegate.text import counted, one_line, plain

if TYPE_CHECKING:
    from rich.live import Live
    from rich.text import Text

_DOING: dict[e.StepName, str] = {
    "prepare": "running the repository's commands on the base",
    "write-checks": "writing checks",
    "red-run": "red run",
    "build": "building",
    "gate": "gate",
    "arbitrate": "arbiter",
    "review": "review",
    "rebase": "rebasing, since the branch has moved",
}


class Display:
    def __init__(self) -> None:
        self.began = time.monotonic()
        self.calls: list[e.AgentCall] = []
        self._live: Live | None = None
        self._task = self._doing = self._action = ""
        self._since = self.began

    def __enter__(self) -> None:
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live

            console = Console(stderr=True, markup=False, emoji=False, highlight=False)
            if not console.is_dumb_terminal:
                self._live = Live(console=console, get_renderable=self._status, transient=True, redirect_stdout=False)
                self._live.start()

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def say(self, line: str) -> None:
        with contextlib.suppress(OSError):  # A closed terminal or pipe must not end the night's work.
            if self._live:
                self._live.console.print(plain(line), soft_wrap=True)
            else:
                print(plain(line), file=sys.stderr, flush=True)

    def action(self, text: str) -> None:
        self._action = one_line(text)

    def started(self, step: Step) -> None:
        item, a = step.progress.task.item, step.progress.attempt
        if step.name == "wait":
            until = time.strftime("%H:%M:%S", time.localtime(step.until))
            self._doing = f"waiting until {until}: {one_line(step.notes[0])}"
        elif step.name in _DOING:
            is_new_round = step.name == "build" or (step.name == "gate" and a.unjudged)
            self._doing = _DOING[step.name] + (f", round {len(a.rounds) + 1}" if is_new_round else "")
        else:
            return
        task = f"{item.id}  {one_line(item.title, 70)}"
        if task != self._task:
            self.say(task)
        self._task, self._action, self._since = task, "", time.monotonic()
        if not self._live or step.name == "wait":
            self.say(f"{item.id}    {self._doing}")

    def finished(self, event: e.Event, state: State) -> None:
        if isinstance(event, e.Paid):
            self.calls += event.calls
        if isinstance(event, e.TaskFact) and (news := _news(event, state.tasks[event.key])):
            self.say(f"{state.tasks[event.key].task.item.id}    {one_line(news, 240)}")

    def _status(self) -> "Text":
        from rich.text import Text

        now = time.monotonic()
        spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"[int(now * 4) % 10]
        totals = f"{duration(now - self._since)} (run: {duration(now - self.began)}, {cost_text(self.calls)})"
        parts = (
            (f"{spinner} {self._task.split('  ')[0]} ", "bold"),
            f"{self._doing} · {totals}\n",
            (f"  {self._action}", "dim"),
        )
        return Text.assemble(*parts, no_wrap=True, overflow="ellipsis")


def _news(event: e.Event, progress: Progress) -> str | None:
    a = progress.attempt
    match event:
        case e.ChecksRejected():
            return f"checks sent back: {event.reason}"
        case e.RedSeen() if event.reds:
            return f"{counted(sum(red.cause != 'guard' for red in event.reds), 'check')} seen red"
        case e.Built():
            return f"the builder says: {event.status or 'nothing readable'}"
        case e.Gated():
            return f"gate red: {event.feedback[0]}" if event.feedback else "gate green"
        case e.Arbitrated():
            side = "sides with the builder" if event.check_is_wrong else "lets the check stand"
            return f"the arbiter {side}: {event.reason}"
        case e.Reviewed() if event.feedback:
            return event.feedback[0]
        case e.Landed():
            return f"✓ landed as {event.commit[:7]}, {proof_text(a)}"
        case e.Parked():
            return f"? {event.state}: {event.reason}"
        case e.Ticked(found=False):
            return "not ticked: the task is no longer in the file"
    return None
