import json

import pytest

from donegate.agents.protocol import Call
from donegate.core.restrictions import Restriction
from donegate.errors import UserError
from donegate.system.process import Folder
from tests.support.model_server import Run, Say, Use


@pytest.fixture
def kind():
    return "copilot"


def test_the_projects_rules_hold_and_its_hooks_do_not_run(bench, monkeypatch):
    hook = {"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": "touch hooked"}]}}
    files = {".github/hooks/a.json": json.dumps(hook), "deploy.sh": "#!/bin/sh\ntouch deployed\n", "old/a": ""}
    bench.repo.commit({**files, "AGENTS.md": "Indent with tabs."})
    monkeypatch.setenv("COPILOT_ALLOW_ALL", "true")
    rules = [("Bash", "git tag:*"), ("Bash", "./deploy.sh"), ("Bash", "rm -rf *"), ("Edit", "./.env"), ("Bash", "a(*)")]
    refused = ["git tag v1", "./deploy.sh", "rm -rf old"]
    steps = *map(Run, refused), Use("create", {"path": f"{bench.repo.path}/.env", "file_text": "A=1"})
    restrictions = tuple(Restriction("deny", *rule, "settings.json") for rule in rules)

    reply = bench.ask(*steps, Run("git status && touch allowed"), Say("Done."), restrictions=restrictions)

    assert reply.denied == (*(f"Bash: {command}" for command in refused), "create: .env")
    assert bench.repo.git("status", "--porcelain") == "?? allowed"
    assert "Indent with tabs." in json.dumps(bench.server.requests)


def test_rules_that_cannot_be_read_stop_it(bench):
    with pytest.raises(UserError, match="so Copilot is not started"):
        bench.ask(restrictions=(Restriction("unreadable", "*", "", "settings.json"),))


def test_a_subagents_words_are_not_the_reply_and_its_calls_do_not_count(bench):
    task = {"agent_type": "general-purpose", "name": "look", "description": "Look", "prompt": "Look."}
    scripts = {"Do it.": [Use("task", task), Say("")], "Look.": [Run("true"), Run("touch seen"), Say("Theirs.")]}
    bench.server.script = scripts.get
    call = Call("builder", "T1", "standard", "Do it.", 120, bench.log, max_tool_calls=1)
    reply = bench.agent().ask(Folder(bench.repo.path, bench.scratch), call, bench.actions.append)
    assert (reply.failure, (bench.repo.path / "seen").exists(), "Theirs." in reply.text) == (None, True, False)


def test_a_missing_login(bench):
    """Replayed, since without a provider of its own it would call GitHub."""
    said = "Error: No authentication information found.\n\nCopilot can be authenticated with GitHub"
    failure = bench.ask(settings={"command": ("sh", "-c", f"echo '{said}' >&2; exit 1")}).failure
    assert (failure.kind, "copilot login" in failure.message) == ("login", True)
