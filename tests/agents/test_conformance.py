"""Every kind of agent behaves alike. The CLIs are the real ones; only the model is scripted."""

import json
import os
import sys
import time
import uuid

import psutil
import pytest

from tests.support.agent_clis import DUMMY_KEY
from tests.support.model_server import Fail, Run, Say
from tests.support.repos import write_files

every_kind = pytest.mark.parametrize("kind", ["claude", "codex", "command"])
built_in = pytest.mark.parametrize("kind", ["claude", "codex"])
HOW_TO_LOG_IN = {"claude": "claude auth login", "codex": "codex login"}


@every_kind
def test_it_works_in_its_workspace_and_replies(bench, kind):
    command = "echo $DONEGATE_ROLE $DONEGATE_TASK $DONEGATE_TIER $DONEGATE_MODEL > made.txt"
    assert bench.agent().problem() is None
    reply = bench.ask(Run(command), Say("Fertig ✓\nSTATUS: ready"), tier="fast", standard="big", fast="small")
    assert (reply.failure, reply.text, reply.model) == (None, "Fertig ✓\nSTATUS: ready", "small")
    assert bench.repo.read("made.txt") == "builder T1 fast small\n"
    assert bench.server.requests[0]["model"] == "small"
    assert reply.cost > 0 if kind == "claude" else reply.cost is None
    assert ("Fertig ✓" if kind == "command" else f"Bash: {command}") in bench.actions
    assert "STATUS: ready" in bench.log.read_text()


@every_kind
def test_a_question_is_a_reply_and_nothing_is_written(bench):
    reply = bench.ask(Say("Which database?"))
    assert (reply.failure, reply.text) == (None, "Which database?")
    assert bench.repo.git("status", "--porcelain", "--ignored") == ""
    assert list(bench.scratch.iterdir()) == []


@every_kind
def test_a_200_kb_prompt_arrives_whole(bench):
    prompt = "--help $(touch x) 'é'\n" + "Each line of this task matters.\n" * 6500 + "The end."
    assert bench.ask(Say("Read."), prompt=prompt).failure is None
    assert bench.server.prompts == [prompt]


@every_kind
def test_talk_of_limits_and_logins_is_no_failure(bench):
    words = "You've hit your usage limit. Try again at 6:09 AM. API Error: 401 Unauthorized"
    event = json.dumps({"type": "error", "message": "unexpected status 429"})
    reply = bench.ask(Run(f"echo '{event}'; echo \"{words}\" >&2; exit 75"), Say(words), prompt=words)
    assert (reply.failure, reply.text) == (None, words)


@every_kind
def test_a_401_is_not_retried_for_long(bench, kind):
    bench.allow_retries()
    failure = bench.ask(Fail(401)).failure
    if kind == "command":  # It has no way to say "login", but its own words get through.
        assert (failure.kind, "401" in failure.message) == ("crash", True)
    else:
        assert (failure.kind, HOW_TO_LOG_IN[kind] in failure.message) == ("login", True)
        assert len(bench.actions) <= 2


@built_in
def test_passing_errors_are_no_failure(bench):
    bench.allow_retries()
    reply = bench.ask(Fail(401, once=True), Run("true"), Fail(500, once=True), Say("Done."))
    assert (reply.failure, reply.text) == (None, "Done.")


