import json
import os
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from donegate.agents.login_copies import LoginCopy, kept_in_step
from donegate.agents.protocol import Call
from donegate.config import SandboxConfig
from donegate.git.store import Store
from donegate.system.home import home, state_folder
from donegate.workspace.workspaces import Workspaces
from tests.support.model_server import Fail, Say
from tests.support.repos import write_files


@pytest.fixture
def login(tmp_path):
    write_files(tmp_path, {"real/auth.json": '"old"', "shown/other": "", "private.json": '"private"'})
    return LoginCopy(tmp_path / "real/auth.json", tmp_path / "shown/auth.json")


def test_the_users_own_renewal_wins_over_the_agents(login):
    login.exchange()
    login.copy.write_text('"refused"')
    login.real.write_text('"renewed"')
    login.exchange()
    assert login.real.read_text() == login.copy.read_text() == '"renewed"'


@pytest.mark.parametrize("kind", ["half", "link", "pipe", "gone"])
def test_only_a_whole_file_is_saved(login, tmp_path, kind):
    with kept_in_step([login]):
        made = tmp_path / "made"
        if kind == "half":
            made.write_text('{"tok')
        elif kind == "link":
            made.symlink_to(tmp_path / "private.json")
        elif kind == "pipe":
            os.mkfifo(made)
        else:
            made, login = login.copy, login._replace(copy=made)
        made.replace(login.copy)
    assert login.real.read_text() == '"old"'


def test_a_copy_does_not_undo_a_logout(login):
    login.exchange()
    login.real.unlink()
    login.exchange()
    assert (login.real.exists(), login.copy.exists()) == (False, False)


class Tokens(BaseHTTPRequestHandler):
    """A proxy that plays every host itself, and takes a refresh token only once."""

    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        with self.server.tls.wrap_socket(self.connection, server_side=True) as inner:
            Tokens(inner, self.client_address, self.server)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if not self.path.endswith("/oauth/token"):
            return self.send_error(404)
        self.server.renewals.append(json.loads(body)["refresh_token"])
        if self.server.renewals[-1] == "meets an outage":
            return self.answer(503, {})
        if self.server.renewals != ["first"]:
            return self.answer(400, {"error": "invalid_grant"})
        answer = {"access_token": "new", "refresh_token": "second", "expires_in": 28800, "scope": "user:inference"}
        time.sleep(3)  # Long enough for the other call to want a token too.
        return self.answer(200, answer)

    def answer(self, status, answer):
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(json.dumps(answer))))
        self.end_headers()
        return self.wfile.write(json.dumps(answer).encode())


@pytest.fixture
def renewals(bench, monkeypatch):
    certificate, key = bench.home / "bin/certificate", bench.home / "bin/key"
    names = "subjectAltName=DNS:*.claude.com,DNS:*.anthropic.com"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", "-addext", names]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), Tokens) as server:
        server.renewals, server.tls = [], ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.tls.load_cert_chain(certificate, key)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name in ("HTTPS_PROXY", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(certificate))
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        yield server.renewals
        server.shutdown()


@pytest.mark.system
@pytest.mark.parametrize("kind", ["claude"])
def test_two_calls_of_claude_code_renew_an_expired_login_once_and_it_is_saved(bench, renewals):
    expired = {"accessToken": "old", "refreshToken": "first", "expiresAt": 1, "scopes": ["user:inference"]}
    write_files(bench.home, {".claude/.credentials.json": json.dumps({"claudeAiOauth": expired})})
    bench.server.script = lambda _: [Say("Done.")]
    store = Store.open(bench.repo.path, state_folder(bench.repo.path))
    workspaces = Workspaces(store, SandboxConfig(mode="on"))

    def ask(task):
        with workspaces.lease("build") as workspace:
            workspace.checkout(bench.repo.git("rev-parse", "HEAD"))
            call = Call("builder", task, "standard", f"Do {task}.", 120, bench.log.with_name(task))
            return bench.agent().ask(workspace, call, bench.actions.append).failure

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(ask, ["T1", "T2"])) == [None, None]
    saved = json.loads((bench.home / ".claude/.credentials.json").read_text())
    assert (renewals, saved["claudeAiOauth"]["refreshToken"]) == (["first"], "second")
    assert list(home().rglob("*credentials.json")) == []


@pytest.mark.parametrize("kind", ["claude"])
@pytest.mark.parametrize(
    ("token", "expires", "expected"),
    [("meets an outage", 1, "outage"), ("is refused", 1, "login"), ("is refused", 2**42, "login")],
)
def test_a_renewal_that_fails_ends_the_run_only_if_it_was_refused(bench, renewals, token, expires, expected):
    login = {"accessToken": "old", "refreshToken": token, "expiresAt": expires, "scopes": ["user:inference"]}
    write_files(bench.home, {".claude/.credentials.json": json.dumps({"claudeAiOauth": login})})
    bench.allow_retries()
    assert bench.ask(Fail(401, "OAuth token has expired.")).failure.kind == expected
    assert token in renewals
