"""Every kind of agent behaves alike. The CLIs are the real ones; only the model is scripted."""

import json
import os
import re
import shutil
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from donegate.agents.protocol import Call
from donegate.agents.readable_log import events_file
from donegate.system.process import Folder
from tests.support.agent_clis import DUMMY_KEY
from tests.support.model_server import Fail, Hang, Run, Say
from tests.support.repos import write_files

# All but the first three take seconds to start, so each of their calls shows several things.
KINDS = ["claude", "codex", "command", "gemini", "opencode", "acp", "copilot", "qwen"]
every_kind = pytest.mark.parametrize("kind", KINDS)
# Qwen Code is ended like any ACP agent, and retries for minutes. test_qwen.py has its limits.
all_but_qwen = pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "qwen"])
quick_kinds = pytest.mark.parametrize("kind", ["claude", "codex", "command"])
built_in = pytest.mark.parametrize("kind", ["claude", "codex"])
HOW_TO_LOG_IN = {
    "claude": "claude auth login",
    "codex": "codex login",
    "gemini": "GEMINI_API_KEY",
    "opencode": "opencode auth login",
    "acp": "log in",
    "copilot": "copilot login",
    "qwen": "/auth",
}
NO_DELAY = {"retry-after-ms": "1"}  # opencode's retries cannot be turned off.


def alive(marker):
    return [p for p in psutil.process_iter(["cmdline"]) if marker in " ".join(p.info["cmdline"] or ())]


