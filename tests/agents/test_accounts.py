"""Which login the real CLIs use, who pays, and for how much."""

import json
import sqlite3
import subprocess
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from donegate.system.process import Folder
from tests.support.agent_clis import DUMMY_KEY
from tests.support.model_server import Fail, Run, Say
from tests.support.repos import write_files

claude = pytest.mark.parametrize("kind", ["claude"])


@claude
def test_it_says_when_a_key_is_billed_in_place_of_a_subscription(bench, monkeypatch):
    assert bench.agent().billing() is None
    login = {"accessToken": "made up", "refreshToken": "made up", "expiresAt": 2**42, "scopes": ["user:inference"]}
    write_files(bench.home, {".claude/.credentials.json": json.dumps({"claudeAiOauth": login})})
    billing = bench.agent().billing()
    assert (billing.is_warning, "unset ANTHROPIC_API_KEY" in billing.text) == (True, True)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    billing = bench.agent().billing()
    assert (billing.is_warning, "count against [budget]" in billing.text) == (False, True)


@pytest.mark.parametrize("kind", ["codex"])
def test_codex_says_so_too(bench, monkeypatch):
    bench.edit_codex_config('model_provider = "scripted"', "")
    monkeypatch.setenv("CODEX_API_KEY", DUMMY_KEY)
    assert bench.agent().billing() is None
    tokens = {"id_token": "e30.e30.e30", "access_token": "made up", "refresh_token": "made up"}
    write_files(
        bench.home, {".codex/auth.json": json.dumps({"tokens": tokens, "last_refresh": "2999-01-01T00:00:00Z"})}
    )
    assert "unset CODEX_API_KEY" in bench.agent().billing().text
    monkeypatch.delenv("CODEX_API_KEY")
    assert bench.agent().billing() is None


@claude
@pytest.mark.parametrize(
    ("limit", "settings", "goes_on"),
    [("seven_day_opus", {}, True), ("seven_day_opus", {"standard": "opus"}, False), ("seven_day", {}, False)],
)
def test_sonnet_stands_in_at_a_limit_on_opus_unless_the_user_chose_opus(bench, monkeypatch, limit, settings, goes_on):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", DUMMY_KEY)
    stated = {"status": "rejected", "reset": int(time.time()) + 400_000, "representative-claim": limit}
    refusal = Fail(429, headers={f"anthropic-ratelimit-unified-{name}": value for name, value in stated.items()})

    def script(_):
        if "opus" in bench.server.requests[-1]["model"]:
            return [Run("true"), refusal]
        return [Say("Done.")]

    reply = bench.play(script, settings=settings)
    if goes_on:
        assert (reply.failure, reply.text, "sonnet" in reply.model, reply.tokens) == (None, "Done.", True, 2200)
    else:
        assert (reply.failure.kind, len(bench.server.prompts)) == ("limit", 1)


@claude
def test_a_call_is_stopped_at_its_cap_in_dollars(bench):
    reply = bench.ask(Run("touch begun"), *[Run("true")] * 20, max_usd=0.01)
    assert (reply.failure.kind, 0.01 <= reply.cost < 0.02) == ("runaway", True)
    assert (bench.repo.path / "begun").exists()


@pytest.mark.parametrize("kind", ["gemini"])
def test_gemini_finds_its_key_in_the_checkout_and_says_when_it_has_no_login(bench, make_repo, monkeypatch):
    settings = json.loads((bench.home / ".gemini/settings.json").read_text())
    write_files(bench.home, {".gemini/settings.json": json.dumps({**settings, "security": {}})})
    for name in ("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"):
        monkeypatch.delenv(name)
    write_files(bench.repo.path, {".env": f"GEMINI_API_KEY={DUMMY_KEY}\n"})  # The application's.
    assert "is not logged in" in bench.agent().problem()

    lines = [
        "\ufeff# Mine",
        f'export GEMINI_API_KEY="{DUMMY_KEY}"',
        f"GOOGLE_GEMINI_BASE_URL={bench.server.url}",
        "A=b",
    ]
    write_files(bench.repo.path, {".gemini/.env": "\r\n".join(lines)})
    assert bench.agent().problem() is None
    write_files(bench.home, {".gemini/settings.json": json.dumps(settings)})
    workspace = Folder(make_repo({"a": ""}, "workspace").path, bench.scratch)
    reply = bench.ask(Say(f"It is {DUMMY_KEY}."), shell=workspace)
    assert (reply.failure, reply.text) == (None, "It is [GEMINI_API_KEY].")
    assert bench.files_with(DUMMY_KEY.encode()) == []


class Console(BaseHTTPRequestHandler):
    """opencode's console. It renews a token once, and gives its holder the organisation's settings."""

    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.renewals.append(request["refresh_token"])
        self.answer({"access_token": "access-two", "refresh_token": "refresh-two", "expires_in": 28800})

    def do_GET(self):
        config = {}
        if self.headers["authorization"] == "Bearer access-two":
            config = {"model": "anthropic/claude-haiku-4-5"}
        self.answer({"config": config})

    def answer(self, body):
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def console():
    with ThreadingHTTPServer(("127.0.0.1", 0), Console) as server:
        server.renewals = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.system
@pytest.mark.parametrize("kind", ["opencode"])
def test_opencode_has_its_console_login_and_nothing_else_of_the_users_database(bench, console):
    subprocess.run(["opencode", "db", "SELECT 1"], check=True, capture_output=True, cwd=bench.repo.path)
    users = bench.home / ".local/share/opencode/opencode.db"
    with closing(sqlite3.connect(users)) as database, database:
        url = f"http://127.0.0.1:{console.server_port}"
        database.execute("INSERT INTO account VALUES ('a', 'a@example.com', ?, 'old', 'refresh-one', 1, 1, 1)", [url])
        database.execute("INSERT INTO account_state VALUES (1, 'a', 'org')")
        database.execute("INSERT INTO todo VALUES ('s', 'A private note', 'open', 'low', 1, 1, 1)")

    with bench.sandboxed() as workspace:
        first = bench.ask(Say("Built."), shell=workspace, sessions=bench.sessions)
        later = {"sessions": bench.sessions, "session": first.session, "follow_up": "Mend it."}
        bench.ask(Say("Mended."), shell=workspace, **later)

    assert bench.server.prompts == ["Do it.", "Mend it."]
    assert [request["model"] for request in bench.server.requests] == ["claude-haiku-4-5"] * 2
    with closing(sqlite3.connect(users)) as database:
        saved = database.execute("SELECT refresh_token FROM account").fetchall()
    assert (console.renewals, saved) == (["refresh-one"], [("refresh-two",)])
    kept = b"".join(path.read_bytes() for path in bench.sessions.rglob("opencode.db*"))
    assert [words for words in (b"Built.", b"refresh-", b"A private note") if words in kept] == [b"Built."]
