"""Enough of GitHub's REST API for the real `gh`, on loopback.

`gh` speaks plain HTTP to the host github.localhost, and `environment()` makes this server its proxy for every host.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

REPOSITORY = "acme/shop"
USER = "dev"


class GitHub:
    def __init__(self):
        self.issues = {}  # By number. As on GitHub, pull requests are among them.
        self.comments = {}
        self.requests = []  # Method, path and body.
        self.failure = None  # A status with which to answer everything.
        self.routes = {}  # Further answers: by "METHOD /path", a function from the body to the reply.
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def environment(self):
        proxy = f"http://127.0.0.1:{self._server.server_port}"
        proxies = {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": ""}
        return {
            **proxies,
            **{name.lower(): value for name, value in proxies.items()},
            "GH_HOST": "github.localhost",
            "GH_REPO": f"github.localhost/{REPOSITORY}",
            "GH_TOKEN": "dummy",
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GH_TELEMETRY": "false",
        }

    def issue(self, number, title="", *, labels=(), assignees=(), **fields):
        self.issues[number] = {
            "number": number,
            "title": title,
            "body": "",
            "state": "open",
            "html_url": f"http://github.localhost/{REPOSITORY}/issues/{number}",
            "labels": [{"name": name} for name in labels],
            "assignees": [{"login": login} for login in assignees],
            **fields,
        }
        return self.issues[number]

    def pull(self, number, *, merged=False, head="", **fields):
        address = f"http://github.localhost/{REPOSITORY}/pull/{number}"
        fields = {"state": "closed" if merged else "open", "html_url": address, **fields}
        return self.issue(number, merged=merged, head=head, pull_request={}, **fields)

    @property
    def pulls(self):
        return [issue for issue in self.issues.values() if "pull_request" in issue]

    def labels(self, number):
        return [label["name"] for label in self.issues[number]["labels"]]

    def answer(self, method, path, query, body):
        """None is a 404."""
        if route := self.routes.get(f"{method} {path}"):
            return route(body)
        if path == "/user":
            return {"login": USER}
        found = re.fullmatch(rf"/repos/{REPOSITORY}(?:/(issues|pulls)(?:/(\d+)(?:/(labels|comments))?)?)?", path)
        if not found:
            return None
        kind, number, part = found.groups()
        if not kind:
            return {"full_name": REPOSITORY, "owner": {"login": REPOSITORY.split("/")[0]}, "default_branch": "main"}
        listed = self.pulls if kind == "pulls" else list(self.issues.values())
        if number:
            issue = next((issue for issue in listed if issue["number"] == int(number)), None)
            return issue and self._part(method, issue, part, body)
        if method == "POST":
            return (self.pull if kind == "pulls" else self.issue)(max(self.issues, default=0) + 1, **body)
        wanted = set(filter(None, query.get("labels", "").split(",")))
        return [
            issue
            for issue in listed
            if query.get("state", "open") in ("all", issue["state"])
            and query.get("head") in (None, issue.get("head"))
            and wanted <= set(self.labels(issue["number"]))
        ]

    def _part(self, method, issue, part, body):
        if part == "comments":
            comments = self.comments.setdefault(issue["number"], [])
            comments += [body] if method == "POST" else []
            return body or comments
        if part == "labels":
            new = [name for name in (body or {}).get("labels", ()) if name not in self.labels(issue["number"])]
            issue["labels"] += [{"name": name} for name in new]
            return issue["labels"]
        issue.update(body or {})
        return issue


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        github, url = self.server.github, urlsplit(self.path)
        body = json.loads(self._body() or "null")
        github.requests.append((self.command, url.path, body))
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        reply = None if github.failure else github.answer(self.command, url.path, query, body)
        status = github.failure or (404 if reply is None else 200)
        data = json.dumps({"message": self.responses[status][0]} if reply is None else reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        sizes = iter(lambda: int(self.rfile.readline(), 16), 0)
        body = b"".join(self.rfile.read(size + 2)[:-2] for size in sizes)
        self.rfile.readline()
        return body

    do_GET = do_POST = do_PATCH = _serve

    def log_message(self, *_):
        pass
