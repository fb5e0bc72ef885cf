"""The GitHub issues that have a label. Closing an issue is its tick."""

import contextlib
import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from donegate.core.task import Item
from donegate.errors import UserError
from donegate.git.command import Git
from donegate.git.history import landed_keys
from donegate.github.api import GitHubError
from donegate.github.client import GitHub
from donegate.github.records import Issue
from donegate.taskfiles import structured
from donegate.taskfiles.changes import key_of
from donegate.taskfiles.contents import Contents, TickState
from donegate.taskfiles.issue_links import IssueLinks
from donegate.taskfiles.not_work import criteria_in
from donegate.taskfiles.outline import slug

NAME = "github"
PREFIX = "github:"
MAX_ISSUES = 2000

_NEEDS = re.compile(
    r"(?i)(?<!not )\b(?:depends on|blocked by|needs|requires)[*_:\s]++((?:(?:[-*] |and )?#\d++[,&\s]*+)++)"
)
_PRIORITY = re.compile(r"(?i)(p\d)|priority\W++(\w++)|(\w++)\W++priority")


class Issues:
    files = ()

    def __init__(self, label: str, root: Path) -> None:
        self._label, self._root = label, root
        self.path = root / f"github-{slug(label)}"  # No file: it names the run log.

    def read(self) -> Contents:
        if not self._label:
            raise UserError(f"{PREFIX}: this takes a label, as in {PREFIX}ready.")
        with self._github() as github:
            issues = self._listed(github)
            links = IssueLinks(github, issues)
            items = [links.with_needs(item_of(issue), issue) for issue in issues]
            in_review = self._in_review(links, items)
        warnings = [f"Issue {id} is not built again: pull request {in_review[id]} closes it." for id in in_review]
        items = [replace(item, state="other") if item.id in in_review else item for item in items]
        ranks = {item: _rank(issue) for item, issue in zip(items, issues, strict=True)}
        # An open issue without the label is listed, so that the user sees what the queue waits for. It never runs.
        awaited = [structured.task(id, title, 1, "other", {}) for id, title in links.open_outside.items()]
        return Contents(
            format=NAME,
            items=(*items, *awaited),
            sections=structured.singly([*sorted(items, key=ranks.__getitem__), *awaited]),
            met=frozenset(links.closed_outside),
            warnings=tuple(warnings),
        )

    def current(self, ids: Collection[str]) -> Contents:
        with self._github() as github:
            items = tuple(item_of(github.issue(int(id))) for id in ids if id.isdecimal())
        return Contents(format=NAME, items=items, sections=structured.singly(items))

    def tick(self, items: Sequence[Item], state: TickState) -> bool:
        """It is for work that the user has done by hand. That of a builder has yet to reach the default branch."""
        for item in items if state == "done" else ():
            with _asking(self._root, f"Issue {item.id} is done, but not closed") as github:
                if item.id.isdecimal():
                    github.close_issue(int(item.id))
        return True

    def _listed(self, github: GitHub) -> list[Issue]:
        listed = itertools.islice(github.issues(self._label, "all"), MAX_ISSUES + 1)
        by_number = {issue.number: issue for issue in listed}  # One that is opened meanwhile shifts the pages.
        if len(by_number) > MAX_ISSUES:
            raise UserError(
                f"{PREFIX}{self._label}: over {MAX_ISSUES} issues have this label, the closed ones included. "
                "Give those to run a label of their own."
            )
        return [by_number[number] for number in sorted(by_number)]

    def _in_review(self, links: IssueLinks, items: Sequence[Item]) -> dict[str, str]:
        """The open issues whose work waits in a pull request. Where this branch has that work, they count as done."""
        by_id = {item.id: item for item in items if item.state == "open"}
        closing = links.closing_pulls(by_id)
        git = Git(self._root)
        here = landed_keys(git, "HEAD") if closing and git.commit_id("HEAD") else {}
        return {id: pull for id, pull in closing.items() if key_of(PREFIX + self._label, by_id[id]) not in here}

    def _github(self) -> contextlib.AbstractContextManager[GitHub]:
        return _asking(self._root, f"{PREFIX}{self._label} cannot be read")


@contextlib.contextmanager
def _asking(root: Path, otherwise: str) -> Iterator[GitHub]:
    try:
        yield GitHub.of(root)
    except GitHubError as error:
        raise UserError(f"{otherwise}: {error}\nMend that, then run this again.") from None


def read_issue(number: str, root: Path) -> Item:
    """One issue or pull request of the repository at `root`, whatever its labels."""
    with _asking(root, f"Issue #{number} cannot be read") as github:
        return item_of(github.issue(int(number)))


def item_of(issue: Issue) -> Item:
    """With the needs that its text states."""
    number, body = str(issue.number), issue.text.strip()
    state = "other" if issue.is_given_up else structured.state_of(issue.state)
    item = structured.task(number, issue.title.strip(), 1, state, {"": body}, issue.label_names)
    criteria = criteria_in(body, f"issue {number}")
    needs = dict.fromkeys(need for clause in _NEEDS.findall(body) for need in re.findall(r"\d+", clause))
    return replace(structured.with_criteria(item, criteria), needs=tuple(need for need in needs if need != number))


def _rank(issue: Issue) -> float:
    stated = filter(None, map(_PRIORITY.fullmatch, issue.label_names))
    return min((structured.rank_of(found[found.lastindex or 0]) for found in stated), default=2)
