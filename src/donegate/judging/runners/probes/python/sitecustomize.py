"""Loaded by every Python that the test command starts. Attaches a probe when pytest or unittest is imported."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing typing would slow the start of every process.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

_HERE = os.path.dirname(os.path.abspath(__file__))
_PROBES = {"_pytest.config": "donegate_pytest", "unittest": "donegate_unittest"}


def _load(name: str) -> ModuleType:
    """Import a probe, whatever the project has done to sys.path by now."""
    sys.path.insert(0, _HERE)
    try:
        return __import__(name)
    finally:
        sys.path.remove(_HERE)


class _AttachOnImport:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name not in _PROBES:
            return None
        from importlib.machinery import PathFinder, SourceFileLoader

        spec = PathFinder.find_spec(name, path)
        if spec is None or not isinstance(spec.loader, SourceFileLoader):
            return None

        class Loader(SourceFileLoader):
            def exec_module(self, module: ModuleType) -> None:
                super().exec_module(module)
                _load(_PROBES[name]).attach(module)

        spec.loader = Loader(name, spec.loader.path)
        return spec


def _is_unittest_script(path: str) -> bool:
    if not path.endswith(".py") or not os.path.isfile(path):
        return False
    with open(path, "rb") as script:
        source = script.read()
    return b"unittest.main(" in source and b"TestCase" in source


def _run_next_sitecustomize() -> None:
    """Python imports only the first one on its path, and the project or its workspace may have another."""
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


try:
    _run_next_sitecustomize()
finally:
    if os.environ.get("DONEGATE_PROBES") and sys.version_info[:2] > (3, 7):
        sys.meta_path.insert(0, _AttachOnImport())
        if _is_unittest_script(getattr(sys, "argv", [""])[0]):
            __import__("unittest")
            _load("donegate_unittest").watch_script(sys.argv[0])
