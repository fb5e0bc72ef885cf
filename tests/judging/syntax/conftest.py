import os
from pathlib import Path

import pytest

_GO_CACHE = os.environ.get("GOCACHE", str(Path.home() / ".cache" / "go-build"))


@pytest.fixture(autouse=True)
def warm_go_cache(monkeypatch):
    """Under a fresh home, Go would compile its standard library for each test."""
    monkeypatch.setenv("GOCACHE", _GO_CACHE)
