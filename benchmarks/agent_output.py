"""The runner's peak memory, and the size of its logs, while a builder prints 1 GB.

Run: python benchmarks/agent_output.py [MEGABYTES]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MOST_MEMORY, MOST_LOG = 100, 34  # Megabytes.
_EVENT = {"type": "item.completed", "item": {"id": "1", "type": "agent_message", "text": "🙂 " + "x" * 20_000}}
_REPORT = {"type": "item.completed", "item": {"id": "2", "type": "agent_message", "text": "STATUS: ready"}}
_END = {"type": "turn.completed", "usage": {"input_tokens": 1, "output_tokens": 1}}
_LAST_EVENTS = f"echo; echo '{json.dumps(_REPORT)}'; echo '{json.dumps(_END)}'"
# The kind of agent, and the shell line whose output is cut off at the size.
FLOODS = {
    "lines of 200 bytes": ("command", f"yes {'x' * 199} | head -c $SIZE"),
    "one endless line": ("command", "tr '\\0' x < /dev/zero | head -c $SIZE"),
    "one endless line with emoji": ("command", f"yes 🙂{'x' * 999} | tr -d '\\n' | head -c $SIZE"),
    "one endless line on stderr": ("command", "tr '\\0' x < /dev/zero | head -c $SIZE >&2"),
    "JSON events": ("codex", f"yes '{json.dumps(_EVENT)}' | head -c $SIZE; {_LAST_EVENTS}"),
}
# It reports its own peak, without that of its children.
_RUNNER = """
import atexit, resource, sys
from donegate.cli import main
atexit.register(lambda: print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, file=sys.stderr))
sys.argv[1:] = ["run", "--json"]
main()
"""
_AGENT = """
case $DONEGATE_ROLE in
check-writer) echo '{"intents": [{"id": "I1", "text": "It is documented."}], "checks": [], "no_proof": "docs"}' ;;
reviewer) echo '{"findings": []}' ;;
builder) echo More. >> README.md; FLOOD; printf '\\nSTATUS: ready\\n' ;;
esac
"""


def measure(kind: str, flood: str, size: int) -> tuple[float, float, str]:
    """The peak memory and the largest log in megabytes, and the task's state."""
    with tempfile.TemporaryDirectory() as folder:
        root, home = Path(folder, "project"), Path(folder, "state")
        root.mkdir()
        agent = f'command = ["sh", "agent.sh"]\nkind = "{kind}"'
        files = {
            "README.md": "A project.\n",
            "loop-tasks.md": "- [ ] T1 | . | Write more\n",
            "agent.sh": _AGENT.replace("FLOOD", flood),
            "donegate.toml": f'[run]\nagent = "quiet"\n[roles]\nbuilder = "loud"\n[agents.loud]\n{agent}\n'
            '[agents.quiet]\ncommand = ["sh", "agent.sh"]\nkind = "command"\n',
        }
        for name, text in files.items():
            (root / name).write_text(text)
        identity = "git config user.name Bench && git config user.email bench@example.invalid"
        subprocess.run(f"git init -q && {identity} && git add . && git commit -qm Start", shell=True, cwd=root)
        env = {**os.environ, "DONEGATE_HOME": str(home), "HOME": folder, "SIZE": str(size)}
        done = subprocess.run([sys.executable, "-c", _RUNNER], cwd=root, env=env, capture_output=True, text=True)
        peak = int(done.stderr.split()[-1]) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        log = max(path.stat().st_size for path in home.glob("*/logs/*/*")) / 2**20
        return peak, log, json.loads(done.stdout)["tasks"][0]["state"]


def main() -> None:
    megabytes = int(sys.argv[1]) if sys.argv[1:] else 1024
    print(f"A scripted builder prints {megabytes} MB. Target: the runner under {MOST_MEMORY} MB, logs capped.")
    print(f"{'nothing printed':30} {measure('command', ':', 0)[0]:4.0f} MB")
    for name, (kind, flood) in FLOODS.items():
        started = time.monotonic()
        peak, log, state = measure(kind, flood, megabytes * 2**20)
        verdict = "met" if peak < MOST_MEMORY and log < MOST_LOG and state == "done" else "missed"
        seconds = time.monotonic() - started
        print(f"{name:30} {peak:4.0f} MB, largest log {log:.0f} MB, {state} in {seconds:.0f} s: {verdict}", flush=True)


if __name__ == "__main__":
    main()
