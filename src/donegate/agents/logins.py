"""An agent's own login, which the sandbox shows to that agent's calls and to no other command."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePath

from donegate.system import disk
from donegate.workspace.sandbox.places import Places

_AMAZON = ("~/.aws", "$AWS_SHARED_CREDENTIALS_FILE", "$AWS_CONFIG_FILE", "$AWS_WEB_IDENTITY_TOKEN_FILE")
_GOOGLE = ("CONFIG/gcloud", "$CLOUDSDK_CONFIG", "$GOOGLE_APPLICATION_CREDENTIALS")
_AZURE = ("~/.azure", "$AZURE_CONFIG_DIR")
_KEYRING = ("$XDG_RUNTIME_DIR/bus", "~/Library/Keychains")

# For each CLI, the files in which it is told how to log in.
_SETTINGS = {
    "claude": ("~/.claude/settings.json", "$CLAUDE_CONFIG_DIR/settings.json"),
    "codex": ("~/.codex/config.toml", "$CODEX_HOME/config.toml"),
    "gemini": (
        *("~/.gemini/settings.json", "~/.gemini/.env", "~/.env"),
        *("$GEMINI_CLI_HOME/.gemini/settings.json", "$GEMINI_CLI_HOME/.gemini/.env"),
    ),
    "opencode": ("CONFIG/opencode/opencode.json", "CONFIG/opencode/opencode.jsonc", "$OPENCODE_CONFIG"),
    "copilot": ("~/.copilot/config.json", "$COPILOT_HOME/config.json"),
    "qwen": ("~/.qwen/settings.json", "~/.qwen/.env", "$QWEN_HOME/settings.json", "$QWEN_HOME/.env"),
}
# For each CLI, its own names for a login that lies elsewhere: a variable, a setting or a model's provider.
_ELSEWHERE: dict[str, dict[str, tuple[str, ...]]] = {
    "claude": {
        "CLAUDE_CODE_USE_BEDROCK": _AMAZON,
        "CLAUDE_CODE_USE_VERTEX": _GOOGLE,
        "CLAUDE_CODE_USE_FOUNDRY": _AZURE,
    },
    "codex": {"amazon-bedrock": _AMAZON, "cli_auth_credentials_store": _KEYRING},
    "gemini": {"GOOGLE_GENAI_USE_VERTEXAI": _GOOGLE, "vertex-ai": _GOOGLE},
    "opencode": {"amazon-bedrock": _AMAZON, "google-vertex": _GOOGLE},
    "copilot": {"loggedInUsers": _KEYRING, "logged_in_users": _KEYRING},
    "qwen": {"vertex-ai": _GOOGLE},
}
_MOVED = {
    "claude": "$CLAUDE_CONFIG_DIR",
    "codex": "$CODEX_HOME",
    "gemini": "$GEMINI_CLI_HOME/.gemini",
    "copilot": "$COPILOT_HOME",
    "qwen": "$QWEN_HOME",
}


def own_login(kind: str, argv: Sequence[str], model: str, variables: Mapping[str, str]) -> tuple[Path, ...]:
    """The settings that bear its program's name, and the cloud login or keyring that it is set up to use."""
    places = Places(variables)
    program, *arguments = (re.split(r"\W", PurePath(word).name)[0] for word in argv)
    known = {kind, program, *arguments} & _SETTINGS.keys()
    names: list[str] = []
    for name in {program, *known} - {""}:
        names += [f"~/.{name}", f"~/.{name}.json", f"~/.{name}.conf.yml", f"CONFIG/{name}", f"DATA/{name}"]
    for name in known:
        names += _elsewhere(name, model, places)
    return tuple(Path(path) for path in places.spelled(names) if os.path.exists(path))


def _elsewhere(cli: str, model: str, places: Places) -> Iterator[str]:
    switched_on = [name for name, value in places.variables.items() if value.lower() not in ("", "0", "false")]
    files = [disk.read_text(Path(path)) for path in places.existing(_SETTINGS[cli])]
    settings = "\n".join([model, *switched_on, *files])
    for choice, login in _ELSEWHERE[cli].items():
        if choice in settings:
            yield from login
    if cli in _MOVED:
        yield _MOVED[cli]
    if cli == "gemini":
        yield from _gemini_key(settings, places)


def _gemini_key(settings: str, places: Places) -> Iterator[str]:
    """It reads a key from ~/.env. One that was typed into its dialog is in the keyring."""
    for path in places.existing(["~/.env"]):
        if re.search("GEMINI_|GOOGLE_", disk.read_text(Path(path))):
            yield "~/.env"
    if "gemini-api-key" in settings and "GEMINI_API_KEY" not in settings:
        yield from _KEYRING
