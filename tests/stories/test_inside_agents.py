"""The real Claude Code with the plugin, and Codex and Gemini CLI with `init --hooks`, against a scripted model."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.agent_clis import agent_environment
from tests.support.model_server import ModelServer, Run, Say
from tests.support.plans import NAME, SCRIPT, SUBTASK

ROOT = Path(__file__).parents[2]
DONEGATE = str(Path(sys.executable).with_name("donegate"))  # Codex's login shell has a PATH of its own.
TURNS = [
    Run(f"sed -i.bak s/Active/paused/ {NAME} && rm {NAME}.bak"),
    Say("Done."),
    Run(f"sed -i.bak -e 's/active/completed/' -e 's/\\[ \\]/[x]/' {NAME} && rm {NAME}.bak"),
    Say("Now it is done."),
    Run(f"printf %s {shlex.quote(SCRIPT)} > double.py && {shlex.quote(DONEGATE)} checkpoint"),
    Say("The gate has passed."),
]


def call(command, folder, variables, stdin=""):
    done = subprocess.run(
        command, cwd=folder, env={**os.environ, **variables}, input=stdin, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_claude_code_is_held_to_the_gate_and_finds_its_place_after_a_clear(make_repo, tmp_path):
    repo = make_repo({"donegate.toml": '[sandbox]\nmode = "off"\n'})
    repo.write({NAME: SUBTASK})
    conversations = iter([[Run(f"sed -i.bak 's/Write double.py/Write the doubler/' {NAME}"), Say("Go on?")], TURNS])
    with ModelServer(lambda _: next(conversations)) as server:
        variables = agent_environment("claude", server, tmp_path / "home")
        for folder in (ROOT, ROOT / "plugin"):
            call(["claude", "plugin", "validate", "--strict", folder], repo.path, variables)
        call(["claude", "plugin", "marketplace", "add", ROOT], repo.path, variables)
        call(["claude", "plugin", "install", "donegate@donegate"], repo.path, variables)
        prompts = ("Look at the subtask.", "/clear", "Continue.")
        stdin = "".join(json.dumps({"type": "user", "message": {"role": "user", "content": p}}) + "\n" for p in prompts)
        options = "-p --verbose --input-format stream-json --output-format stream-json --permission-mode dontAsk"
        output = call(["claude", *options.split(), "--allowedTools=Bash"], repo.path, variables, stdin)

    events = [json.loads(line) for line in output.splitlines()]
    assert "donegate:plan" in next(event for event in events if event.get("subtype") == "init")["slash_commands"]
    after_clear = json.dumps(server.requests[1])
    assert "Look at the subtask" not in after_clear
    assert all(words in after_clear for words in ("next: code phase 1", "Write the doubler", "outranks"))
    blocks = [json.dumps(e) for e in events if e["type"] == "user" and "this is not done" in json.dumps(e)]
    assert ["never ran it" in block for block in blocks] == [False, True]
    assert events[-1]["result"] == "The gate has passed."
    assert "Gate result: PASS" in repo.read(NAME)


@pytest.mark.parametrize("kind", ["codex", "gemini"])
def test_the_hooks_of_init_hold_other_agents_to_the_gate(kind, make_repo, tmp_path):
    repo, home = make_repo({"donegate.toml": '[sandbox]\nmode = "off"\n'}), tmp_path / "home"
    repo.write({NAME: SUBTASK.replace("python ", f"{sys.executable} ")})
    assert len(repo.donegate("init", "--hooks", "--json").json["hooks"]) == 3
    turns = iter([TURNS[:2], TURNS[2:4], TURNS[4:]])  # A block comes to the model as a new prompt.
    with ModelServer(lambda _: next(turns)) as server:
        variables = agent_environment(kind, server, home)
        if kind == "codex":
            with (home / ".codex/config.toml").open("a") as config:
                config.write(f'\n[projects.{json.dumps(str(repo.path))}]\ntrust_level = "trusted"\n')
            # The flag stands in for the user, who trusts these two hooks in /hooks.
            command = ["codex", "exec", "--dangerously-bypass-hook-trust"]
            command += ["--sandbox", "workspace-write", "--add-dir", os.environ["DONEGATE_HOME"]]
        else:
            (home / ".gemini/trustedFolders.json").write_text(json.dumps({str(repo.path): "TRUST_FOLDER"}))
            command = ["gemini", "--approval-mode", "yolo"]
        output = call([*command, "-m", "scripted"], repo.path, variables, "Continue.")

    assert all(words in json.dumps(server.requests[0]) for words in ("next: code phase 1", DONEGATE))
    assert ["never ran it" in prompt for prompt in server.prompts] == [False, False, True]
    assert output.strip().endswith("The gate has passed.")
    assert "Gate result: PASS" in repo.read(NAME), server.tool_outputs
