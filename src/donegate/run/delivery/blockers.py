"""What a blocked line waits for: testing it again, and writing a new blocker in words that can be tested."""

import re
from collections.abc import Container
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from donegate.config import Config
from donegate.core.state import Progress
from donegate.core.task import Item
from donegate.errors import ServiceError
from donegate.git.branches import default_bases
from donegate.git.command import Git
from donegate.github.client import GitHub
from donegate.run.delivery.tracker import GITHUB, TICKET, Tracker
from donegate.system.text import one_line
from donegate.taskfiles.clauses import blockers_of
from donegate.taskfiles.queue import Queue
from donegate.taskfiles.task_line import ID

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_AND = re.compile(r"(?i)\s*(?:[,;+&]|\band\b)(?:\s*and\b)?\s*")
_NEEDS = r"(?i:(?:it |this )?(?:needs?|requires|depends on|blocked (?:on|by)|wait(?:s|ing)? (?:for|on)):? )?"
_DONE = (
    r"(?i:(?: to(?: be)?| is)? (?:done|merged?|land(?:ed)?|ship(?:ped)?|closed?|resolved|finish(?:ed)?))?(?: first)?"
)
_ASSIGNED = r"(?i:(?:is |to be )?(?:not |un)?assigned(?: to me)?(?: yet)?)"
# A blocker is checkable only if one of these is all that it says.
_FORMS = {
    kind: re.compile(_NEEDS + form)
    for kind, form in {
        "commit": rf"(?i:commit) (?P<name>[0-9a-f]{{7,64}}){_DONE}(?: on (?:main|master))?",
        "pull": rf"(?:(?i:PR|pull request) ?|(?=\S+/pull/))(?P<name>{GITHUB}|\d+){_DONE}",
        "owner": rf"(?:(?i:ticket|issue) )?(?:(?P<name>{TICKET}) )?{_ASSIGNED}",
        "task": rf"(?:(?i:task) )?(?P<name>{ID}){_DONE}",
        "ticket": rf"(?:(?i:ticket|issue) |(?=\S+[#/]\d))(?P<name>{TICKET}|\d+)"
        rf"(?:{_DONE}|(?: to be| in)? status:? (?P<status>[\w -]+))",
    }.items()
}
_TAG = "decision|fork|manual|tier"
_BRACKETS = re.compile(rf"(?i)(?P<pair>\((?!\W*(?:{_TAG}|(?:un)?blocked))[^()]*\)|(?<=\w)\[[^()\[\]]*\])|[()\[\]]")
_NOUNS = {"commit": "commit ", "pull": "PR ", "ticket": "ticket ", "task": ""}


@dataclass(frozen=True)
class Recheck:
    cleared: str | None  # What has cleared, if every blocker has.
    waits_for: str = ""

    def clause(self, day: date) -> str:
        return f"unblocked {day.day:02}-{_MONTHS[day.month - 1]}: {self.cleared}"


@dataclass(frozen=True)
class _Blocker:
    kind: str
    name: str
    status: str | None = None

    def __str__(self) -> str:
        return f"{_NOUNS.get(self.kind, 'ticket ')}{self.name}"


def may_have_cleared(item: Item, progress: Progress | None) -> bool:
    """Whether the line is worth testing again. Held and dropped tasks wait for the user alone."""
    if item.state != "blocked":
        return False
    if progress is None or not progress.entries:  # The user marked it.
        return True
    return progress.state == "blocked" and bool(blockers_of(item))


def recheck(queue: Queue, item: Item, root: Path, config: Config, done: Container[str] = ()) -> Recheck:
    """A line that states no blocker waits for what it says it needs, and otherwise for the user.

    `done` are ids to take as done, whatever their boxes say.
    """
    stated = blockers_of(item)
    if not stated and "decision" not in item.tags and not re.search(r"(?i)blocked|\bwait|\bon hold", item.text):
        stated = re.findall(r"(?i)\bneeds\b(?:(?! [-–—] )[^()])*", " ".join(item.text.split()))
    if not stated:
        return Recheck(None, "you")
    blockers: list[_Blocker] = []
    for words in stated:
        if (found := _checkable(words)) is None:
            who = re.search(r"(?i)\bruling, *([^:]{1,40})(?::|$)", words)
            return Recheck(None, one_line(who[1] if who else re.sub(f"^{_NEEDS}", "", words), 60) or "you")
        blockers += found
    outcomes = []
    for blocker in dict.fromkeys(blockers):
        try:
            outcomes.append(_test(blocker, queue, item, root, config, done))
        except ServiceError as error:
            outcomes.append((False, f"{blocker}, which cannot be checked ({error})"))
    if waiting := [words for is_clear, words in outcomes if not is_clear]:
        return Recheck(None, ", ".join(waiting))
    return Recheck(_harmless(", ".join(words for _, words in outcomes), 200))


