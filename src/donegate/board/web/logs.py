"""The end of a step's log, for a person to read."""

from pathlib import Path

from donegate.agents.readable_log import readable

_READ_BYTES, _SHOWN = 512 * 1024, 20_000


def log_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            skipped = file.seek(max(file.seek(0, 2) - _READ_BYTES, 0))
            lines = file.read().decode(errors="replace").split("\n")
    except OSError:
        return ""
    if skipped and len(lines) > 1:
        del lines[0]
    text = readable(lines).strip()
    return f"[The start is in {path.name}.]\n{text[-_SHOWN:]}" if skipped or len(text) > _SHOWN else text
