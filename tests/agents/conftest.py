import contextlib
import os
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from donegate.agents.choose import agent_for
from donegate.agents.protocol import Call
from donegate.config import AgentConfig, Config, RunConfig, SandboxConfig
from donegate.git.store import Store
from donegate.system.home import state_folder
from donegate.system.process import Folder
from donegate.workspace.workspaces import Workspaces
from tests.support.agent_clis import agent_environment
from tests.support.model_server import ModelServer

PROGRAMS = {"acp": "gemini", "command": "claude"}  # Whose settings a kind runs with.


class Bench:
    """One kind of agent, a workspace, and a model that plays the steps given to `ask`."""

    def __init__(self, kind, server, repo, folder):
        self.kind, self.server, self.repo = kind, server, repo
        self.home, self.scratch, self.log = Path(os.environ["HOME"]), folder / "scratch", folder / "logs/agent.log"
        self.sessions, self.actions = folder / "sessions", []

    def agent(self, **settings):
        if self.kind == "command":
            settings["command"] = (sys.executable, str(Path(__file__).with_name("small_agent.py")))
        if self.kind == "acp":
            settings.setdefault("command", ("gemini", "--acp", "--skip-trust"))
        config = Config(run=RunConfig(agent="mine"), agents={"mine": AgentConfig(kind=self.kind, **settings)})
        return agent_for(config, "builder", self.repo.path)

    def ask(self, *steps, **options):
        return self.play(lambda _: steps, **options)

    def play(self, script, shell=None, settings=(), **fields):
        self.server.script = script
        self.server.forget()
        call = replace(Call("builder", "T1", "standard", "Do it.", 120, self.log), **fields)
        shell = shell or Folder(self.repo.path, self.scratch)
        return self.agent(**dict(settings)).ask(shell, call, self.actions.append)

    @contextlib.contextmanager
    def sandboxed(self):
        store = Store.open(self.repo.path, state_folder(self.repo.path))
        with Workspaces(store, SandboxConfig(mode="on")).lease("build") as workspace:
            workspace.checkout(self.repo.git("rev-parse", "HEAD"))
            yield workspace

    def allow_retries(self):
        """As on a user's machine, where a CLI retries for minutes."""
        os.environ["CLAUDE_CODE_MAX_RETRIES"] = "10"
        self.edit_codex_config("stream_max_retries = 0", "stream_max_retries = 50")

    def edit_codex_config(self, old, new):
        if self.kind == "codex":
            path = self.home / ".codex/config.toml"
            path.write_text(path.read_text().replace(old, new))

    def files_with(self, marker):
        files = (path for top in (self.home, self.scratch) for path in top.rglob("*"))
        return [path for path in files if path.is_file() and not path.is_symlink() and marker in path.read_bytes()]


@pytest.fixture
def bench(kind, make_repo, tmp_path, monkeypatch):
    with ModelServer(lambda _: []) as server:
        variables = agent_environment(PROGRAMS.get(kind, kind), server, Path(os.environ["HOME"]))
        # As the proxy, the server refuses and records any attempt to reach another host.
        proxies = {"HTTPS_PROXY": server.url, "HTTP_PROXY": server.url, "NO_PROXY": "127.0.0.1"}
        for name, value in {**variables, **proxies, **{n.lower(): v for n, v in proxies.items()}}.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("CLAUDE_CODE_MAX_RETRIES", "0")  # So that allow_retries is undone for every kind.
        for name in ("scratch", "temp"):
            (tmp_path / name).mkdir()
        monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
        yield Bench(kind, server, make_repo({"README.md": "A project.\n"}), tmp_path)
    assert server.strays == []
