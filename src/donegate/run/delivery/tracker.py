"""Tickets: GitHub's issues through `gh`, and any other tracker's through the user's command."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from donegate.config import DeliverConfig
from donegate.core.task import Item
from donegate.errors import ServiceError
from donegate.github.client import GitHub
from donegate.languages.data_files import dig
from donegate.system import process
from donegate.system.text import one_line
from donegate.taskfiles.clauses import blockers_of

GITHUB = r"(?:https?://[\w.:-]+/\w[\w.-]*/\w[\w.-]*/(?:issues|pull)/|(?:\w[\w.-]*/\w[\w.-]*)?#|GH-)\d+"
TICKET = rf"(?:{GITHUB}|[A-Z][A-Z\d]+-\d+)"
_SECONDS = 60
_REVIEW_LABEL = "in review"
_CLOSED = ("closed", "done", "resolved", "completed", "fixed", "shipped", "released", "merged")
_CARRIED = re.compile(
    rf"^(?P<first>{TICKET})\b|[(\[](?P<alone>{TICKET})[)\]]|(?=https?:)(?P<linked>{GITHUB})"
    rf"|(?i:\b(?:fix(?:es)?|closes?|resolves?|issue|ticket)):? (?P<named>{TICKET})\b"
)


@dataclass(frozen=True)
class Ticket:
    status: str
    is_mine: bool = False
    labels: tuple[str, ...] = ()

    @property
    def is_closed(self) -> bool:
        return self.status.casefold() in _CLOSED


@dataclass(frozen=True)
class Tracker:
    root: Path
    config: DeliverConfig

    def ticket_of(self, item: Item) -> str | None:
        """The ticket that the task is, as opposed to one that it needs or mentions."""
        text = re.sub(r"\(unblocked[^()]*\)|(?i:needs|see|after|like)\b:? (?:\w+ )?\S+", "", item.text)
        for blocker in blockers_of(item):
            text = text.replace(blocker, "")
        stated = [found for words in (text, item.title) for found in _CARRIED.finditer(words) if found.lastgroup]
        # An id such as FX-12 is the file's own as often as not, so one that the notes name comes first.
        names = [found[found.lastgroup or 0] for found in sorted(stated, key=lambda found: found[0] == item.id)]
        names += [item.id] if re.fullmatch(TICKET, item.id) else []
        return next((n for n in names if "/pull/" not in n and (self.config.tracker or re.fullmatch(GITHUB, n))), None)

    def read(self, name: str, *, with_owner: bool = False) -> Ticket:
        if self.config.tracker:
            answer = self._command("show", name)
            if not isinstance(status := dig(answer, "status"), str):
                raise ServiceError('the tracker command printed no JSON such as {"status": "done", "mine": true}')
            return Ticket(status, dig(answer, "mine") is True)
        github, number = self._locate(name)
        issue = github.issue(number)
        owners = [user.login for user in issue.assignees or ()]
        is_mine = with_owner and bool(owners) and github.me in owners
        status = "not planned" if issue.state_reason == "not_planned" else issue.state
        return Ticket(status, is_mine, issue.label_names)

    def move_to_review(self, name: str) -> None:
        if self.config.tracker:
            self._command("review", name)
            return
        github, number = self._locate(name)
        if not GitHub.of(self.root).is_same(github):
            raise ServiceError("it is in another repository, where only a `tracker` command changes anything")
        github.add_label(number, self.config.review_label or _REVIEW_LABEL)

    @property
    def is_configured(self) -> bool:
        """Whether donegate.toml asks for tickets to be moved. A task's text that names one does not."""
        return bool(self.config.tracker or self.config.review_label)

    def _locate(self, name: str) -> tuple[GitHub, int]:
        if not re.fullmatch(rf"{GITHUB}|\d+", name):
            raise ServiceError("no `tracker` is set under [deliver]")
        return GitHub.locate(self.root, name)

    def _command(self, verb: str, name: str) -> object:
        """What it prints, as JSON where it is that."""
        line = f'{(self.config.tracker or "").strip()} "$@"'
        done, stdout = process.capture(["/bin/sh", "-c", line, "tracker", verb, name], self.root, _SECONDS)
        if done.timed_out:
            raise ServiceError("the tracker command: no answer in time")
        if not done.ok:
            said = done.output.replace(stdout, "").strip() or done.output
            raise ServiceError(f"the tracker command: {one_line(said, 160) or f'exit {done.exit_code}'}")
        try:
            return json.loads(stdout)
        except ValueError:
            return stdout.strip()