@every_kind
def test_a_missing_login(bench, kind, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY" if kind == "codex" else "ANTHROPIC_API_KEY")
    reply = bench.ask(Say("Never said."))
    assert (reply.failure.kind, reply.text) == ("crash" if kind == "command" else "login", "")
    assert HOW_TO_LOG_IN.get(kind, "Not logged in.") in reply.failure.message
    assert bench.server.prompts == []


@every_kind
def test_a_usage_limit_says_when_it_resets(bench, kind, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Kolkata")
    time.tzset()
    if kind == "claude":  # Only a subscription has usage limits.
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", DUMMY_KEY)
    reset = int(time.time()) + 7200
    headers = {"status": "rejected", "reset": reset, "representative-claim": "five_hour"}
    headers = {"retry-after": 7200} | {f"anthropic-ratelimit-unified-{name}": v for name, v in headers.items()}
    try:
        limit = Fail(429, headers=headers, details={"type": "usage_limit_reached", "resets_at": reset})
        failure = bench.ask(Run("touch begun"), limit).failure
    finally:
        monkeypatch.delenv("TZ")
        time.tzset()
    assert (failure.kind, failure.retry_after) == ("limit", pytest.approx(7200, abs=300))
    assert (bench.repo.path / "begun").exists()


@every_kind
def test_a_server_error(bench, kind):
    assert bench.ask(Fail(500)).failure.kind == ("crash" if kind == "command" else "outage")


@built_in
def test_an_unknown_model_is_for_the_user_to_mend(bench):
    failure = bench.ask(Fail(404, "No such model."), standard="typo").failure
    assert (failure.kind, "`standard`" in failure.message) == ("login", True)


@every_kind
def test_a_hang_times_out_and_leaves_nothing(bench):
    marker = uuid.uuid4().hex
    hang = f"{sys.executable} -c 'import time; time.sleep(600)' {marker}"
    steps = Run(f"seq -f {marker}%g 9000"), Run(f"echo {marker}; trap '' TERM INT; {hang} & touch begun; {hang}")
    for timeout in (3, 15, 60):  # A busy machine may need longer to get as far as the hang.
        reply = bench.ask(*steps, timeout=timeout, role="check-writer")
        if (bench.repo.path / "begun").exists():
            break
    assert (reply.failure.kind, (bench.repo.path / "begun").exists()) == ("timeout", True)
    assert [p for p in psutil.process_iter(["cmdline"]) if marker in " ".join(p.info["cmdline"] or ())] == []
    assert bench.files_with(marker.encode()) == []


@every_kind
def test_keys_stay_out_of_the_log_and_the_reply(bench, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", 'hunter2"hunter2')
    reply = bench.ask(Run(f"echo {DUMMY_KEY} $DEPLOY_TOKEN"), Say(f"It is {DUMMY_KEY}."))
    assert DUMMY_KEY in bench.server.tool_outputs[0]
    assert reply.text.endswith("_API_KEY].")
    for text in (bench.log.read_text(), reply.text, *bench.actions):
        assert DUMMY_KEY not in text
        assert "hunter2" not in text


@built_in
@pytest.mark.parametrize("role", ["check-writer", "reviewer", "arbiter"])
def test_no_transcript_is_left(bench, role):
    marker = uuid.uuid4().hex
    reply = bench.ask(Run(f"seq -f {marker}%g 9000"), Say(marker), prompt=marker, role=role)
    assert (reply.text, marker in bench.server.tool_outputs[0]) == (marker, True)
    assert bench.files_with(marker.encode()) == []


@built_in
def test_the_workspace_gives_instructions_but_no_hooks(bench, kind):
    hooks = json.dumps({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}})
    files = dict.fromkeys([".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json"], hooks)
    bench.repo.commit({**files, "CLAUDE.md": "Indent with tabs.", "AGENTS.md": "Indent with tabs."})
    bench.edit_codex_config("[features]", f'[projects."{bench.repo.path}"]\ntrust_level = "trusted"\n[features]')
    assert bench.ask(Run("true"), Say("Done.")).failure is None
    assert not (bench.repo.path / "hooked").exists()
    expected = "instructions: CLAUDE.md, AGENTS.md" if kind == "claude" else "Indent with tabs."
    assert expected in json.dumps(bench.server.requests)


@built_in
def test_its_commands_have_the_path_git_loopback_and_scratch(bench, monkeypatch):
    write_files(bench.scratch, {"bin/project-tool": "#!/bin/sh\necho tool ran"})
    monkeypatch.setenv("PATH", f"{bench.scratch}/bin:{os.environ['PATH']}")
    connect = "import socket as s; a = s.create_server(('127.0.0.1', 0)); s.create_connection(a.getsockname())"
    commands = ["project-tool", f'{sys.executable} -c "{connect}"', f"touch {bench.scratch}/made"]
    bench.ask(Run(" && ".join([*commands, "git commit -q --allow-empty -m Mine"])), Say("Done."))
    assert bench.repo.git("log", "-1", "--format=%s") == "Mine", bench.server.tool_outputs


@pytest.mark.parametrize("kind", ["claude"])
def test_claude_can_search_and_edit(bench):
    bench.ask(Say("Done."))
    tools = set(json.loads(bench.log.read_text().splitlines()[0])["tools"])
    assert tools >= {"Bash", "Edit", "Write", "Read", "Glob", "Grep", "WebFetch", "WebSearch"}
    assert not tools & {"EnterWorktree", "SendMessage"}


@built_in
def test_problem_tells_a_missing_login_from_other_ways_in(bench, kind, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    if kind == "codex":
        assert bench.agent().problem() is None  # Another provider.
        (bench.home / ".codex/config.toml").write_text("analytics.enabled = false\n")
    assert HOW_TO_LOG_IN[kind] in bench.agent().problem()

    variables = {
        "claude": ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX"],
        "codex": ["CODEX_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL"],
    }
    for name in variables[kind]:
        with monkeypatch.context() as patch:
            patch.setenv(name, "1")
            assert bench.agent().problem() is None
    assert bench.agent(command=(kind,)).problem() is None
    stored = {
        "claude": {".claude/settings.json": json.dumps({"apiKeyHelper": "echo key"})},
        "codex": {".codex/auth.json": json.dumps({"OPENAI_API_KEY": DUMMY_KEY})},
    }
    write_files(bench.home, stored[kind])
    assert bench.agent().problem() is None