def blocker_words(reason: str, item: Item) -> str:
    """What follows `blocked: `. A reason that says any more than checkable things is for a person to rule on."""
    reason = one_line(reason, 1000)
    blockers = _checkable(re.sub(r"(?i)^technical\W*", "", reason)) or []
    # A lone word, such as "credentials", has the form of an id.
    if blockers and all(b.kind != "owner" and b.name != item.id and re.search(r"\d", b.name) for b in blockers):
        words = ", ".join(f"needs {b}{f' status {b.status}' if b.status else ''}" for b in blockers)
        if len(words) <= 200:
            return words
    ruling = re.match(r"(?i)ruling, *(\w[\w .@'-]{0,30}): *(.*)", reason)
    who, question = ruling.groups() if ruling else ("you", reason)
    return f"ruling, {_harmless(who, 40)}: {_harmless(question, 100) or 'see the run log'}"


def _checkable(words: str) -> list[_Blocker] | None:
    blockers: list[_Blocker] = []
    for part in _AND.split(re.sub(r"[`*]", "", words).strip(" .")):
        found = next(((kind, match) for kind, form in _FORMS.items() if (match := form.fullmatch(part))), None)
        if found is None:
            return None
        kind, fields = found[0], found[1].groupdict()
        if kind == "task" and blockers and blockers[-1].kind == "pull" and re.fullmatch(r"#\d+", part):
            kind = "pull"  # As in "needs PR #4 and #5".
        blockers.append(_Blocker(kind, fields["name"] or "", fields.get("status")))
    return blockers


def _test(
    blocker: _Blocker, queue: Queue, item: Item, root: Path, config: Config, done: Container[str]
) -> tuple[bool, str]:
    """Whether it is clear, and the words for what has cleared or for what it waits for."""
    name, tracker = blocker.name, Tracker(root, config.deliver)
    if blocker.kind == "task":
        if named := [other for other in queue.items if other.id.casefold() == name.casefold()]:
            is_done = all(other.state == "done" or other.id in done for other in named)
            return is_done, f"{name} is done" if is_done else name
        if re.fullmatch(r"[0-9a-f]{7,64}", name):
            blocker = _Blocker("commit", name)
        elif not re.fullmatch(TICKET, name):
            return False, name
    if blocker.kind == "commit":
        git = Git(root)
        for branch in default_bases(git) if git.commit_id(name) else ():
            if git.maybe("merge-base", "--is-ancestor", name, branch) is not None:
                return True, f"commit {name[:12]} is on {branch.split('/', 2)[2]}"
        return False, str(blocker)
    if blocker.kind == "pull":
        github, number = GitHub.locate(root, name)
        is_merged = github.pull(number).is_merged
        return is_merged, f"{blocker} is merged" if is_merged else str(blocker)
    if blocker.kind == "owner":
        if not (name := name or tracker.ticket_of(item) or ""):
            return False, "its assignment, and the line names no ticket"
        is_mine = tracker.read(name, with_owner=True).is_mine
        return is_mine, f"{name} {'is' if is_mine else 'to be'} assigned to you"
    ticket = tracker.read(name)
    if blocker.status:
        is_there = blocker.status.casefold() in map(str.casefold, (ticket.status, *ticket.labels))
        return is_there, f"ticket {name} {'is' if is_there else 'to be'} {blocker.status}"
    return ticket.is_closed, f"ticket {name} is {ticket.status}" if ticket.is_closed else f"ticket {name}"


def _harmless(text: str, width: int) -> str:
    """Without all that means something in a task's line: bars, code, comments, dashes, needs, tags, stray brackets."""
    text = re.sub(r"[|`<>*\\\ufeff\u200b]", " ", one_line(text, 1000))
    text = re.sub(r"(?i)needs", "wants", re.sub(r"\s+[-–—]+(?=\s|$)", ",", text))
    text = one_line(text, width)  # Now, since the cut may part a pair of brackets.
    text = _BRACKETS.sub(lambda found: found["pair"] or " ", text)
    text = re.sub(rf"(?i)[,;][,;\s]*(?={_TAG})", " ", text)
    return one_line(re.sub(r" +(?=[,.;:])", "", text), width)
