"""What each real CLI prints for a command, an edit and a refusal becomes steps in its log."""

import json

import pytest

from donegate.core.restrictions import Restriction
from tests.support.model_server import Run, Say, Use
from tests.support.repos import write_files

USERS_RULES = {
    ".codex/rules/mine.rules": 'prefix_rule(pattern=["touch"], decision="forbidden")\n',
    ".gemini/policies/mine.toml": (
        '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "deny"\npriority = 900\n'
    ),
}


def writing(kind, path):
    return {
        "claude": Use("Write", {"file_path": path, "content": "hello\n"}),
        "codex": Run("apply_patch <<'END'\n*** Begin Patch\n*** Add File: a.txt\n+hello\n*** End Patch\nEND"),
        "copilot": Use("create", {"path": path, "file_text": "hello\n"}),
        "qwen": Use("write_file", {"file_path": path, "content": "hello\n"}),
        "gemini": Use("write_file", {"file_path": path, "content": "hello\n"}),
        "opencode": Use("write", {"filePath": path, "content": "hello\n"}),
    }[kind]


@pytest.mark.parametrize("kind", ["claude", "codex", "gemini", "opencode", "copilot", "qwen"])
def test_the_log_has_what_was_run_edited_denied_and_said(bench, kind, monkeypatch):
    write_files(bench.home, USERS_RULES)
    monkeypatch.setenv("OPENCODE_PERMISSION", json.dumps({"bash": {"touch *": "deny"}}))
    steps = Run("expr 6000 + 42"), writing(kind, f"{bench.repo.path}/a.txt"), Run("touch forbidden"), Say("Done.")
    reply = bench.ask(*steps, restrictions=(Restriction("deny", "Bash", "touch *", ".claude/settings.json"),))

    assert (reply.failure, bench.repo.git("status", "--porcelain")) == (None, "?? a.txt")
    (denied,) = reply.denied
    assert '"Bash(touch *)"' in denied if kind == "qwen" else denied == "Bash: touch forbidden"
    log = bench.log.read_text()
    for step in ("▸ Bash: expr 6000 + 42\n", "6042\n", ": a.txt\n", "● Done.\n"):
        assert step in log
    assert (log.count("✗ Denied: "), '{"type"' in log) == (1, False)
