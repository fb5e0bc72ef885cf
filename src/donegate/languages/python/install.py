"""The command that installs a Python project's dependencies, and those of its tests, into the active environment."""

import ast
import contextlib
import posixpath
import re
import shlex
from collections.abc import Iterable, Mapping

from donegate.languages.data_files import Document, array, dig, strings, table
from donegate.languages.dev_dependencies import package_name
from donegate.languages.project_folder import ProjectFolder
from donegate.languages.python import locks
from donegate.languages.python.manifests import is_requirements, requirement_lines

_TESTS = re.compile(r"(?<![a-z])(tests?|testing)(?![a-z])")
_DEVELOPMENT = re.compile(r"(?<![a-z])(dev|develop|development|local)(?![a-z])")
_TYPES = re.compile(r"(?<![a-z])(mypy|types?|typing|typechecks?)(?![a-z])")
_RUNTIME_FILES = ("requirements.txt", "requirements/base.txt", "requirements/common.txt", "requirements.in")
_NAME = re.compile(r"[a-z0-9][a-z0-9-]*")
_HOOK_DEPENDENCIES = re.compile(r"additional_dependencies:\s*(\[[^]]*\]|(?:\s*- [^:\n]*$)+)", re.MULTILINE)
_LINTERS_WITH_PLUGINS = {"flake8", "pylint"}
# The backends that go by the project's name, unless one of these keys under [tool] tells them otherwise.
_SAYS_WHAT_TO_SHIP = {
    "hatchling": [("hatch", "build")],
    "flit_core": [("flit", "module"), ("flit", "metadata")],
    "poetry": [("poetry", "packages"), ("poetry", "include"), ("poetry", "build")],
    "uv_build": [("uv", "build-backend")],
}

_Lists = dict[str, list[str]]
_Key = tuple[str, str]  # "extra", "group" or "file", and its name.


