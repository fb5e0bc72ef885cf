from pathlib import Path

import pytest

from donegate.taskfiles.queue import Queue
from tests.support.repos import write_files


@pytest.fixture
def plan(tmp_path, monkeypatch):
    """Writes a task file, and the files beside it, and reads it."""
    monkeypatch.chdir(tmp_path)

    def read(text, name="plan.md", format=None, **beside):
        path = Path(name)
        write_files(path.parent, {f"{stem}.md": content for stem, content in beside.items()})
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return Queue.find(path, tmp_path, format)

    return read
