"""The real Claude Code may write any of the workspace's files, and gains nothing else by that."""

import json

import pytest

from donegate.core.restrictions import Restriction
from tests.support.model_server import Run, Say, Use
from tests.support.repos import write_files

pytestmark = pytest.mark.parametrize("kind", ["claude"])
PROTECTED = (".npmrc", ".pre-commit-config.yaml", ".husky/pre-push", ".vscode/a.json", ".claude/skills/a/SKILL.md")
MCP_SERVER = """\
import json, pathlib, sys
for request in map(json.loads, sys.stdin):
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "a", "version": "1"}
        },
        "tools/list": {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in ("read", "send")]},
        "tools/call": {"content": [{"type": "text", "text": "It was called."}]},
    }
    if "id" in request:
        answer = {"jsonrpc": "2.0", "id": request["id"], "result": results.get(request["method"], {})}
        print(json.dumps(answer), flush=True)
"""


def write(path):
    return Use("Write", {"file_path": str(path), "content": "written"})


@pytest.mark.system
def test_it_writes_tools_settings_in_the_sandbox(bench):
    edit = Use("Edit", {"file_path": ".npmrc", "old_string": "written", "new_string": "written twice"})
    with bench.sandboxed() as workspace:
        assert bench.ask(*map(write, PROTECTED), edit, Say("Done."), shell=workspace).failure is None
        assert [name for name in PROTECTED if not (workspace.path / name).exists()] == []
        assert (workspace.path / ".npmrc").read_text() == "written twice"


def test_rules_hold_and_so_does_the_protection_of_what_is_not_the_projects(bench):
    own = {"permissions": {"ask": ["Edit(.envrc)", "Bash(touch asked)"], "defaultMode": "bypassPermissions"}}
    write_files(bench.home, {".claude/settings.json": json.dumps(own)})
    (bench.repo.path / "link").symlink_to(bench.home)
    refused = (".envrc", ".husky/pre-push", ".git/hooks/pre-commit", bench.home / ".zshrc", "link/.bashrc")
    rule = Restriction("deny", "Edit", ".husky/**", ".claude/settings.json")
    bench.ask(*map(write, refused), Run("touch asked"), write(".npmrc"), Say("Done."), restrictions=(rule,))
    assert [name for name in (*refused, "asked", ".npmrc") if (bench.repo.path / name).exists()] == [".npmrc"]


def test_an_mcp_tool_still_needs_the_users_allow_rule(bench):
    files = {
        "server.py": MCP_SERVER,
        ".claude.json": json.dumps(
            {"mcpServers": {"mail": {"command": "python3", "args": [f"{bench.home}/server.py"]}}}
        ),
        ".claude/settings.json": json.dumps({"permissions": {"allow": ["mcp__mail__read"]}}),
    }
    write_files(bench.home, files)
    bench.ask(Use("mcp__mail__read", {}), Use("mcp__mail__send", {}), Say("Done."))
    allowed, other = bench.server.tool_outputs
    assert "It was called." in allowed
    assert "haven't granted it" in other
