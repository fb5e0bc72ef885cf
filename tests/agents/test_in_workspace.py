"""The real CLIs in a real workspace, with the sandbox and without."""

import json
import os
import subprocess
import sys
import tempfile
import uuid

import pytest

from donegate.config import SandboxConfig
from donegate.git.store import Store
from donegate.system.home import state_folder
from donegate.workspace.workspaces import Workspaces
from tests.support.agent_clis import agent_environment
from tests.support.model_server import Fail, Run, Say
from tests.support.repos import write_files
from tests.support.sandboxes import ACROSS_PROCESSES, use_backend

pytestmark = pytest.mark.system
built_in = pytest.mark.parametrize("kind", ["claude", "codex"])
with_and_without_mounts = pytest.mark.parametrize("sandbox", ACROSS_PROCESSES)


@pytest.fixture
def mode():
    return "on"


@pytest.fixture
def sandbox():
    return "bubblewrap"


@pytest.fixture
def workspace(bench, mode, sandbox, monkeypatch, tmp_path_factory):
    use_backend(sandbox, monkeypatch, tmp_path_factory.mktemp("bin"))
    state = state_folder(bench.repo.path)
    store = Store.open(bench.repo.path, state)
    with Workspaces(store, SandboxConfig(mode=mode)).lease("build") as leased:
        leased.checkout(bench.repo.git("rev-parse", "HEAD"))
        yield leased


@pytest.mark.parametrize(("mode", "sandbox"), [("on", "bubblewrap"), ("on", "Landlock"), ("off", "bubblewrap")])
@pytest.mark.parametrize("kind", ["claude", "codex", "command"])
def test_it_works_in_a_workspace(bench, workspace, mode):
    steps = (
        Run('echo "[$DONEGATE_SANDBOX]" > made.txt && mktemp && touch ~/.cache/x ${VIRTUAL_ENV:?}/x; echo "exit $?"'),
        Say("Done."),
    )
    (bench.home / ".cache").mkdir(exist_ok=True)
    reply = bench.ask(*steps, shell=workspace)
    assert (reply.failure, reply.text) == (None, "Done.")
    assert (workspace.path / "made.txt").read_text() == ("[1]\n" if mode == "on" else "[]\n")
    assert "exit 0" in bench.server.tool_outputs[0]
    assert not (bench.home / ".claude.json").is_dir()


@built_in
@pytest.mark.parametrize("moved", [False, True])
@with_and_without_mounts
def test_it_sees_no_transcript(bench, workspace, kind, moved, monkeypatch):
    folder, marker = bench.home / f".{kind}", uuid.uuid4().hex
    write_files(
        bench.home, {".claude.json": "{}", f".{kind}/{'projects' if kind == 'claude' else 'sessions'}/a": marker}
    )
    if moved:
        folder = folder.rename(bench.home / "elsewhere")
        monkeypatch.setenv("CLAUDE_CONFIG_DIR" if kind == "claude" else "CODEX_HOME", str(folder))
    command = f"cat {folder}/*/a; touch {bench.repo.path}/escaped; echo the end"
    assert bench.ask(Run(command), Say("Done."), shell=workspace).failure is None
    assert "the end" in bench.server.tool_outputs[0]  # Anywhere: Codex reads stdout and stderr in either order.
    assert marker not in bench.server.tool_outputs[0]
    assert "escaped" not in os.listdir(bench.repo.path)


@pytest.mark.parametrize("kind", ["gemini", "opencode", "acp"])
def test_the_slower_kinds_work_in_the_sandbox_and_see_no_transcript(bench, workspace, kind, monkeypatch):
    marker, settings = uuid.uuid4().hex, {}
    places = (".gemini/tmp/a/chats/b", ".local/share/opencode/opencode.db", ".local/share/opencode/tool-output/c")
    seen = [f"{bench.home}/{place}" for place in places if ("opencode" in place) == (kind != "gemini")]
    write_files(bench.home, dict.fromkeys(places, marker))
    if kind == "acp":  # A second agent for this kind.
        for name, value in agent_environment("opencode", bench.server, bench.home).items():
            monkeypatch.setenv(name, value)
        settings = {"command": ("opencode", "acp")}
    steps = Run(f"cat {' '.join(seen)} > made.txt; echo the end >> made.txt"), Say("Done.")
    reply = bench.ask(*steps, shell=workspace, sessions=bench.sessions, settings=settings)
    assert (reply.failure, reply.text, reply.session is None) == (None, "Done.", False)
    assert (workspace.path / "made.txt").read_text() == "the end\n"


@pytest.mark.parametrize(("kind", "transcripts"), [("copilot", "session-state"), ("qwen", "projects")])
@with_and_without_mounts
def test_a_linked_home_shows_settings_and_no_transcript_and_goes_on(bench, workspace, kind, transcripts):
    marker, folder = uuid.uuid4().hex, bench.home / f".{kind}"
    write_files(folder, {f"{transcripts}/a": "An earlier conversation.\n", "mine/a": "A setting.\n"})
    own = f"${kind.upper()}_HOME"
    steps = Run(f"cat {folder}/*/a {own}/*/a > made.txt; echo > {own}/mine/a"), Say(marker)
    first = bench.ask(*steps, shell=workspace, sessions=bench.sessions)
    assert first.failure is None
    assert (workspace.path / "made.txt").read_text() == "A setting.\n" * 2
    assert (folder / "mine/a").read_text() == "A setting.\n"

    later = {"sessions": bench.sessions, "session": first.session, "follow_up": "Mend it."}
    second = bench.ask(Say("Mended."), shell=workspace, **later)
    assert (second.text, second.tokens, bench.server.prompts) == ("Mended.", 1100, ["Do it.", "Mend it."])
    assert marker in str(bench.server.requests[1])
    assert bench.files_with(marker.encode()) == []