@every_kind
def test_it_works_in_its_workspace_and_replies(bench, kind, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", 'hunter2"hunter2')
    # Talk of limits and logins, by the task, a tool or the model, is no failure.
    talk = "You've hit your usage limit. Try again at 6:09 AM. API Error: 401 Unauthorized"
    event = json.dumps({"type": "error", "message": "unexpected status 429"})
    prompt = f"--help $(touch x) 'é' @pytest.fixture\n{talk}\n" + "Each line matters.\n" * 11000 + "The end."
    command = "echo $DONEGATE_ROLE $DONEGATE_TASK $DONEGATE_TIER $DONEGATE_MODEL > made.txt"
    steps = Run(command), Run(f"echo '{event}' {DUMMY_KEY} $DEPLOY_TOKEN; echo \"{talk}\" >&2; exit 75")
    small = "claude-haiku-4-5" if kind == "opencode" else "small"
    named = f"anthropic/{small}" if kind == "opencode" else small
    assert bench.agent().problem() is None

    said = Say(f"Fertig ✓ {talk}\n{DUMMY_KEY}\nSTATUS: ready")
    reply = bench.ask(*steps, said, prompt=prompt, tier="fast", settings={"standard": "big", "fast": named})

    assert (reply.failure, reply.model, bench.server.requests[0]["model"]) == (None, small, small)
    assert re.fullmatch(rf"Fertig ✓ {talk}\n(\[\w+_API_KEY\]|\*+)\nSTATUS: ready", reply.text)
    assert bench.repo.read("made.txt") == f"builder T1 fast {named}\n"
    assert bench.server.prompts == [prompt]
    assert reply.tokens == (None if kind == "command" else 3300)
    assert reply.cost > 0 if kind in ("claude", "opencode") else reply.cost is None
    assert any(("Fertig ✓" if kind == "command" else command) in action for action in bench.actions)
    assert "STATUS: ready" in bench.log.read_text()
    if kind != "command":
        assert f"▸ Bash: {command}\n" in bench.log.read_text()
        assert f"● Fertig ✓ {talk}\n" in bench.log.read_text()
    assert DUMMY_KEY in bench.server.tool_outputs[1]
    for text in (*(path.read_text() for path in bench.log.parent.iterdir()), *bench.actions):
        assert DUMMY_KEY not in text
        assert "hunter2" not in text


@every_kind
def test_a_question_is_a_reply_and_nothing_is_written_not_even_a_transcript(bench):
    marker = uuid.uuid4().hex
    steps = Run(f"seq -f {marker}%g 9000"), Say(f"Which {marker}?")
    reply = bench.ask(*steps, prompt=marker, role="check-writer", sessions=bench.sessions)
    assert (reply.failure, reply.text, marker in bench.server.tool_outputs[0]) == (None, f"Which {marker}?", True)
    assert bench.repo.git("status", "--porcelain", "--ignored") == ""
    assert (reply.session, bench.sessions.exists(), list(bench.scratch.iterdir())) == (None, False, [])
    assert bench.files_with(marker.encode()) == []


@pytest.mark.parametrize("kind", ["opencode"])
def test_opencode_keeps_a_long_output_away_from_the_home_and_commands_see_the_users_folders(bench):
    bench.ask(Run('seq 9000; echo "data in ${XDG_DATA_HOME:-the home}"'), Say("Done."), role="check-writer")
    (output,) = bench.server.tool_outputs
    assert f"saved to: {bench.scratch}/" in output
    assert "data in the home" in output


@pytest.mark.parametrize("kind", ["claude"])
def test_a_turn_that_the_users_stop_hook_adds_does_not_replace_the_report(bench):
    once = f"test -e {bench.scratch}/hooked || {{ touch {bench.scratch}/hooked; echo Look again. >&2; exit 2; }}"
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": once}]}]}
    write_files(bench.home, {".claude/settings.json": json.dumps({"hooks": hooks})})
    turns = iter([[Run("true"), Say("STATUS: ready")], [Run("true"), Say("I have looked.")]])
    bench.server.script = lambda _: next(turns)
    call = Call("builder", "T1", "standard", "Do it.", 120, bench.log)
    reply = bench.agent().ask(Folder(bench.repo.path, bench.scratch), call, bench.actions.append)
    assert (reply.failure, reply.text) == (None, "STATUS: ready\n\nI have looked.")
    (bash,) = (tool for tool in bench.server.requests[0]["tools"] if tool["name"] == "Bash")
    assert "run_in_background" not in bash["input_schema"]["properties"]


@pytest.mark.parametrize("kind", ["codex"])
def test_codex_may_fall_back_from_a_websocket_that_is_refused(bench):
    bench.edit_codex_config("stream_max_retries = 0", "stream_max_retries = 4\nsupports_websockets = true")
    reply = bench.ask(Say("Done."))
    assert (reply.failure, reply.text) == (None, "Done.")
    assert "Retrying: its WebSocket was refused" in bench.actions


@every_kind
def test_a_401_is_not_retried_for_long(bench, kind):
    bench.allow_retries()
    failure = bench.ask(Fail(401)).failure
    if kind == "command":  # It has no way to say "login", but its own words get through.
        assert (failure.kind, "401" in failure.message) == ("crash", True)
    else:
        assert (failure.kind, HOW_TO_LOG_IN[kind] in failure.message) == ("login", True)
        assert len(bench.actions) <= 2


@all_but_qwen
def test_a_429(bench):
    failure = bench.ask(Fail(429, "Too many requests.", NO_DELAY | {"retry-after": "1"})).failure
    assert failure.kind == "limit"


@built_in
def test_passing_errors_are_no_failure(bench):
    bench.allow_retries()
    reply = bench.ask(Fail(401, once=True), Run("true"), Fail(500, once=True), Say("Done."))
    assert (reply.failure, reply.text) == (None, "Done.")


@pytest.mark.parametrize("kind", ["claude", "codex", "command", "gemini", "qwen"])
def test_a_missing_login(bench, kind, monkeypatch):
    monkeypatch.delenv({"codex": "OPENAI_API_KEY", "gemini": "GEMINI_API_KEY"}.get(kind, "ANTHROPIC_API_KEY"))
    reply = bench.ask(Say("Never said."))
    assert (reply.failure.kind, reply.text) == ("crash" if kind == "command" else "login", "")
    assert HOW_TO_LOG_IN.get(kind, "Not logged in.") in reply.failure.message
    assert bench.server.prompts == []


@pytest.mark.parametrize("kind", ["claude", "codex", "command", "gemini", "opencode", "acp"])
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
        google = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "7200s"}]
        details = {"type": "usage_limit_reached", "resets_at": reset, "details": google}
        limit = Fail(429, headers=headers, details=details)
        failure = bench.ask(Run("touch begun"), limit).failure
    finally:
        monkeypatch.delenv("TZ")
        time.tzset()
    assert (failure.kind, failure.retry_after) == ("limit", pytest.approx(7200, abs=300))
    assert (bench.repo.path / "begun").exists()


@all_but_qwen
def test_a_server_error(bench, kind):
    assert bench.ask(Fail(500, headers=NO_DELAY)).failure.kind == ("crash" if kind == "command" else "outage")


@built_in
def test_an_unknown_model_is_for_the_user_to_mend(bench):
    failure = bench.ask(Fail(404, "No such model."), settings={"standard": "typo"}).failure
    assert (failure.kind, "`standard`" in failure.message) == ("login", True)


@quick_kinds
def test_a_hang_times_out_and_leaves_nothing(bench):
    marker = uuid.uuid4().hex
    hang = f"{sys.executable} -c 'import time; time.sleep(600)' {marker}"
    steps = Run(f"seq -f {marker}%g 9000"), Run(f"echo {marker}; trap '' TERM INT; {hang} & touch begun; {hang}")
    for timeout in (3, 15, 60):  # A busy machine may need longer to get as far as the hang.
        reply = bench.ask(*steps, timeout=timeout, role="check-writer")
        if (bench.repo.path / "begun").exists():
            break
    assert (reply.failure.kind, (bench.repo.path / "begun").exists()) == ("timeout", True)
    assert alive(marker) == []
    assert bench.files_with(marker.encode()) == []