class Requirements:
    """Everything that a project declares: for itself, and in named extras, groups and files."""

    def __init__(self, project: ProjectFolder) -> None:
        self._project = project
        self._pyproject = pyproject = project.document("pyproject.toml")
        poetry, cfg, script = table(pyproject, "tool", "poetry"), project.document("setup.cfg"), _setup_call(project)
        pipfile = project.document("Pipfile")
        self._runtime = [
            *strings(pyproject, "project", "dependencies"),
            *_from_table(table(poetry, "dependencies")),
            *_from_table(table(pipfile, "packages")),
            *strings(cfg, "options", "install_requires"),
            *strings(script, "install_requires"),
        ]
        self._extras: _Lists = _lists(
            table(pyproject, "project", "optional-dependencies")
            | table(cfg, "options.extras_require")
            | table(script, "extras_require")
        )
        self._groups: _Lists = {}
        for source in (
            {name: _group(pyproject, name) for name in table(pyproject, "dependency-groups")},
            {name: _from_table(table(group, "dependencies")) for name, group in table(poetry, "group").items()},
            _lists(table(pyproject, "tool", "pdm", "dev-dependencies")),
            {"dev": strings(pyproject, "tool", "uv", "dev-dependencies")},
            {"dev": _from_table(table(poetry, "dev-dependencies") | table(pipfile, "dev-packages"))},
            {"test": strings(cfg, "options", "tests_require") + strings(script, "tests_require")},
            {"test": strings(pyproject, "tool", "hatch", "envs", "test", "dependencies")},
        ):
            for name, entries in source.items():
                self._groups.setdefault(name, []).extend(entries)
        self._files = {
            path: requirement_lines(project.text(path))
            for path in project.matching(r"((requirements|tests?)/)?[^/]+\.(txt|in)")
            if is_requirements(path) and "constraints" not in path
            if not (path.endswith(".in") and project.has(path.removesuffix("in") + "txt"))
        }
        self._runtime_file = next((path for path in _RUNTIME_FILES if path in self._files), None)
        self._lists: dict[_Key, list[str]] = {}  # Those from which the ones for tests are chosen.
        for kind, named in (("extra", self._extras), ("group", self._groups), ("file", self._files)):
            self._lists |= {(kind, name): entries for name, entries in named.items() if entries}
        self._lists.pop(("file", self._runtime_file or ""), None)
        lists = (self._runtime, *self._extras.values(), *self._groups.values(), *self._files.values())
        self.names = _names(entry for entries in lists for entry in entries)

    @property
    def installable(self) -> bool:
        tool = table(self._pyproject, "tool")
        if dig(tool, "uv", "package") is False or dig(tool, "poetry", "package-mode") is False:
            return False
        if re.search(r"\b(setuptools|distutils)\b", self._project.text("setup.py")):
            return True
        named = dig(self._pyproject, "project", "name") or dig(tool, "poetry", "name") or dig(tool, "flit")
        if "build-system" in self._pyproject:
            has_code = self._project.matching(r"(?!tests?/).*\.(py|pyx|rs|c|cpp)")
            if self._lacks_its_package():
                return False
            return bool(has_code and (named or dig(self._project.document("setup.cfg"), "metadata", "name")))
        # Without a build system pip guesses at the packages, which is safe only for a src layout.
        return bool(dig(self._pyproject, "project", "name") and self._project.matching(r"src/[^/]+/__init__\.py"))

    def _lacks_its_package(self) -> bool:
        """Whether the backend would look for a package of the project's name, and fail. So it is with applications."""
        backend = str(dig(self._pyproject, "build-system", "build-backend")).partition(".")[0]
        if backend not in _SAYS_WHAT_TO_SHIP or self._project.has("hatch.toml"):
            return False
        if any(dig(self._pyproject, "tool", *keys) for keys in _SAYS_WHAT_TO_SHIP[backend]):
            return False
        name = dig(self._pyproject, "project", "name") or dig(self._pyproject, "tool", "poetry", "name")
        module = "[-_./]+".join(map(re.escape, re.split(r"[-_.]+", str(name))))
        return not self._project.matching(rf"(?i)([^/]+/)?{module}(\.py|(-stubs)?/.*)")

    def install(self, tools: set[str]) -> str | None:
        """The command that also provides `tools`; None when there is nothing to install."""
        chosen = _choose(self._lists, tools)
        return self._install_locked(chosen, tools) or self._install_with_pip(chosen, tools)

    def _install_locked(self, chosen: list[_Key], tools: set[str]) -> str | None:
        """A tool comes from the lock wherever some extra or group has it."""
        chosen = list(chosen)
        for tool in sorted(tools):
            having = [key for key, entries in self._lists.items() if key[0] != "file" and tool in _names(entries)]
            if having and set(having).isdisjoint(chosen):
                chosen.append(min(having, key=lambda key: len(self._lists[key])))
        wanted = locks.Wanted(_of_kind("extra", chosen), _of_kind("group", chosen), self.installable)
        locked = locks.locked_install(self._project, wanted)
        if locked is None:
            return None
        needed = _names(entry for key in chosen for entry in self._lists[key]) | tools | self._plugins(tools)
        itself = _names(strings([dig(self._pyproject, "project", "name")]))
        unlocked = [self.as_declared(name) for name in sorted(needed - locked.names - itself) if _NAME.fullmatch(name)]
        if not unlocked:
            return locked.command
        return f"{locked.command} && {locks.beside_the_lock(locked.pip, unlocked)}"

    def _install_with_pip(self, chosen: list[_Key], tools: set[str]) -> str | None:
        extras = _of_kind("extra", chosen)
        files = [path for path in (self._runtime_file, *_of_kind("file", chosen)) if path and self._files[path]]
        listed = [entry for group in _of_kind("group", chosen) for entry in self._groups[group]]
        if not self.installable:
            listed = self._runtime + [entry for extra in extras for entry in self._extras[extra]] + listed
        provided = _names([*self._runtime, *listed, *(entry for key in chosen for entry in self._lists[key])])
        provided |= _names(entry for path in files for entry in self._files[path])
        listed += map(self.as_declared, sorted((tools | self._plugins(tools)) - provided))

        # One hash makes pip demand them of everything else in the same call.
        hashed = [path for path in files if any("--hash" in line for line in self._files[path])]
        calls = [_pip(["--require-hashes", "-r", path]) for path in hashed]
        arguments = self._local_sources(provided)
        if self.installable and self._runtime_file in hashed and not extras:
            calls.append(_pip(["--no-deps", "-e", "."]))
        elif self.installable:
            arguments += ["-e", f".[{','.join(extras)}]" if extras else "."]
        arguments += [word for path in files if path not in hashed for word in ("-r", path)]
        arguments += dict.fromkeys(listed)
        if arguments:
            calls.append(locks.beside_the_lock(locks.PIP, arguments) if hashed else _pip(arguments))
        return " && ".join(calls) or None

    def _local_sources(self, needed: set[str]) -> list[str]:
        """uv's path dependencies. pip does not read them, and would fetch a stranger's package of the same name."""
        words = []
        for name, source in table(self._pyproject, "tool", "uv", "sources").items():
            path = dig(source, "path")
            if isinstance(path, str) and package_name(name) in needed:
                words += ["-e"] if dig(source, "editable") else []
                words.append(posixpath.join(".", path))
        return words

    def with_plugins(self, tools: set[str]) -> list[str]:
        """The tools as declared, and their plug-ins."""
        return [self.as_declared(name) for name in sorted(tools | self._plugins(tools))]

    def _plugins(self, tools: set[str]) -> set[str]:
        """Those that the project names anywhere for a linter. Without them it would misread its settings."""
        prefixes = tuple(f"{tool}-" for tool in tools & _LINTERS_WITH_PLUGINS)
        if not prefixes:
            return set()
        plugins = {name for name in self.names | _names(self._for_other_environments()) if name.startswith(prefixes)}
        if "flake8" in tools and dig(self._pyproject, "tool", "flake8"):  # By itself it does not read that table.
            plugins.add("flake8-pyproject")
        return plugins

    def _for_other_environments(self) -> list[str]:
        """What tox and pre-commit install, which is where many projects run their linter."""
        entries = [
            entry for section in self._project.document("tox.ini").values() for entry in strings(section, "deps")
        ]
        for block in _HOOK_DEPENDENCIES.findall(self._project.text(".pre-commit-config.yaml")):
            entries += re.findall(r"[A-Za-z][^\s,'\"\]]*", re.sub("#.*", "", block))
        return entries

    def as_declared(self, name: str) -> str:
        """The package at the version that the project asks for anywhere."""
        lists = list(self._lists.values())
        if name.partition("-")[0] in _LINTERS_WITH_PLUGINS:
            lists.append(self._for_other_environments())
        entries = (entry for entries in lists for entry in entries if package_name(entry) == name)
        return next(entries, name).partition(" --hash")[0].strip()


