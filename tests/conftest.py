import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.github_server import GitHub
from tests.support.queues import Queue
from tests.support.repos import Repo

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_AGENT_VARIABLES = (
    *("ANTHROPIC", "CLAUDE", "CODEX", "OPENAI", "GEMINI", "OPENCODE", "COPILOT", "QWEN", "DASHSCOPE"),
    *("DONEGATE", "GIT_", "XDG_"),
)
_AGENTS = ("claude", "codex", "gemini", "opencode", "copilot", "qwen")
_REAL_HOME = Path.home()
# Under each test's fresh home, Go would compile its standard library again.
_GO_CACHE = os.environ.get("GOCACHE", str(_REAL_HOME / ".cache" / "go-build"))


@pytest.fixture(scope="session")
def path_without_agents(tmp_path_factory):
    """PATH, with each folder that holds one of this machine's agents replaced by links to its other programs."""
    folders = [str(Path(sys.executable).parent)]
    for folder in os.environ["PATH"].split(os.pathsep):
        if any(shutil.which(agent, path=folder) for agent in _AGENTS):
            links = tmp_path_factory.mktemp("bin")
            for program in Path(folder).iterdir():
                if program.name not in _AGENTS:
                    (links / program.name).symlink_to(program)
            folder = str(links)
        folders.append(folder)
    return os.pathsep.join(folders)


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch, path_without_agents):
    """No test sees the machine's agents, keys, git settings or donegate state."""
    for name in list(os.environ):
        if name.startswith(_AGENT_VARIABLES) and not name.startswith(("GIT_SSL", "DONEGATE_MARK")):
            monkeypatch.delenv(name)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(_REAL_HOME / ".rustup")))
    monkeypatch.setenv("GOCACHE", _GO_CACHE)
    # Under each test's fresh state folder, the scanner for secrets would compile its rules again.
    monkeypatch.setenv("KF_RULE_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "scanner"))
    monkeypatch.setenv("PATH", path_without_agents)
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("DONEGATE_HOME", str(tmp_path_factory.mktemp("state")))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def github(monkeypatch):
    """The loopback GitHub, with `gh` pointed at it."""
    with GitHub() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def make_repo(tmp_path):
    return lambda files=None, name="project": Repo(tmp_path / name, files)


@pytest.fixture
def make_queue(tmp_path):
    return lambda *args, **options: Queue(tmp_path / "project", *args, **options)