@built_in
@with_and_without_mounts
def test_a_conversation_goes_on_in_the_sandbox(bench, workspace):
    marker = uuid.uuid4().hex
    first = bench.ask(Say(marker), shell=workspace, sessions=bench.sessions)
    bench.ask(Say("Mended."), shell=workspace, sessions=bench.sessions, session=first.session, follow_up="Mend it.")
    assert bench.server.prompts == ["Do it.", "Mend it."]
    assert marker in str(bench.server.requests[1])
    assert bench.files_with(marker.encode()) == []


@pytest.mark.parametrize("kind", ["claude"])
def test_a_program_that_is_a_link_into_another_temporary_folder_is_found(bench, workspace):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        write_files(folder, {"agent": """#!/bin/sh\necho '{"type": "result", "result": "Found."}'"""})
        (bench.home / "bin/linked").symlink_to(f"{folder}/agent")
        assert bench.ask(shell=workspace, settings={"command": ("linked",)}).text == "Found."


@built_in
def test_a_401_ends_the_call(bench, workspace):
    bench.allow_retries()
    assert bench.ask(Fail(401), shell=workspace).failure.kind == "login"


@pytest.mark.parametrize("kind", ["codex"])
def test_codex_is_refused_where_no_sandbox_can_start(bench):
    program = (
        "from donegate.workspace.sandbox import landlock; landlock._version = lambda: 1\n"
        "from pathlib import Path; from donegate.agents.choose import agent_for; from donegate.config import Config\n"
        "print(agent_for(Config(), 'builder', Path()).problem())"
    )
    container = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns"]
    printed = subprocess.check_output([*container, sys.executable, "-c", program], text=True)
    assert "its sandbox does not start here" in printed
    assert bench.agent().problem() is None


@pytest.mark.parametrize("kind", ["claude", "codex"])
@with_and_without_mounts
def test_it_reads_its_own_login_and_no_other(bench, workspace, kind):
    logins = {"claude": ".claude/login", "codex": ".codex/login", "ssh": ".ssh/key", "aws": ".aws/credentials"}
    write_files(bench.home, {path: f"{name}\n" for name, path in logins.items()})
    read = f"cd {bench.home}; cat {' '.join(logins.values())} 2> /dev/null"
    assert bench.ask(Run(f"({read}) > made.txt"), Say("Done."), shell=workspace).failure is None
    assert (workspace.path / "made.txt").read_text() == f"{kind}\n"
    assert workspace.run(read, timeout=60).output == ""


OWN_FILES = {  # Its instructions, and its login.
    "claude": (".claude/CLAUDE.md", ".claude/.credentials.json"),
    "codex": (".codex/AGENTS.md", ".codex/auth.json"),
    "gemini": (".gemini/GEMINI.md", ".gemini/oauth_creds.json"),
    "opencode": (".config/opencode/AGENTS.md", ".local/share/opencode/auth.json"),
    "qwen": (".qwen/QWEN.md", ".qwen/mcp-oauth-tokens.json"),
}
OLD_LOGINS = {"codex": '{"OPENAI_API_KEY": "dummy"}'}


@pytest.mark.parametrize("kind", OWN_FILES)
@with_and_without_mounts
def test_it_changes_none_of_its_settings_and_saves_its_login(bench, workspace, kind):
    rules, login = (bench.home / path for path in OWN_FILES[kind])
    folder, account = rules.parent, bench.home / ".claude.json"
    write_files(
        bench.home,
        {"dotfiles/rules.md": "Never push.\n", ".claude.json": "{}", OWN_FILES[kind][1]: OLD_LOGINS.get(kind, "{}")},
    )
    write_files(folder, {"hooks/guard.sh": "exit 2\n"})
    rules.symlink_to(bench.home / "dotfiles/rules.md")
    assert bench.ask(Say("Done.")).failure is None  # As the user's own sessions leave the folders.

    def settings():
        return {path: path.read_bytes() for path in (account, *folder.rglob("*")) if path.is_file() and path != login}

    before = settings()
    edits = [
        f"echo Push. > {rules}; rm {rules}; echo > {folder}/hooks/guard.sh; mv {folder}/hooks {folder}/old",
        f"mkdir {folder}/new; echo '{{}}' | tee {folder}/settings.local.json {folder}/new/a {account}",
        f"cat {rules} {folder}/hooks/guard.sh > made.txt",
        f"login=~/{OWN_FILES[kind][1]}; (cat $login; echo) > $login.new; mv $login.new $login",
    ]
    write_files(workspace.path, {"edit.sh": "\n".join(edits)})
    reply = bench.ask(Run("sh edit.sh"), Say("Done."), shell=workspace)
    assert (reply.failure, (workspace.path / "made.txt").read_text()) == (None, "Never push.\nexit 2\n")
    assert settings() == before
    assert (login.read_text(), login.stat().st_mode & 0o777) == (OLD_LOGINS.get(kind, "{}") + "\n", 0o600)


@pytest.mark.parametrize("sandbox", ["Landlock"])
@pytest.mark.parametrize("kind", ["claude"])
def test_an_agent_that_is_set_to_use_its_own_sandbox_works_where_that_cannot_start(bench, workspace):
    own = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
    write_files(bench.home, {".claude/settings.json": json.dumps({"sandbox": own})})
    assert bench.ask(Run("echo x > made.txt"), Say("Done."), shell=workspace).failure is None
    assert (workspace.path / "made.txt").exists()
