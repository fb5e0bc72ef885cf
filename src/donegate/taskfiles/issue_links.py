"""How GitHub ties issues together: "blocked by", sub-issues, and the pull requests that close them."""

import re
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from donegate.core.task import Item
from donegate.github.api import GitHubError, RateLimitError
from donegate.github.client import GitHub
from donegate.github.records import Issue, Pull

# GitHub's own keywords. In code and in comments they close nothing.
_CLOSES = re.compile(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+#(\d+)\b")
_UNSPOKEN = re.compile(r"(?s)(?<!`)(`++).*?(?:(?<!`)\1(?!`)|\Z)|<!--.*?(?:-->|\Z)")


class IssueLinks:
    """For one reading of a queue. An issue of another repository has an id such as `owner/name#7`."""

    def __init__(self, github: GitHub, listed: Sequence[Issue]) -> None:
        self._github = github
        self._listed = {str(issue.number) for issue in listed}
        self._known: dict[int, Issue | None] = {issue.number: issue for issue in listed}
        self._blockers: dict[int, list[Issue]] = {}
        self.open_outside: dict[str, str] = {}  # The titles of the needed issues that lack the label, by id.
        self.closed_outside: set[str] = set()

    def with_needs(self, item: Item, issue: Issue) -> Item:
        """An issue waits for its sub-issues, and for what blocks it or any issue above it."""
        if item.state != "open":
            return replace(item, needs=tuple(need for need in item.needs if need in self._listed))
        needs = list(item.needs)
        for stated in item.needs:
            if named := self._issue(int(stated)):
                self._note(stated, named)
        for linked in (*self._blockers_of(issue), *self._inherited_blockers(issue), *self._github.sub_issues(issue)):
            if not linked.is_given_up:  # GitHub no longer counts those.
                needs.append(self._id(linked))
                self._note(needs[-1], linked)
        return replace(item, needs=tuple(dict.fromkeys(needs)))

    def closing_pulls(self, ids: Collection[str]) -> dict[str, str]:
        """For each of those issues that an open pull request closes, its address. An outsider's holds nothing up."""
        found: dict[str, str] = {}
        for pull in self._github.open_pulls() if ids else ():
            closed = [id for id in _CLOSES.findall(_UNSPOKEN.sub(" ", pull.text)) if id in ids]
            if closed and self._is_from_the_team(pull):
                found |= dict.fromkeys(closed, pull.html_url)
        return found

    def _is_from_the_team(self, pull: Pull) -> bool:
        try:
            return self._github.may_write(pull.author) or pull.author == self._github.me
        except GitHubError as error:
            if error.status == 403 and not isinstance(error, RateLimitError):
                return True  # This login may not ask. The user is told of the pull request, and can judge.
            raise

    def _inherited_blockers(self, issue: Issue) -> list[Issue]:
        """Without the sub-issues of those above it, which would then wait for each other."""
        found: list[Issue] = []
        parent = self._parent(issue)
        while parent:
            found += [blocker for blocker in self._blockers_of(parent) if not self._is_below(blocker, parent)]
            parent = self._parent(parent)
        return found

    def _is_below(self, issue: Issue, ancestor: Issue) -> bool:
        parent = self._parent(issue)
        return parent is not None and (parent.number == ancestor.number or self._is_below(parent, ancestor))

    def _parent(self, issue: Issue) -> Issue | None:
        address = issue.parent_issue_url
        if not address or not self._is_here(address):
            return None
        return self._issue(int(address.rpartition("/")[2]))

    def _blockers_of(self, issue: Issue) -> list[Issue]:
        if issue.number not in self._blockers:
            self._blockers[issue.number] = self._github.blockers(issue)
        return self._blockers[issue.number]

    def _issue(self, number: int) -> Issue | None:
        if number not in self._known:
            try:
                self._known[number] = self._github.issue(number)
            except GitHubError as error:
                if not error.is_missing:
                    raise
                self._known[number] = None
        return self._known[number]

    def _note(self, id: str, needed: Issue) -> None:
        if id in self._listed:
            return
        if needed.state == "open":
            self.open_outside[id] = needed.title
        else:
            self.closed_outside.add(id)

    def _id(self, issue: Issue) -> str:
        if self._is_here(issue.html_url):
            return str(issue.number)
        return f"{_repository_in(issue.html_url)}#{issue.number}"

    def _is_here(self, address: str) -> bool:
        return _repository_in(address).casefold() == self._github.repository.full_name.casefold()


def _repository_in(address: str) -> str:
    """An issue's address ends in owner/name/issues/7, on the site and in the API."""
    return "/".join(address.split("/")[-4:-2])
