import json

import pytest

from donegate.errors import UserError
from tests.support.model_server import Fail, Run
from tests.support.repos import write_files


@pytest.fixture
def kind():
    return "qwen"


def test_the_systems_rules_still_hold_and_a_long_wait_is_a_limit(bench, monkeypatch):
    write_files(bench.home, {"system.json": json.dumps({"permissions": {"deny": ["Bash(touch *)"]}})})
    monkeypatch.setenv("QWEN_CODE_SYSTEM_SETTINGS_PATH", str(bench.home / "system.json"))
    before = (bench.home / ".qwen/settings.json").read_text()

    reply = bench.ask(Run("touch forbidden"), Fail(429, headers={"retry-after": 7200}))

    assert (reply.failure.kind, reply.failure.retry_after) == ("limit", pytest.approx(7200, abs=300))
    assert (len(reply.denied), bench.repo.git("status", "--porcelain")) == (1, "")
    assert (bench.home / ".qwen/settings.json").read_text() == before


def test_system_settings_that_cannot_be_read_are_not_dropped(bench, monkeypatch):
    write_files(bench.home, {"system.json": "{half"})
    monkeypatch.setenv("QWEN_CODE_SYSTEM_SETTINGS_PATH", str(bench.home / "system.json"))
    with pytest.raises(UserError, match=r"system\.json: Qwen Code's settings cannot be read"):
        bench.ask()
