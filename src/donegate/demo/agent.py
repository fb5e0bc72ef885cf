"""An agent of kind `command` that replays script.toml. No model is involved."""

import os
import shlex
import sys
import tomllib
from pathlib import Path


def main() -> None:
    script = tomllib.loads(Path(__file__).with_name("script.toml").read_text(encoding="utf-8"))
    task, role = os.environ["DONEGATE_TASK"], os.environ["DONEGATE_ROLE"]
    prompt = sys.stdin.buffer.read().decode()
    # Like a model, it knows only what its prompt says: the last turn whose cue is in there is the one to play.
    turns = [turn for turn in script.get(task, {}).get(role, []) if turn.get("cue", "") in prompt]
    turn = turns[-1] if turns else script["otherwise"][role]
    for name, text in turn.get("files", {}).items():
        Path(name).write_text(text, encoding="utf-8")
    python = shlex.quote(sys.executable).replace("\\", "\\\\").replace('"', '\\"')
    sys.stdout.buffer.write(turn["say"].replace("PYTHON", python).encode() + b"\nCOST-USD: 0\n")


if __name__ == "__main__":
    main()
