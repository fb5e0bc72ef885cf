"""An agent of kind `command`. It plays the next turn of its script for this task and role, and records the call."""

import json
import os
import subprocess
import sys
from pathlib import Path

folder = Path(sys.argv[1])
task, role = os.environ["DONEGATE_TASK"], os.environ["DONEGATE_ROLE"]
calls = folder / "calls.jsonl"
earlier = [json.loads(line) for line in calls.read_text().splitlines() if line.endswith("}")] if calls.exists() else []
with calls.open("a") as file:
    setting = {"tier": os.environ["DONEGATE_TIER"], "model": os.environ["DONEGATE_MODEL"], "as": sys.argv[2:]}
    call = {"task": task, "role": role, "prompt": sys.stdin.read(), "pid": os.getpid(), **setting}
    file.write(json.dumps(call) + "\n")

script = json.loads((folder / "script.json").read_text())
turns = script.get(task, {}).get(role) or script.get("*", {}).get(role) or script["default"][role]
turn = turns[min(sum((call["task"], call["role"]) == (task, role) for call in earlier), len(turns) - 1)]
for name, text in turn.get("files", {}).items():
    if text is None:
        Path(name).unlink(missing_ok=True)
    else:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
        if text.startswith("#!"):
            Path(name).chmod(0o755)
if "sh" in turn:
    subprocess.run(turn["sh"], shell=True, env={**os.environ, "SHARED": str(folder)})
print(turn.get("say", ""))
sys.exit(turn.get("exit", 0))
