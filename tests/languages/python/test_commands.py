import shlex

import pytest

from tests.support.detection import PYTEST_FILE, detect, shell, unittest_file

BUILT = '[build-system]\nrequires = ["hatchling"]\n[project]\nname = "kit"\n'
PIP = "python -m pip install "


@pytest.mark.parametrize(
    ("tests", "packages"),
    [
        (["tests/test_a.py"], []),
        (["tests/test_a.py"], ["tests"]),
        (["test_a.py", "test/test_b.py"], []),
        (["test.py"], []),
        (["tests/a_test.py", "tests/test_b.py"], []),
        (["tests/test_a.py", "tests/unit/test_b.py", "tests/my deep/er/test_c.py"], ["tests"]),
        (["src/kit/tests/test_a.py"], ["src/kit", "src/kit/tests"]),
    ],
)
def test_unittest_runs_every_test_once(tmp_path, tests, packages):
    files = {path: unittest_file(path) for path in tests} | {f"{folder}/__init__.py": "" for folder in packages}
    command = detect(tmp_path, files).test
    done = shell(tmp_path, command)
    assert "unittest" in command
    assert done.returncode == 0
    assert [done.stdout.count(f"ran {path}") for path in tests] == [1] * len(tests)


@pytest.mark.parametrize(
    "files",
    [
        {"test_a.py": PYTEST_FILE},
        {"tests.py": PYTEST_FILE},
        {"tests/test_a.py": "class TestIt:\n    def test_it(self):\n        assert True\n"},
        {"tests/test_a.py": "import pytest\n" + unittest_file("a")},
        {"tests/test_a.py": unittest_file("a"), "setup.cfg": "[tool:pytest]\n"},
        {"tests/test_a.py": unittest_file("a"), "requirements-dev.txt": "PyTest>=7\n"},
        {"tests/test_a.py": unittest_file("a"), "tests/conftest.py": ""},
        {"tests/test_a.py": "import kit\n" + PYTEST_FILE, "src/kit/__init__.py": ""},
    ],
)
def test_pytest_runs_where_it_is_wanted(tmp_path, files):
    assert "1 passed" in shell(tmp_path, detect(tmp_path, files).test).stdout


def test_unittest_imports_from_a_src_folder_that_nothing_installs(tmp_path):
    commands = detect(tmp_path, {"src/kit.py": "", "tests/test_a.py": "import kit\n" + unittest_file("a")})
    assert "ran a" in shell(tmp_path, commands.test).stdout


def test_no_tests_and_no_runner_give_no_command(tmp_path):
    files = {"pyproject.toml": BUILT, "kit/testing.py": "def helper(): ...\n", "examples/test_x.py": PYTEST_FILE}
    commands = detect(tmp_path, files)
    assert (commands.stacks, commands.test, commands.lint, commands.typecheck) == (("python",), None, None, None)


def test_django_runs_its_own_tests_unless_pytest_is_set_up_for_it(tmp_path):
    files = {"manage.py": "import django\n", "app/tests.py": unittest_file("a")}
    assert detect(tmp_path, files).test == "python manage.py test --noinput"
    assert "pytest" in detect(tmp_path, {"requirements.txt": "pytest-django\n"}).test


@pytest.mark.parametrize("setting", ["fix", "fix-only"])
def test_lint_reports_and_rewrites_nothing(tmp_path, setting):
    files = {"ruff.toml": f"{setting} = true\n", "kit.py": "import os\n", "Makefile": "lint:\n\truff check .\n"}
    done = shell(tmp_path, detect(tmp_path, files).lint)
    assert (done.returncode, (tmp_path / "kit.py").read_text()) == (1, "import os\n")


def test_tools_are_used_only_where_configured(tmp_path):
    files = {"kit/__init__.py": "", "tests/test_a.py": PYTEST_FILE, "tox.ini": "[flake8]\n", "mypy.ini": "[mypy]\n"}
    commands = detect(tmp_path, files)
    assert (commands.lint, commands.typecheck, commands.format) == ("flake8 kit tests", "python -m mypy kit", None)
    assert commands.setup == PIP + "flake8 mypy pytest"


@pytest.mark.parametrize(
    ("repository", "expected"),
    [
        ("{repo: 'https://github.com/pre-commit/mirrors-mypy', hooks: [{id: mypy}]}", " --ignore-missing-imports"),
        ("{repo: 'https://github.com/pre-commit/mirrors-mypy', hooks: [{id: mypy, args: []}]}", ""),
        ("{repo: local, hooks: [{id: mypy, args: [--strict, --ignore-missing-imports]}]}", " --ignore-missing-imports"),
        ("{repo: local, hooks: [{id: mypy}]}", ""),
        ("{hooks: [3, null]}, 7", ""),
    ],
)
def test_mypy_overlooks_untyped_packages_where_its_hook_does(tmp_path, repository, expected):
    files = {"kit/__init__.py": "", "mypy.ini": "[mypy]\n", ".pre-commit-config.yaml": f"repos: [{repository}]\n"}
    assert detect(tmp_path, files).typecheck == f"python -m mypy{expected} kit"