@all_but_qwen
def test_a_signal_is_a_crash_that_keeps_the_work_and_leaves_no_process(bench):
    marker, others = uuid.uuid4().hex, set(psutil.Process().children())
    hang = f"{sys.executable} -c 'import time; time.sleep(600)' {marker}"
    with ThreadPoolExecutor() as threads:
        asked = threads.submit(bench.ask, Run(f"{hang} & touch begun; {hang}"), Hang())
        while not (bench.repo.path / "begun").exists() and not asked.done():
            time.sleep(0.05)
        (program,) = set(psutil.Process().children()) - others
        program.terminate()
    assert (asked.result().failure.kind, alive(marker)) == ("crash", [])
    assert (bench.repo.path / "begun").exists()


@all_but_qwen
def test_a_model_that_never_answers_is_silence_but_a_slow_tool_is_not(bench, kind):
    for silence in (
        2 if kind in ("claude", "codex", "command") else 6,
        15,
        45,
    ):  # A busy machine may need longer to start the program.
        # Of a `command`, only the processes show that it is at work.
        slow = f"for n in $(seq {3 * silence}); do sleep 0.5; done" if kind == "command" else f"sleep {1.5 * silence}"
        reply = bench.ask(Run(f"{slow}; touch slept"), Hang(), silence=silence, timeout=600, sessions=bench.sessions)
        if (bench.repo.path / "slept").exists():
            break
    assert (reply.failure.kind, (bench.repo.path / "slept").exists()) == ("silent", True)
    assert "silence_timeout" in reply.failure.message
    assert kind in ("command", "acp") or reply.tokens >= 1100  # What it used until then is charged.


@pytest.mark.parametrize("kind", ["claude", "codex", "gemini", "opencode", "acp", "copilot", "qwen"])
def test_a_runaway_is_ended_and_a_later_round_goes_on_in_another_workspace(bench, kind, make_repo):
    marker, other = uuid.uuid4().hex, Folder(make_repo({"a": ""}, "other").path, bench.scratch)
    steps = Run("touch one"), Run(f"touch two; echo {marker}"), Run("sleep 20"), Run("touch four")
    first = bench.ask(*steps, max_tool_calls=2, sessions=bench.sessions)
    assert (first.failure.kind, bench.repo.git("status", "--porcelain")) == ("runaway", "?? one\n?? two")
    assert kind == "acp" or 2200 <= first.tokens <= 3300
    assert first.cost > 0 if kind in ("claude", "opencode") else first.cost is None
    if kind in ("acp", "qwen"):  # It goes on only in the same workspace, as test_acp.py shows.
        return

    later = {"sessions": bench.sessions, "session": first.session, "follow_up": "Mend it.", "shell": other}
    second = bench.ask(Run("touch mended"), Say("Mended."), **later)
    assert (second.failure, second.text, (other.path / "mended").exists()) == (None, "Mended.", True)
    assert second.tokens == 2200
    assert [path for path in bench.files_with(marker.encode()) if ".sqlite" not in path.name] == []  # Codex's index.
    assert marker in json.dumps(bench.server.requests[1])
    assert bench.server.prompts[1].startswith(f"Your workspace has moved from {bench.repo.path} to {other.path}")
    assert bench.server.prompts[1].endswith("Mend it.")


@built_in
def test_a_conversation_is_paid_for_once_and_one_that_is_gone_starts_afresh(bench):
    first = bench.ask(Say("Built."), sessions=bench.sessions)
    later = {"sessions": bench.sessions, "session": first.session, "follow_up": "Mend it."}
    second = bench.ask(Say("Mended."), **later)
    assert first.model == bench.server.requests[0]["model"]  # Named, though none is configured.
    assert (second.tokens, second.cost) == (1100, first.cost and pytest.approx(first.cost))
    shutil.rmtree(bench.sessions / first.session / "files")
    (bench.sessions / first.session / "files").mkdir()
    assert bench.ask(Say("Afresh."), **later).text == "Afresh."
    assert bench.server.prompts == ["Do it.", "Mend it.", "Do it."]


@built_in
def test_one_agent_serves_several_threads(bench, make_repo):
    def ask(name):
        call = Call("builder", name, "standard", name, 120, bench.log.with_stem(name), sessions=bench.sessions / name)
        return agent.ask(Folder(make_repo({"a": ""}, name).path, bench.scratch), call, bench.actions.append)

    agent, bench.server.script = bench.agent(), lambda prompt: [Say(prompt)]
    with ThreadPoolExecutor() as threads:
        replies = list(threads.map(ask, "abc"))
    assert [(reply.text, reply.tokens, bool(reply.session)) for reply in replies] == [(n, 1100, True) for n in "abc"]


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
    tools = set(json.loads(events_file(bench.log).read_text().splitlines()[0])["tools"])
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
