"""Requests to one GitHub host: paging, rate limits and time limits."""

import json
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import IO, TypeVar
from urllib.parse import urlencode

import msgspec

from donegate.errors import ServiceError
from donegate.system import process
from donegate.system.terminal import tell
from donegate.system.text import one_line

T = TypeVar("T")

SECONDS = 60
PATIENCE = 130  # Enough for a limit that lasts a minute, twice.
# Whatever the user has set, `gh` asks nothing and prints plain JSON.
_VARIABLES = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_FORCE_TTY": "",
    "GH_DEBUG": "0",
    "NO_COLOR": "1",
    "CLICOLOR_FORCE": "0",
}
_RAW_TEXT = "--allow-escape-sequences"  # Without it, a new `gh` refuses a log that has colours. An old one lacks it.
_GATEWAY_FAULTS = (502, 503, 504)
_NEXT_PAGE = re.compile(r'<([^>]+)>;\s*rel="next"')


class GitHubError(ServiceError):
    """`status` is HTTP's, or 0 if no answer came. A write without an answer may still have been made."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(f"gh: {message}")
        self.status = status

    @property
    def is_missing(self) -> bool:
        return self.status in (404, 410)


class RateLimitError(GitHubError):
    """The limit lasts longer than the caller would wait."""

    def __init__(self, seconds: float, status: int) -> None:
        self.until = time.time() + seconds
        super().__init__(f"GitHub's rate limit is used up until {_clock(self.until)}. Try again then", status)


def gh(root: Path, arguments: Sequence[str], *, env: Mapping[str, str] | None = None) -> str:
    """What a command of `gh` prints."""
    _require_gh()
    done, stdout = process.capture(["gh", *arguments], root, SECONDS, env={**_VARIABLES, **(env or {})})
    if not done.ok:
        raise _no_answer(done, SECONDS)
    return stdout.strip()


@dataclass(frozen=True)
class _Response:
    status: int
    headers: Mapping[str, str]  # The names are in lower case.
    body: bytes


class _Detail(msgspec.Struct):
    message: str = ""
    type: str = ""


class _Complaint(msgspec.Struct):
    """What a refusal says, in REST and in GraphQL."""

    message: str = ""
    errors: list[_Detail | str] | str = ""

    @property
    def details(self) -> list[_Detail]:
        errors = [self.errors] if isinstance(self.errors, str) else self.errors
        return [_Detail(error) if isinstance(error, str) else error for error in errors if error]

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.message, *(detail.message for detail in self.details)]))


@dataclass(frozen=True)
class Api:
    root: Path
    host: str
    patience: float = PATIENCE  # How long one request may wait for rate limits, in seconds.
    seconds: float = SECONDS  # How long it may wait for an answer.

    def get(self, path: str, kind: type[T], **query: str) -> T:
        return _decoded(self._request("GET", _with_query(path, query)).body, kind)

    def pages(self, path: str, kind: type[T], **query: str) -> Iterator[T]:
        """A page is fetched only when it is asked for."""
        address = _with_query(path, {**query, "per_page": "100"})
        while True:
            response = self._request("GET", address)
            yield _decoded(response.body, kind)
            following = _NEXT_PAGE.search(response.headers.get("link", ""))
            if not following:
                return
            address = following[1]

    def each(self, path: str, kind: type[list[T]], **query: str) -> Iterator[T]:
        for page in self.pages(path, kind, **query):
            yield from page

    def send(self, method: str, path: str, body: Mapping[str, object], kind: type[T]) -> T:
        return _decoded(self._request(method, path, body).body or b"{}", kind)

    def query(self, text: str, kind: type[T], **variables: object) -> T:
        """GraphQL, for the little that REST does not tell. `kind` describes the whole reply."""
        response = self._request("POST", "graphql", {"query": text, "variables": variables})
        if complaint := str(_complaint(response)):
            raise GitHubError(one_line(complaint, 300), response.status)
        return _decoded(response.body, kind)

    def text_end(self, path: str, size: int) -> str:
        """The last `size` bytes of a text that may be far larger."""
        flags = [_RAW_TEXT] if _RAW_TEXT in gh(self.root, ["api", "--help"]) else []
        return self._request("GET", path, flags=flags, last=size).body.decode(errors="replace")

    def _request(
        self, method: str, path: str, body: object = None, *, flags: Sequence[str] = (), last: int | None = None
    ) -> _Response:
        """A request that a limit turned away was not carried out, so it is safe to repeat. Other writes are not."""
        waited, may_repeat = 0.0, method == "GET" or path == "graphql"
        while True:
            response = self._once(method, path, body, flags, last)
            if wait := _limited_for(response, waited, is_graphql=path == "graphql"):
                if waited + wait > self.patience:
                    raise RateLimitError(wait, response.status)
                tell(f"GitHub's rate limit is used up. Waiting until {_clock(time.time() + wait)}.")
                process.pause(wait)
                waited += wait
            elif response.status in _GATEWAY_FAULTS and may_repeat:
                may_repeat = False
                process.pause(1)
            elif response.status >= 300:
                raise GitHubError(self._refusal(response), response.status)
            else:
                return response

    def _once(self, method: str, path: str, body: object, flags: Sequence[str], last: int | None) -> _Response:
        _require_gh()
        argv = ["gh", "api", "--hostname", self.host, "--include", "--method", method, *flags]
        if body is not None:
            argv += ["--input", "-"]
        variables = {**process.user_environment(), **_VARIABLES}
        # Into a file, since a page of JSON is one line of any length.
        with tempfile.NamedTemporaryFile(prefix="donegate-gh-") as file:
            redirected = ["/bin/sh", "-c", 'exec "$@" >"$0"', file.name, *argv, "--", path]
            done = process.run(redirected, self.root, variables, self.seconds, json.dumps(body))
            response = _read_response(file, last)
        if response is None or done.timed_out:
            raise _no_answer(done, self.seconds)
        is_cut_off = response.status < 300 and not done.ok and not _complaint(response).details
        if is_cut_off:
            raise _no_answer(done, self.seconds)
        return response

    def _refusal(self, response: _Response) -> str:
        said = f"{one_line(str(_complaint(response)), 300)} (HTTP {response.status})".strip()
        if response.status == 401:
            return f"{said}. Log in with: gh auth login --hostname {self.host}"
        if response.status == 403 and (needed := response.headers.get("x-accepted-github-permissions")):
            return f"{said}. The token needs: {one_line(needed)}"
        return said


def _require_gh() -> None:
    if not shutil.which("gh"):
        raise GitHubError("it is not installed: https://cli.github.com")


def _no_answer(done: process.Finished, seconds: float) -> GitHubError:
    if done.timed_out:
        return GitHubError(f"no answer within {seconds:g} s")
    return GitHubError(one_line(done.output, 300).removeprefix("gh: ") or f"exit {done.exit_code}")


def _with_query(path: str, query: Mapping[str, str]) -> str:
    return f"{path}?{urlencode(query)}" if query else path


def _read_response(file: IO[bytes], last: int | None) -> _Response | None:
    """What `gh api --include` prints: the status, the headers, a blank line and the body."""
    status = re.match(rb"HTTP/\S+ (\d{3})", file.readline())
    if not status:
        return None
    headers = {}
    while line := file.readline().strip():
        name, _, value = line.decode(errors="replace").partition(":")
        headers[name.lower()] = value.strip()
    if last is not None:
        start = file.tell()
        file.seek(max(start, file.seek(0, 2) - last))
    return _Response(int(status[1]), headers, file.read())


def _decoded(body: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=kind)
    except msgspec.DecodeError as error:
        raise GitHubError(f"the answer is not in GitHub's form: {one_line(str(error))}") from None


def _complaint(response: _Response) -> _Complaint:
    try:
        return msgspec.json.decode(response.body, type=_Complaint)
    except msgspec.DecodeError:
        return _Complaint()


def _limited_for(response: _Response, waited: float, *, is_graphql: bool) -> float:
    """The seconds to wait, by the rules that GitHub documents, or 0 if no limit refused the request."""
    if response.status not in (403, 429) and not is_graphql:
        return 0
    complaint, headers = _complaint(response), response.headers
    if response.status == 200 and not complaint.details:
        return 0
    if headers.get("retry-after", "").isdecimal():
        return max(int(headers["retry-after"]), 1)
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(int(headers["x-ratelimit-reset"]) - _servers_time(response), 0) + 1
    # A secondary limit may come with nothing but its message.
    if response.status == 429 or "rate limit" in str(complaint).lower():
        return 60 + waited
    return 0


def _servers_time(response: _Response) -> float:
    try:
        return parsedate_to_datetime(response.headers.get("date", "")).timestamp()
    except ValueError:
        return time.time()


def _clock(moment: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(moment))
