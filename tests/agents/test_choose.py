import os
import sys
from pathlib import Path

import pytest

from donegate.agents.choose import agent_for
from donegate.config import parse_config
from donegate.errors import UserError
from tests.support.repos import write_files


@pytest.fixture
def choose(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def run(text="", role="builder", installed=()):
        write_files(tmp_path, dict.fromkeys(installed, "#!/bin/sh\n"))
        return agent_for(parse_config(text, "donegate.toml"), role, tmp_path)

    return run


def test_the_first_installed_agent_is_detected(choose):
    for kind in ("qwen", "copilot", "opencode", "gemini", "codex", "claude"):
        assert choose(installed=[kind]).kind == kind


def test_the_model_is_named_where_the_cli_has_lasting_aliases(choose, monkeypatch):
    def models(kind, settings=""):
        agent = choose(f'[run]\nagent = "{kind}"\n[agents.{kind}]\n{settings}')
        return agent.model("standard"), agent.model("fast")

    assert (models("claude"), models("gemini")) == (("opus", "sonnet"), ("pro", "flash"))
    assert models("codex") == models("opencode") == (None, None)
    assert models("claude", 'standard = "mine"') == ("mine", "mine")
    write_files(Path.home(), {".claude/settings.json": '\ufeff{"model": "haiku"}'})
    assert models("claude") == ("haiku", "haiku")
    monkeypatch.setenv("ANTHROPIC_MODEL", "the-gateway's")
    write_files(Path.home(), {".codex/config.toml": 'model = "chosen"'})
    assert (models("claude")[0], models("codex")[0]) == ("the-gateway's", "chosen")


def test_a_missing_extra_is_a_problem_with_its_install_line(choose, monkeypatch):
    monkeypatch.setitem(sys.modules, "acp", None)
    assert 'pip install ".[acp]"' in choose('[run]\nagent = "acp"\n[agents.acp]\ncommand = ["sh"]').problem()


def test_a_role_has_its_own_agent_and_built_in_ones_need_no_table(choose):
    text = '[run]\nagent = "claude"\n[roles]\ncheck_writer = "codex"'
    assert [choose(text, role).name for role in ("check-writer", "builder")] == ["codex", "claude"]
    assert "npm install -g @anthropic-ai/claude-code" in choose(text).problem()


def test_a_wrapper_may_bring_its_own_login(choose):
    assert choose(installed=["claude"]).problem() is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "No agent found"),
        ('[agents.a]\nkind = "command"\ncommand = ["a"]', 'Add agent = "a" under'),
    ],
)
def test_no_usable_agent(choose, text, message):
    with pytest.raises(UserError, match=message):
        choose(text)


@pytest.mark.parametrize(("kind", "variable"), [("copilot", "COPILOT_GITHUB_TOKEN"), ("qwen", "OPENAI_API_KEY")])
def test_an_agent_that_was_never_set_up_is_not_logged_in(choose, kind, variable, tmp_path, monkeypatch):
    agent = choose(installed=[kind])
    monkeypatch.setattr(os, "environ", {"PATH": str(tmp_path), "HOME": str(Path.home())})
    assert "is not logged in" in agent.problem()
    os.environ[variable] = "made up"
    assert agent.problem() is None
    del os.environ[variable]
    (Path.home() / f".{kind}").mkdir()
    assert agent.problem() is None
