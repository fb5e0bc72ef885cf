"""A workspace's virtual environment, which takes every install.

It sees the user's packages, unless the set-up installs a lock. Then it is bare, and holds that and nothing else.
"""

import os
import shlex
from collections.abc import Collection, Mapping
from pathlib import Path

from donegate.languages.installation import Layer, Needs
from donegate.languages.project_folder import ProjectFolder
from donegate.languages.python import locks
from donegate.languages.python.environment import imports, interpreter
from donegate.languages.python.environment.interpreter import Interpreter, distributions, venv_name
from donegate.languages.python.environment.tools import fetch_managers_on_use, tools_started
from donegate.languages.python.install import Requirements
from donegate.system.file_tree import Tree
from donegate.system.process import Shell


class PythonLayer(Layer):
    def __init__(self, base: Interpreter | None, checkout: Path, workspace: Path, folder: Path, startup: Path) -> None:
        """`base` is the user's Python, if there is one. Every Python in the workspace loads what is in `startup`."""
        self._base, self._checkout, self._workspace = base, checkout, workspace
        self._folder, self._startup = folder, startup
        self._managers = startup.with_name("managers")

    def places(self) -> list[Path]:
        return [self._folder]

    def read_only(self) -> list[Path]:
        return [self._folder, self._startup]

    def make(self, made: Collection[str]) -> bool:
        if self._base is None:
            return False
        is_new = not (self._folder / "pyvenv.cfg").exists()
        if is_new:
            interpreter.make_layer(self._folder, self._base, self._startup)
        elif interpreter.is_bare(self._folder):
            interpreter.lend_pip(self._folder, self._base, self._startup)
        sites = self._sites(made)
        imports.write_startup(self._startup, self._checkout, self._workspace, self._base.folders(), sites)
        return is_new

    def _sites(self, made: Collection[str]) -> list[Path]:
        own = list(self._in_use(made).glob("lib/*/site-packages"))
        if self._base is None or interpreter.is_bare(self._in_use(made)):
            return own
        return [*own, *map(Path, self._base.sites)]

    def before_setup(self, setup: str) -> None:
        if self._base is None or not locks.installs_a_lock(setup):
            return
        if not interpreter.is_bare(self._folder):
            interpreter.make_bare_layer(self._folder, self._base, self._startup)
            self.make(())
        fetch_managers_on_use(setup, self._base, self._managers)

    def tools(self, needs: Needs) -> list[str]:
        return sorted(self._started(needs))

    def _started(self, needs: Needs) -> dict[str, bool]:
        """Beside a lock the test runner counts too: one from elsewhere on PATH would bring its own packages."""
        if self._base is None:
            return {}
        lines = [*needs.checkers, needs.test] if locks.installs_a_lock(needs.setup) else needs.checkers
        return tools_started(lines, needs.tree)

    def install_for_tools(self, needs: Needs, made: Collection[str], shell: Shell) -> str | None:
        started = self._started(needs)
        if not started:
            return None
        is_locked = locks.installs_a_lock(needs.setup)
        lacking = set(started) - {name for name, _, _ in distributions(self._sites(made))}
        for tool in sorted(lacking):
            is_program = not is_locked and not started[tool]
            if is_program and shell.run([tool, "--version"], timeout=120).ok:
                lacking.remove(tool)
        if not lacking:
            return None
        wanted = Requirements(ProjectFolder(needs.tree)).with_plugins(lacking)
        if self._base and interpreter.is_bare(self._in_use(made)):
            interpreter.lend_pip(self._in_use(made), self._base, self._startup)
        if is_locked:
            return locks.beside_the_lock(locks.PIP, wanted)
        return f"{locks.PIP} install {shlex.join(wanted)}"

    def _in_use(self, made: Collection[str]) -> Path:
        """The virtual environment that the set-up made, if it made one."""
        if made and (name := venv_name(self._workspace)) and name in made:
            return self._workspace / name
        return self._folder

    def programs(self, made: Collection[str]) -> list[Path]:
        if self._base is None:
            return []
        fetched = [self._managers / "bin"] if self._managers.exists() else []
        return [self._in_use(made) / "bin", *fetched]

    def variables(self, made: Collection[str], inherited: Mapping[str, str]) -> dict[str, str]:
        if self._base is None:
            return {}
        entries = list(filter(None, inherited.get("PYTHONPATH", "").split(os.pathsep)))
        if entries and interpreter.is_bare(self._folder):
            entries = [entry for entry in entries if not self._is_other_environment(Path(entry))]
        path = os.pathsep.join([str(self._startup), *entries])
        variables = {"VIRTUAL_ENV": str(self._in_use(made)), "PYTHONPATH": path}
        if interpreter.is_bare(self._folder):
            # Most installers of locks compile nothing, so each start would compile all that it imports. None of the
            # user's packages is in reach, and a checkout removes the tree's bytecode.
            variables["PYTHONDONTWRITEBYTECODE"] = ""
        return variables

    def _is_other_environment(self, folder: Path) -> bool:
        return folder.is_absolute() and not folder.is_relative_to(self._workspace) and any(folder.glob("*.dist-info"))

    def verify(self, shell: Shell, tree: Tree) -> None:
        if self._base:
            imports.verify(shell, imports.top_level_packages(tree), self._checkout, self._base.folders())

    def is_litter(self, path: str) -> bool:
        return path.endswith("__pycache__")

    def is_inert(self, path: str) -> bool:
        """`pip install .` leaves such a folder, and nothing imports from it."""
        return any((self._workspace / path).glob("bdist.*"))
