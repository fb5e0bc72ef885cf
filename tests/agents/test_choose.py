import os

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
    assert choose(installed=["gemini", "codex"]).kind == "codex"
    assert choose(installed=["claude"]).kind == "claude"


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
        ('[run]\nagent = "gemini"', "kind gemini, which this version cannot drive"),
        ('[run]\nagent = "a"\n[agents.a]\nkind = "acp"\ncommand = ["a"]', "kind acp"),
        ('[agents.a]\nkind = "command"\ncommand = ["a"]', 'Add agent = "a" under'),
    ],
)
def test_no_usable_agent(choose, text, message):
    with pytest.raises(UserError, match=message):
        choose(text, installed=["gemini"])