@pytest.mark.parametrize(
    ("files", "arguments"),
    [
        ({}, "pytest"),
        ({"requirements.txt": "a\n", "requirements-dev.txt": "pytest\n", "docs/requirements.txt": "b\n"},
         "-r requirements.txt -r requirements-dev.txt"),
        ({"pyproject.toml": BUILT + '[project.optional-dependencies]\ntest = ["pytest"]\ndev = ["x"]\ndocs = ["y"]\n'},
         "-e .[test]"),
        ({"pyproject.toml": BUILT + '[dependency-groups]\ndev = [{include-group = "a"}]\na = ["pytest>=8"]\n'},
         "-e . pytest>=8"),
        ({"pyproject.toml": '[project]\nname = "kit"\ndependencies = ["a>1"]\n'}, "a>1 pytest"),
        ({"setup.py": 'from setuptools import setup\nE = {"testing": ["pytest"]}\nsetup(extras_require=E)\n'},
         "-e .[testing]"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.9"\na = "^0.4.1"\nb = {version = "~2.1"}\n'},
         "a>=0.4.1,<0.5 b>=2.1,<2.2 pytest"),
        ({"pytest.ini": "[pytest]\naddopts = --cov=kit\n"}, "pytest pytest-cov"),
    ],
)  # fmt: skip
def test_setup_installs_what_the_tests_need(tmp_path, files, arguments):
    commands = detect(tmp_path, {"kit.py": "", "tests/test_a.py": PYTEST_FILE, **files})
    assert shlex.split(commands.setup) == (PIP + arguments).split()


@pytest.mark.parametrize(
    ("backend", "code", "settings", "arguments"),
    [
        ("hatchling.build", "api/app.py", "", "flask pytest"),
        ("flit_core.buildapi", "api/app.py", "", "flask pytest"),
        ("poetry.core.masonry.api", "api/app.py", "", "flask pytest"),
        ("uv_build", "api/app.py", "", "flask pytest"),
        ("hatchling.build", "web_shop/__init__.py", "", "-e . pytest"),
        ("hatchling.build", "src/Web_Shop/__init__.py", "", "-e . pytest"),
        ("flit_core.buildapi", "web_shop.py", "", "-e . pytest"),
        ("flit_core.buildapi", "src/web/shop/__init__.py", "", "-e . pytest"),
        ("hatchling.build", "api/app.py", '[tool.hatch.build.targets.wheel]\npackages = ["api"]', "-e . pytest"),
        ("poetry.core.masonry.api", "api/app.py", '[tool.poetry]\npackages = [{include = "api"}]', "-e . pytest"),
        ("setuptools.build_meta", "api/app.py", "", "-e . pytest"),
    ],
)
def test_a_project_is_installed_only_if_its_backend_finds_a_package(tmp_path, backend, code, settings, arguments):
    project = '[project]\nname = "web-shop"\ndependencies = ["flask"]\n'
    pyproject = f'[build-system]\nbuild-backend = "{backend}"\n{project}{settings}\n'
    commands = detect(tmp_path, {"pyproject.toml": pyproject, code: "", "tests/test_a.py": PYTEST_FILE})
    assert commands.setup == PIP + arguments


def test_nothing_to_install_gives_no_setup(tmp_path):
    assert detect(tmp_path, {"test_a.py": unittest_file("a"), "requirements.txt": "# none\n"}).setup is None


@pytest.mark.parametrize(
    ("lock", "text", "setup"),
    [
        ("uv.lock", 'name = "ruff"', "uv sync --locked --active --inexact --group=style"),
        ("poetry.lock", 'name = "ruff"', "poetry install --no-interaction"),
        (
            "pdm.lock",
            'metadata.groups = ["style"]\nname = "ruff"',
            "pdm install --check --frozen-lockfile --with=style",
        ),
        ("pylock.toml", 'name = "ruff"', "uv pip install -r pylock.toml && uv pip install --no-deps -e ."),
        ("Pipfile.lock", '{"develop": {"ruff": {}}}', f"pipenv verify && pipenv sync --dev && {PIP}--no-deps -e ."),
    ],
)
def test_a_lock_is_installed_by_its_own_tool_with_the_group_that_has_the_linter(tmp_path, lock, text, setup):
    settings = BUILT + '[dependency-groups]\nstyle = ["ruff"]\ndocs = ["sphinx"]\n[tool.ruff]\n'
    assert detect(tmp_path, {"pyproject.toml": settings, "kit.py": "", lock: text}).setup == setup


def test_a_path_dependency_is_not_looked_for_in_the_index(tmp_path):
    settings = BUILT + 'dependencies = ["lib"]\n[tool.uv.sources]\nlib = {path = "../lib", editable = true}\n'
    assert detect(tmp_path, {"pyproject.toml": settings, "kit.py": ""}).setup == PIP + "-e ./../lib -e ."


@pytest.mark.parametrize(
    ("files", "packages"),
    [
        ({"pyproject.toml": "[tool.flake8]\nmax-line-length = 99\n"}, "flake8 flake8-pyproject"),
        ({"tox.ini": "[flake8]\n[testenv:lint]\ndeps =\n  flake8==7\n  flake8-a\n  other\n"}, "flake8==7 flake8-a"),
        (
            {".flake8": "", ".pre-commit-config.yaml": "additional_dependencies: ['flake8-a==1', b]"},
            "flake8 flake8-a==1",
        ),
        (
            {".flake8": "", ".pre-commit-config.yaml": "additional_dependencies:\n - flake8-a\n- id: b"},
            "flake8 flake8-a",
        ),
    ],
)
def test_a_linter_comes_with_the_plug_ins_that_the_project_runs_it_with(tmp_path, files, packages):
    assert detect(tmp_path, {"kit.py": "", **files}).setup == PIP + packages
