"""Where a task's logs are."""

import re
from pathlib import Path

from donegate.core.events import Task


def log_folder(state: Path, task: Task) -> Path:
    name = re.sub(r"[^\w-]+", "-", task.item.id)[:40]
    return state / "logs" / f"{name}-{task.key[:6]}"
