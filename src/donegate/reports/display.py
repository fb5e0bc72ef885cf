"""Progress, on stderr: a live line on a terminal, and plain lines anywhere."""

import contextlib
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from donegate.core import events as e
from donegate.core.state import State
from donegate.core.step import Step, Wait
from donegate.core.wording import takeover_text
from donegate.reports.news import news_of
from donegate.reports.task_view import TaskView
from donegate.reports.wording import cost_text, duration, step_text
from donegate.system.text import one_line, plain

if TYPE_CHECKING:
    from rich.live import Live
    from rich.text import Text

_ANNOUNCED = ("survey", "prepare", "write-checks", "red-run", "build", "gate", "arbitrate", "review", "batch", "rebase")


@dataclass
class _Running:
    task: str
    doing: str
    since: float
    action: str = ""


class Display:
    def __init__(self) -> None:
        self.began = time.monotonic()
        self.calls: list[e.AgentCall] = []
        self._live: Live | None = None
        self._running: dict[str, _Running] = {}
        self._announced: set[str] = set()
        self._tiers_told: set[tuple[e.Tier, str]] = set()
        self._waiting: Wait | None = None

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

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """For a question."""
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    def say(self, line: str) -> None:
        with contextlib.suppress(OSError):  # A closed terminal or pipe must not end the night's work.
            if self._live:
                self._live.console.print(plain(line), soft_wrap=True)
            else:
                print(plain(line), file=sys.stderr, flush=True)

    def action(self, key: str, text: str) -> None:
        if running := self._running.get(key):
            running.action = one_line(text)

    def started(self, step: Step) -> None:
        view = TaskView(step.progress)
        if step.name not in _ANNOUNCED:
            return
        doing = step_text(step.name, view.round_of(step.name, step.rival), step.rival)
        if step.asks_report and view.needs_other_message:
            doing = "asking the builder for another commit message"
        elif step.asks_report:
            doing = "asking the builder for its report"
        if others := [member.task.item.id for member in step.members if member.task.key != step.key]:
            doing += f", with {', '.join(others)}"
        if step.key not in self._announced:
            self._announced.add(step.key)
            self.say(f"{view.id}  {one_line(view.task.item.title, 70)}")
        if step.takeover:
            opening = "fork, since " if step.rival else ""
            self.say(f"{view.id}    {opening}{one_line(takeover_text(step.takeover))}")
        self._running[step.key] = _Running(view.id, doing, time.monotonic())
        if not self._live:
            self.say(f"{view.id}    {doing}")

    def waiting(self, waiting: Wait | None) -> None:
        if waiting and waiting != self._waiting:
            form = "%H:%M:%S" if waiting.until - time.time() < 20 * 3600 else "%a %H:%M"
            self.say(f"waiting until {time.strftime(form, time.localtime(waiting.until))}: {one_line(waiting.why)}")
            self._waiting = waiting

    def finished(self, event: e.Event, state: State) -> None:
        assert isinstance(event, e.TaskFact)
        self._running.pop(event.key, None)
        if isinstance(event, e.Paid):
            self.calls += event.calls
        if isinstance(event, e.Prepared):
            if (event.tier, event.tier_reason) in self._tiers_told:
                return
            self._tiers_told.add((event.tier, event.tier_reason))
        view = TaskView(state.tasks[event.key])
        in_repository = state.run is None or state.run.in_repository
        if news := news_of(event, view, in_repository=in_repository):
            self.say(f"{view.id}    {one_line(news, 240)}")

    def _status(self) -> "Text":
        from rich.text import Text

        now, text = time.monotonic(), Text(no_wrap=True, overflow="ellipsis")
        spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"[int(now * 4) % 10]
        for running in list(self._running.values()):
            text.append(f"{spinner} {one_line(running.task)} ", "bold")
            text.append(f"{running.doing} · {duration(now - running.since)}")
            text.append(f"  {running.action}\n", "dim")
        return text.append(f"  run: {duration(now - self.began)}, {cost_text(self.calls)}", "dim")
