"""Whether the user's environment has what a tree declares. In doubt it has, since a set-up needs the network."""

import json
import operator
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from donegate.repo.environments.interpreter import normalized

_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(\(?[<>=!~][^;#\\]*|@[^;]*)?(?:[#\\].*)?")
_REQUIREMENTS_FILE = re.compile(r"(requirements/)?[\w-]*requirements[\w-]*\.txt|requirements/[\w-]+\.txt")
_COMPARISONS = {"==": operator.eq, ">=": operator.ge, "~=": operator.ge, "<": operator.lt, "<=": operator.le}
_VERSION_FILE = re.compile(r"""\b(?:version[-_]file|write[-_]to)["']?\s*[=:]\s*["']([^"'\n]+\.py)["']""")


def read(path: Path) -> str:
    """The file's text; nothing if it cannot be read."""
    try:
        return path.read_bytes().decode("utf-8-sig", errors="replace")
    except OSError:
        return ""


def _table(path: Path, *keys: str) -> dict[str, Any]:
    """A table of a JSON or TOML file. A broken file is for the project's own tools to complain about."""
    try:
        found = (json.loads if path.suffix == ".json" else tomllib.loads)(read(path))
    except ValueError:
        return {}
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, dict) else {}


def project_name(root: Path) -> str:
    pyproject = root / "pyproject.toml"
    name = _table(pyproject, "project").get("name") or _table(pyproject, "tool", "poetry").get("name")
    older = re.search(r"""\bname\s*=\s*["']?([\w.-]+)""", read(root / "setup.cfg") + read(root / "setup.py"))
    return normalized(str(name or (older[1] if older else "")))


def version_files(root: Path) -> list[str]:
    """The files that the build settings say are generated from the version control's tags."""
    named = _VERSION_FILE.findall(read(root / "pyproject.toml") + read(root / "setup.py"))
    return [Path(name).as_posix() for name in named if not Path(name).is_absolute() and ".." not in name]


def lacks_python_packages(root: Path, paths: Collection[str], installed: Mapping[str, str]) -> bool:
    project = project_name(root)
    for group, line in _python_requirements(root, paths):
        found = _REQUIREMENT.fullmatch(line.strip())
        if not found or (name := normalized(found[1])) == project:
            continue
        # Of the tools for development, tests need only the runner and its plug-ins.
        needed = not group or "test" in group or ("dev" in group and name.startswith("pytest"))
        if needed and (name not in installed or not _satisfies(installed[name], found[2] or "")):
            return True
    return False


def _python_requirements(root: Path, paths: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each requirement with the name of its group, which is empty for those needed at run time."""
    pyproject = root / "pyproject.toml"
    groups = [("", _table(pyproject, "project").get("dependencies"))]
    groups += _table(pyproject, "project", "optional-dependencies").items()
    groups += _table(pyproject, "dependency-groups").items()
    poetry = _table(pyproject, "tool", "poetry", "dependencies")
    groups.append(("", [name for name, version in poetry.items() if name != "python" and isinstance(version, str)]))
    for path in filter(_REQUIREMENTS_FILE.fullmatch, paths):
        groups.append((re.sub(r"requirements|base|\.txt|[-_/]", "", path), read(root / path).splitlines()))
    for block in re.findall(r"^install_requires\s*=(.*(?:\n[ \t]+.*)*)", read(root / "setup.cfg"), re.MULTILINE):
        groups.append(("", block.splitlines()))
    for block in re.findall(r"\binstall_requires\s*=\s*\[(.*?)\]\s*[,)\n]", read(root / "setup.py"), re.DOTALL):
        groups.append(("", [text for _, text in re.findall(r"""(["'])(.*?)\1""", re.sub("#.*", "", block))]))
    for group, lines in groups:
        if isinstance(lines, list):
            yield from ((group, line) for line in lines if isinstance(line, str))


def _satisfies(version: str, specifiers: str) -> bool:
    if not re.fullmatch(r"\d+(\.\d+)*", version):
        return True
    bounds = re.findall(r"(==|>=|~=|<=|<)\s*(\d+(?:\.\d+)*)\s*(?:[,)]|$)", specifiers)
    return all(_COMPARISONS[sign](_numbers(version), _numbers(bound)) for sign, bound in bounds)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.sub(r"(\.0+)+$", "", version).split(".")]


def lacks_node_packages(root: Path, checkout: Path) -> bool:
    """Whether the checkout's node_modules lack a package that the tree at `root` declares or locks."""
    locked = _table(root / "package-lock.json", "packages")
    for section in ("dependencies", "devDependencies"):
        for name in _table(root / "package.json", section):
            manifest = checkout / "node_modules" / name / "package.json"
            entry = locked.get(f"node_modules/{name}")
            version = entry.get("version") if isinstance(entry, dict) else None
            if not manifest.exists() or (version and _table(manifest).get("version") != version):
                return True
    is_monorepo = "workspaces" in _table(root / "package.json") or (root / "pnpm-workspace.yaml").exists()
    return is_monorepo and not (checkout / "node_modules").exists()


def lacks_php_packages(root: Path, checkout: Path) -> bool:
    manifest = root / "composer.json"
    packages = [name for section in ("require", "require-dev") for name in _table(manifest, section) if "/" in name]
    installed = read(checkout / "vendor/composer/installed.json")
    needs_loader = bool(packages or _table(manifest, "autoload"))
    return (needs_loader and not installed) or any(f'"{name.lower()}"' not in installed for name in packages)
