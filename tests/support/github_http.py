"""The HTTP side of the loopback GitHub: routes, pages and refusals, in the forms that GitHub documents."""

import json
import re
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, unquote, urlencode, urlsplit

API = "http://api.github.localhost"


@dataclass
class Request:
    method: str
    path: str
    query: dict
    body: object


@dataclass
class Reply:
    body: object  # Text is sent as it is, and all else as JSON.
    status: int = 200
    headers: dict = field(default_factory=dict)


class Refused(Exception):
    def __init__(self, status, message=None, *details, headers=None):
        body = {"message": message or HTTPStatus(status).phrase, "status": str(status)}
        if details:
            body["errors"] = [{"code": "custom", "message": detail} for detail in details]
        self.reply = Reply(body, status, headers or {})


def route(method, pattern):
    """Marks a method as an endpoint. It gets the request and the pattern's groups, with numbers as such."""

    def mark(function):
        function.route = method, re.compile(pattern)
        return function

    return mark


def dispatch(request, *owners):
    for owner in owners:
        for function in vars(type(owner)).values():
            method, pattern = getattr(function, "route", (None, None))
            if method == request.method and (found := pattern.fullmatch(request.path)):
                parts = [int(part) if re.fullmatch(r"\d{1,18}", part) else part for part in found.groups()]
                answer = function(owner, request, *parts)
                return answer if isinstance(answer, Reply) else Reply(answer, 201 if method == "POST" else 200)
    raise Refused(404)


def page(request, items, under=None):
    size, number = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
    shown, links = items[(number - 1) * size : number * size], []
    for relation, other, exists in (("prev", number - 1, number > 1), ("next", number + 1, number * size < len(items))):
        if exists:
            links.append(f'<{API}{request.path}?{urlencode({**request.query, "page": other})}>; rel="{relation}"')
    body = {"total_count": len(items), under: shown} if under else shown
    return Reply(body, headers={"Link": ", ".join(links)} if links else {})


class Handler(BaseHTTPRequestHandler):
    def _serve(self):
        url = urlsplit(self.path)
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        request = Request(self.command, unquote(url.path), query, json.loads(self._body() or "null"))
        reply = self.server.github.serve(request)
        is_text = isinstance(reply.body, str)
        data = (reply.body if is_text else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        self.send_header("Content-Type", "text/plain" if is_text else "application/json; charset=utf-8")
        self.send_header("Content-Length", str(len(data)))
        for name, value in reply.headers.items():
            self.send_header(name, str(value))
        try:
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:  # A test has killed the caller.
            pass

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        sizes = iter(lambda: int(self.rfile.readline(), 16), 0)
        body = b"".join(self.rfile.read(size + 2)[:-2] for size in sizes)
        self.rfile.readline()
        return body

    do_GET = do_POST = do_PATCH = _serve

    def do_CONNECT(self):
        """Nothing is passed on to another host."""
        self.server.github.other_hosts.append(self.path)
        self.send_error(403)

    def log_message(self, *_):
        pass