def _of_kind(kind: str, keys: list[_Key]) -> list[str]:
    return [name for its_kind, name in keys if its_kind == kind]


def _choose(lists: Mapping[_Key, list[str]], tools: set[str]) -> list[_Key]:
    """The lists for tests; those for development only in their place, since they often hold much else."""
    chosen = [key for key in lists if _TESTS.search(key[1].lower())]
    exact = [key for key in chosen if key[0] == "file" or _TESTS.fullmatch(key[1].lower())]
    chosen = exact or chosen
    if not chosen or ("pytest" in tools and not any("pytest" in _names(lists[key]) for key in chosen)):
        chosen += [key for key in lists if _DEVELOPMENT.search(key[1].lower()) and key not in chosen]
    if tools & {"mypy", "pyright"}:
        chosen += [key for key in lists if _TYPES.search(key[1].lower()) and key not in chosen]
    return chosen


def _pip(words: list[str]) -> str:
    """Not quietly, since pip would then not say whose build failed."""
    return f"{locks.PIP} install {shlex.join(words)}"


def _names(entries: Iterable[str]) -> set[str]:
    return set(map(package_name, entries))


def _lists(source: Document) -> _Lists:
    return {name: strings(entries) for name, entries in source.items() if isinstance(name, str)}


def _group(pyproject: Document, name: str) -> list[str]:
    """A dependency group with those that it includes, spelled out, since only a recent pip reads groups."""
    groups = [name]
    for group in groups:
        included = (dig(entry, "include-group") for entry in array(pyproject, "dependency-groups", group))
        groups += [other for other in included if isinstance(other, str) and other not in groups]
    return [entry for group in groups for entry in strings(pyproject, "dependency-groups", group)]


def _setup_call(project: ProjectFolder) -> Document:
    """The literal arguments in setup.py, also where a variable holds them."""
    try:
        nodes = list(ast.walk(ast.parse(project.text("setup.py").removeprefix("\ufeff"))))
    except (SyntaxError, ValueError, RecursionError):
        return {}
    variables = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
    arguments = {}
    for node in nodes:
        if isinstance(node, ast.keyword) and node.arg:
            with contextlib.suppress(ValueError, TypeError):
                arguments[node.arg] = ast.literal_eval(variables.get(ast.unparse(node.value), node.value))
    return arguments


def _from_table(packages: Document) -> list[str]:
    """Poetry's or Pipenv's `name = "constraint"` entries, as pip spells them."""
    entries = []
    for name, value in packages.items():
        if name == "python" or dig(value, "optional"):
            continue
        extras = f"[{','.join(strings(value, 'extras'))}]" if strings(value, "extras") else ""
        version = value if isinstance(value, str) else str(dig(value, "version") or "")
        markers = f"; {dig(value, 'markers')}" if dig(value, "markers") else ""
        if path := dig(value, "path"):
            entries.append(f"./{path}{extras}")
        elif url := dig(value, "git"):
            revision = next((f"@{value[key]}" for key in ("rev", "ref", "tag", "branch") if key in value), "")
            entries.append(f"{name}{extras} @ git+{url}{revision}")
        else:
            constraints = [] if "|" in version else filter(None, map(_constraint, version.split(",")))
            entries.append(f"{name}{extras}{','.join(constraints)}{markers}")
    return entries


def _constraint(text: str) -> str:
    text = text.replace(" ", "")
    if ranged := re.fullmatch(r"([~^])(\d+(?:\.\d+)*)(.*)", text):
        numbers = [int(number) for number in ranged[2].split(".")]
        first_set = next((index for index, number in enumerate(numbers) if number), len(numbers) - 1)
        place = first_set if ranged[1] == "^" else min(1, len(numbers) - 1)
        return f">={ranged[2]}{ranged[3]},<{'.'.join(map(str, [*numbers[:place], numbers[place] + 1]))}"
    return f"=={text}" if text[:1].isdigit() else "" if text == "*" else text
