"""Enough of GitHub's API for the real `gh`, on loopback. With a bare repository, pull requests follow its branches.

`gh` speaks plain HTTP to the host github.localhost, and `environment()` makes this server its proxy for every host.
"""

import itertools
import re
import threading
import time
from http.server import ThreadingHTTPServer

from tests.support.github_ci import CI
from tests.support.github_http import API, Handler, Refused, Reply, dispatch, page, route
from tests.support.github_remote import Remote

REPOSITORY = "acme/shop"
USER = "dev"
MEMBER = "maintainer"
READER = "reader"  # In the organisation, and allowed only to read.
OUTSIDER = "outsider"

_PATH = f"/repos/{REPOSITORY}"
_NOW = "2027-01-02T03:04:05Z"
_CLOSES = re.compile(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)")
_CODE = re.compile(r"(?s)(`+).*?\1")


class GitHub:
    def __init__(self, remote=None):
        self.remote = remote and Remote(remote)
        self.ci = CI()
        self.issues = {}  # By number. As on GitHub, pull requests are among them.
        self.comments, self.review_comments, self.reviews = {}, {}, {}  # Lists, by number.
        self.resolved = set()  # The ids of the first comments of such threads.
        self.blocked_by, self.sub_issues = {}, {}  # By number: lists of numbers, or of other repositories' issues.
        self.access = {USER: "admin", MEMBER: "write", READER: "read"}
        self.templates = {}  # For pull requests, by file name.
        self.requests = []  # Method, path and body.
        self.other_hosts = []  # Those that `gh` tried to reach instead.
        self.failure = None  # A status with which to answer everything.
        self.routes = {}  # Further answers: by "METHOD /path", a function from the body to the reply.
        self.after = None  # Gets the method and the path once a request is carried out, and before its answer.
        self._limits = []
        self._ids = itertools.count(3_000_000_001)
        self._lock = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.github = self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def address(self):
        return f"127.0.0.1:{self._server.server_port}"

    def environment(self):
        proxy = f"http://{self.address}"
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

    # What people do

    def issue(self, number, title="", *, labels=(), assignees=(), **fields):
        self.issues[number] = {
            "number": number,
            "title": title,
            "body": None,
            "user": {"login": USER},
            "state": "open",
            "state_reason": None,
            "html_url": f"http://github.localhost/{REPOSITORY}/issues/{number}",
            "labels": [{"name": name} for name in labels],
            "assignees": [{"login": login} for login in assignees],
            **fields,
        }
        return self.issues[number]

    def pull(self, number, *, merged=False, head="topic", base="main", **fields):
        owner, _, branch = head.rpartition(":")
        fields = {
            "state": "closed" if merged else "open",
            "html_url": f"http://github.localhost/{REPOSITORY}/pull/{number}",
            "head": {"label": f"{owner or 'acme'}:{branch}", "ref": branch, "sha": "0" * 40},
            "base": {"label": f"acme:{base}", "ref": base, "sha": "0" * 40},
            "merged": merged,
            "merged_at": _NOW if merged else None,
            "merge_commit_sha": "f" * 40,  # An open one has that of a trial merge.
            "pull_request": {"merged_at": _NOW if merged else None},
            **fields,
        }
        return self.issue(number, **fields)

    def say(self, number, text, by=MEMBER):
        return self._post(self.comments, number, text, by)

    def review(self, number, text="", state="COMMENTED", by=MEMBER):
        self._refresh()
        commit = self.issues[number]["head"]["sha"]
        return self._post(self.reviews, number, text, by, state=state, commit_id=commit, submitted_at=_NOW)

    def review_comment(self, number, path, line, text, by=MEMBER, reply_to=None):
        """As on GitHub, each belongs to a review, which has no text of its own."""
        review = self.review(number, by=by)
        fields = {"path": path, "line": line, "original_line": line, "diff_hunk": f"@@ -0,0 +1,{line} @@"}
        fields |= {"pull_request_review_id": review["id"], "original_commit_id": review["commit_id"]}
        if reply_to:
            fields["in_reply_to_id"] = reply_to
        return self._post(self.review_comments, number, text, by, **fields)

    def merge(self, number, method="squash", *, delete_branch=True):
        """By "squash", "rebase" or "merge". Deleting its branch retargets the pull requests that stand on it."""
        with self._lock:
            self._refresh()
            pull = self.issues[number]
            assert pull["state"] == "open"
            head, base = pull["head"], pull["base"]
            self._merged(pull, self.remote.merge(base["ref"], head["sha"], method, f"{pull['title']} (#{number})"))
            if delete_branch:
                self.remote.git("update-ref", "-d", f"refs/heads/{head['ref']}")
                for other in self.pulls:
                    if other["state"] == "open" and other["base"]["ref"] == head["ref"]:
                        other["base"] = dict(base)
            self._refresh()
            return pull["merge_commit_sha"]

    def close(self, number, reason="completed"):
        self._refresh()
        self.issues[number] |= {"state": "closed", "state_reason": reason}

    def protect(self, branch):
        self.remote.protect(branch)

    def limit(self, kind, seconds=1, times=1):
        """Turn the next requests away, by a "primary" or "secondary" limit. Only a secondary one can have no time."""
        self._limits += [(kind, seconds)] * times

    # What tests look at

    @property
    def pulls(self):
        return [issue for issue in self.issues.values() if "pull_request" in issue]

    def labels(self, number):
        return [label["name"] for label in self.issues[number]["labels"]]

    # The server

    def serve(self, request):
        with self._lock:
            self.requests.append((request.method, request.path, request.body))
            try:
                reply = self._answer(request)
            except Refused as refusal:
                reply = refusal.reply
        if self.after:
            self.after(request.method, request.path)
        return reply

    def _answer(self, request):
        if self.failure:
            raise Refused(self.failure)
        if self._limits:
            return _limited(request, *self._limits.pop(0))
        if own := self.routes.get(f"{request.method} {request.path}"):
            answer = own(request.body)
            return answer if isinstance(answer, Reply) else Reply(answer)
        if "/pulls" in request.path:
            self._refresh()
        return dispatch(request, self, self.ci)

    def _refresh(self):
        """Open pull requests follow their branches."""
        branches = self.remote.branches() if self.remote else {}
        for pull in self.pulls:
            if not self.remote or pull["state"] != "open":
                continue
            head, base = branches.get(pull["head"]["ref"]), branches.get(pull["base"]["ref"])
            if not head or not base:
                pull["state"] = "closed"
            elif (head, base) != (pull["head"]["sha"], pull["base"]["sha"]):
                pull["head"]["sha"], pull["base"]["sha"] = head, base
                pull["mergeable"] = self.remote.merges_cleanly(base, head)
                self.remote.git("update-ref", f"refs/pull/{pull['number']}/head", head)
                if head == base and pull.get("commits"):  # Reset to its base.
                    pull["state"] = "closed"
                elif self.remote.contains(base, head):
                    self._merged(pull, head)

    def _merged(self, pull, commit):
        pull |= {"state": "closed", "merged": True, "merged_at": _NOW, "merge_commit_sha": commit}
        pull["pull_request"]["merged_at"] = _NOW
        if pull["base"]["ref"] == "main":  # Only there do closing keywords count.
            for number in map(int, _CLOSES.findall(_CODE.sub("", pull["body"] or ""))):
                if number in self.issues:
                    self.issues[number] |= {"state": "closed", "state_reason": "completed"}

    def _post(self, lists, number, text, by, **fields):
        if len(text) > 65_536:
            raise Refused(422, "Validation Failed", "body is too long (maximum is 65536 characters)")
        post = {"id": next(self._ids), "body": text, "user": {"login": by}, "created_at": _NOW, "updated_at": _NOW}
        post["html_url"] = f"{self._issue(number)['html_url']}#{post['id']}"
        post["author_association"] = "MEMBER" if by in self.access else "NONE"
        lists.setdefault(number, []).append(post | fields)
        return lists[number][-1]

    def _issue(self, number):
        if number not in self.issues:
            raise Refused(404)
        return self.issues[number]

    def _pull(self, number):
        if "pull_request" not in self._issue(number):
            raise Refused(404)
        return self.issues[number]

    def _shown(self, issue):
        if not isinstance(issue, int):
            return issue
        shown = self._issue(issue) | {
            "sub_issues_summary": {"total": len(self.sub_issues.get(issue, ()))},
            "issue_dependencies_summary": {"total_blocked_by": len(self.blocked_by.get(issue, ()))},
        }
        for parent, children in self.sub_issues.items():
            if issue in children:
                shown["parent_issue_url"] = f"{API}{_PATH}/issues/{parent}"
        return shown

    def _check_branches(self, head, base):
        if not self.remote:
            return
        branches = self.remote.branches()
        if head not in branches or base not in branches:
            raise Refused(422, "Validation Failed")
        if self.remote.contains(branches[base], branches[head]):
            raise Refused(422, "Validation Failed", f"No commits between {base} and {head}")

    @route("GET", "/user")
    def _get_user(self, _):
        return {"login": USER}

    @route("GET", _PATH)
    def _get_repository(self, _):
        return {"full_name": REPOSITORY, "owner": {"login": "acme"}, "default_branch": "main"}

    @route("GET", rf"{_PATH}/collaborators/([^/]+)/permission")
    def _get_permission(self, _, login):
        if login not in (*self.access, OUTSIDER):
            raise Refused(404, f"{login} is not a user")
        return {"permission": self.access.get(login, "read")}  # Anyone may read a public repository.

    @route("GET", rf"{_PATH}/compare/(.+)\.\.\.(.+)")
    def _compare(self, _, base, head):
        count = self.remote and self.remote.git("rev-list", "--count", f"{base}..{head}", check=False)
        if not count:
            raise Refused(404)
        return {"ahead_by": int(count)}

    @route("GET", rf"{_PATH}/issues")
    def _list_issues(self, request):
        wanted = set(filter(None, request.query.get("labels", "").split(",")))
        listed = [issue["number"] for issue in _newest_first(request, self.issues.values())]
        return page(request, [self._shown(number) for number in listed if wanted <= set(self.labels(number))])

    @route("GET", rf"{_PATH}/issues/(\d+)")
    def _get_issue(self, _, number):
        return self._shown(number)

    @route("PATCH", rf"{_PATH}/issues/(\d+)")
    def _edit_issue(self, request, number):
        self._issue(number).update(request.body)
        return self._shown(number)

    @route("GET", rf"{_PATH}/issues/(\d+)/dependencies/blocked_by")
    def _list_blockers(self, request, number):
        return page(request, list(map(self._shown, self.blocked_by.get(number, ()))))

    @route("GET", rf"{_PATH}/issues/(\d+)/sub_issues")
    def _list_sub_issues(self, request, number):
        return page(request, list(map(self._shown, self.sub_issues.get(number, ()))))

    @route("POST", rf"{_PATH}/issues/(\d+)/labels")
    def _add_labels(self, request, number):
        labels = self._issue(number)["labels"]
        labels += [{"name": name} for name in request.body["labels"] if name not in self.labels(number)]
        return Reply(labels)

    @route("GET", rf"{_PATH}/issues/(\d+)/comments")
    def _list_comments(self, request, number):
        return page(request, self.comments.get(self._issue(number)["number"], []))

    @route("POST", rf"{_PATH}/issues/(\d+)/comments")
    def _add_comment(self, request, number):
        return self.say(number, request.body["body"], USER)

    @route("GET", rf"{_PATH}/pulls")
    def _list_pulls(self, request):
        head = request.query.get("head", "")
        listed = _newest_first(request, self.pulls)
        if ":" in head:  # GitHub ignores one without its owner.
            listed = [pull for pull in listed if pull["head"]["label"] == head]
        return page(request, [{k: v for k, v in pull.items() if k not in ("merged", "mergeable")} for pull in listed])

    @route("POST", rf"{_PATH}/pulls")
    def _open_pull(self, request):
        head = request.body["head"]
        branch = head.rpartition(":")[2]
        self._check_branches(branch, request.body["base"])
        if any(pull["state"] == "open" and pull["head"]["ref"] == branch for pull in self.pulls):
            raise Refused(422, "Validation Failed", f"A pull request already exists for {head}.")
        pull = self.pull(max(self.issues, default=0) + 1, **request.body, commits=1)
        self._refresh()
        return pull

    @route("GET", rf"{_PATH}/pulls/(\d+)")
    def _get_pull(self, _, number):
        return self._pull(number)

    @route("PATCH", rf"{_PATH}/pulls/(\d+)")
    def _edit_pull(self, request, number):
        pull, fields = self._pull(number), dict(request.body)
        if base := fields.pop("base", None):
            if pull["state"] != "open":
                raise Refused(422, "Validation Failed", "Cannot change the base branch of a closed pull request.")
            self._check_branches(pull["head"]["ref"], base)
            pull["base"] |= {"ref": base, "label": f"acme:{base}"}
        pull |= fields
        self._refresh()
        return pull

    @route("GET", rf"{_PATH}/pulls/(\d+)/reviews")
    def _list_reviews(self, request, number):
        return page(request, self.reviews.get(self._pull(number)["number"], []))

    @route("GET", rf"{_PATH}/pulls/(\d+)/comments")
    def _list_review_comments(self, request, number):
        return page(request, self.review_comments.get(self._pull(number)["number"], []))

    @route("POST", rf"{_PATH}/pulls/(\d+)/comments/(\d+)/replies")
    def _reply(self, request, number, to):
        for first in self._first_comments(number):
            if first["id"] == to:
                return self.review_comment(number, first["path"], first["line"], request.body["body"], USER, to)
        raise Refused(404)

    def _first_comments(self, number):
        return [comment for comment in self.review_comments.get(number, ()) if "in_reply_to_id" not in comment]

    @route("POST", "/graphql")
    def _graphql(self, request):
        query, variables = request.body["query"], request.body.get("variables", {})
        if "pullRequestTemplates" in query:
            found = {"pullRequestTemplates": [{"filename": k, "body": v} for k, v in self.templates.items()]}
        elif "reviewThreads" in query:
            found = {"pullRequest": {"reviewThreads": self._threads(variables["number"], variables["after"])}}
        else:
            return Reply({"errors": [{"message": "This server does not know that query."}]})
        return Reply({"data": {"repository": found}})

    def _threads(self, number, after):
        firsts, start = self._first_comments(number), int(after or 0)
        nodes = [
            {
                "isResolved": first["id"] in self.resolved,
                "isOutdated": first["line"] is None,
                "comments": {"nodes": [{"fullDatabaseId": str(first["id"])}]},
            }
            for first in firsts[start : start + 100]
        ]
        return {"nodes": nodes, "pageInfo": {"hasNextPage": start + 100 < len(firsts), "endCursor": str(start + 100)}}


def _newest_first(request, issues):
    listed = [issue for issue in issues if request.query.get("state", "open") in ("all", issue["state"])]
    return sorted(listed, key=lambda issue: -issue["number"])


def _limited(request, kind, seconds):
    if kind == "secondary":
        headers = {"X-RateLimit-Remaining": 4000} | ({"Retry-After": seconds} if seconds else {})
        raise Refused(403, "You have exceeded a secondary rate limit. Please wait a few minutes.", headers=headers)
    headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + seconds}
    message = "API rate limit exceeded for user ID 1."
    if request.path == "/graphql":
        return Reply({"errors": [{"type": "RATE_LIMITED", "message": message}]}, headers=headers)
    raise Refused(403, message, headers=headers)
