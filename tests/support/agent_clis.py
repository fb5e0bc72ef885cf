"""The pinned agent CLIs, set up to talk to a scripted model server and to nothing else."""

import json
import os
from pathlib import Path

from tests.support.model_server import ModelServer
from tests.support.repos import write_files

DUMMY_KEY = "dummy-key-for-the-scripted-model"
_PROGRAMS = Path(__file__).parents[1] / "tools/agents/node_modules/.bin"
_CODEX_CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"

[features]
apps = false
plugins = false
remote_plugin = false

[model_providers.scripted]
name = "Scripted"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""
_GEMINI_SETTINGS = {
    "general": {"maxAttempts": 1, "enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "telemetry": {"enabled": False},
    "tools": {"useRipgrep": False},
}
_QWEN_SETTINGS = {
    "general": {"enableAutoUpdate": False},
    "model": {"name": "claude-sonnet-4-5", "generationConfig": {"maxRetries": 0}},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "anthropic"}},
    "telemetry": {"enabled": False},
}
_OPENCODE_SWITCHES = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")


def agent_environment(kind: str, server: ModelServer, home: Path) -> dict[str, str]:
    """Variables to lay over the environment. For two kinds at once, call it with the same `home` and merge them."""
    program = _PROGRAMS / kind
    assert program.exists(), f"{program} is missing. Run `npm ci` in tests/tools/agents."
    link = home / "bin" / kind
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(program.resolve())
    variables = {"HOME": str(home), "PATH": f"{link.parent}{os.pathsep}{os.environ['PATH']}"}
    for name in ("NO_PROXY", "no_proxy"):  # Claude Code sends even loopback requests through a proxy.
        variables[name] = ",".join(filter(None, [os.environ.get(name), "127.0.0.1"]))
    if kind == "codex":
        (home / ".codex").mkdir(exist_ok=True)
        (home / ".codex/config.toml").write_text(_CODEX_CONFIG.format(url=server.url))
        return {**variables, "CODEX_HOME": str(home / ".codex"), "OPENAI_API_KEY": DUMMY_KEY}
    if kind == "gemini":
        write_files(home, {".gemini/settings.json": json.dumps(_GEMINI_SETTINGS)})
        return {**variables, "GOOGLE_GEMINI_BASE_URL": server.url, "GEMINI_API_KEY": DUMMY_KEY}
    if kind == "copilot":
        provider = {"TYPE": "anthropic", "BASE_URL": server.url, "API_KEY": DUMMY_KEY}
        variables |= {f"COPILOT_PROVIDER_{name}": value for name, value in provider.items()}
        variables["COPILOT_PKG_CACHE_HOME"] = str(home.parent / "copilot-cache")  # It unpacks 235 MB of itself.
        return {**variables, "COPILOT_OFFLINE": "true", "COPILOT_MODEL": "claude-sonnet-4-5"}
    if kind == "qwen":
        write_files(home, {".qwen/settings.json": json.dumps(_QWEN_SETTINGS)})
        return {**variables, "ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": DUMMY_KEY}
    if kind == "opencode":
        # In place of its catalogue of every model, which takes seconds to read.
        models = {name: {"cost": {"input": 3, "output": 15}} for name in ("claude-sonnet-4-5", "claude-haiku-4-5")}
        access = {"npm": "@ai-sdk/anthropic", "env": ["ANTHROPIC_API_KEY"], "options": {"baseURL": f"{server.url}/v1"}}
        provider = {"anthropic": {**access, "models": models}}
        settings = {"provider": provider, "enabled_providers": ["anthropic"], "model": "anthropic/claude-sonnet-4-5"}
        write_files(home, {".config/opencode/opencode.json": json.dumps(settings), "models.json": "{}"})
        switches = {f"OPENCODE_DISABLE_{name}": "1" for name in _OPENCODE_SWITCHES}
        switches["OPENCODE_MODELS_PATH"] = str(home / "models.json")
        switches["npm_config_offline"] = "true"  # At each start it tries to install its plugin library.
        return {**variables, **switches, "ANTHROPIC_API_KEY": DUMMY_KEY}
    return {
        **variables,
        "ANTHROPIC_BASE_URL": server.url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    }
