"""The questions that only GitHub's GraphQL API answers."""

from typing import Generic, TypeVar

from msgspec import Struct

from donegate.github.api import Api

T = TypeVar("T")

_THREADS = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { isResolved isOutdated comments(first: 1) { nodes { fullDatabaseId } } }
} } } }"""
_TEMPLATES = """query($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { pullRequestTemplates { filename body } } }"""


class _Data(Struct, Generic[T]):
    repository: T


class _Reply(Struct, Generic[T]):
    data: _Data[T]


class _PageInfo(Struct, rename="camel"):
    has_next_page: bool = False
    end_cursor: str | None = None


class _Nodes(Struct, Generic[T], rename="camel"):
    nodes: list[T]
    page_info: _PageInfo | None = None


class _CommentId(Struct, rename="camel"):
    full_database_id: str


class ThreadState(Struct, rename="camel"):
    is_resolved: bool
    is_outdated: bool
    comments: _Nodes[_CommentId]


class _Pull(Struct, rename="camel"):
    review_threads: _Nodes[ThreadState]


class _WithPull(Struct, rename="camel"):
    pull_request: _Pull


class _Template(Struct):
    filename: str | None
    body: str | None


class _WithTemplates(Struct, rename="camel"):
    pull_request_templates: list[_Template] | None


def thread_states(api: Api, full_name: str, number: int) -> dict[int, ThreadState]:
    """By the id of each thread's first comment."""
    owner, name = full_name.split("/")
    states, after = {}, None
    while True:
        reply = api.query(_THREADS, _Reply[_WithPull], owner=owner, name=name, number=number, after=after)
        page = reply.data.repository.pull_request.review_threads
        for thread in page.nodes:
            for first in thread.comments.nodes:
                states[int(first.full_database_id)] = thread
        if not page.page_info or not page.page_info.has_next_page:
            return states
        after = page.page_info.end_cursor


def pull_template(api: Api, full_name: str) -> str:
    owner, name = full_name.split("/")
    reply = api.query(_TEMPLATES, _Reply[_WithTemplates], owner=owner, name=name)
    templates = reply.data.repository.pull_request_templates or []
    if len(templates) > 1:  # Those in a folder are for a person to choose from.
        templates = [t for t in templates if (t.filename or "").lower().startswith("pull_request_template.")]
    if not templates:
        return ""
    return (templates[0].body or "").removeprefix("\ufeff").replace("\r\n", "\n")
