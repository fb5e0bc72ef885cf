"""Real repositories, each with a small task whose checks are written as a model writes them: one for each test."""

from dataclasses import dataclass, field

CHECKS = 10


@dataclass(frozen=True)
class RealProject:
    """The texts are templates: of `$name`, the task's new function, of `$n`, a check's number, and of `$factor`."""

    name: str  # As on GitHub.
    commit: str
    setup: str  # What a user has done in the checkout.
    source: dict[str, str]  # What the builder appends to each file.
    test_file: str
    header: str
    test: str
    check: str
    footer: str = ""
    listed_test: str = ""  # Where the file has to list its tests: a line for each, which `$listed` in `footer` holds.
    registration: str = ""  # A shell line, where the test file has to be listed.
    waiting: dict[str, str] = field(default_factory=dict)  # Tests that make the suite take a minute, and cost no CPU.


def _python(name: str, commit: str, tools: str, module: str, path: str, waiting: dict[str, str]) -> RealProject:
    return RealProject(
        name,
        commit,
        setup=f"python3 -m venv .venv && .venv/bin/pip install -q -e . pytest {tools}",
        source={path: "\n\ndef $name(n: int) -> int:\n    return n * $factor\n"},
        test_file="tests/test_$name.py",
        header=f"import {module}\n",
        test=f"\n\ndef test_${{name}}_$n():\n    assert {module}.$name($n) == $n + $n\n",
        check="python -m pytest -q tests/test_$name.py::test_${name}_$n",
        waiting=waiting,
    )


def _typescript(name: str, commit: str, path: str, module: str = "../src") -> RealProject:
    return RealProject(
        name,
        commit,
        # The pnpm on PATH is measured, and no other version is fetched.
        setup="npm pkg delete packageManager && git commit -qam 'Unpin pnpm' && pnpm install --frozen-lockfile",
        source={path: "\nexport function $name(n: number): number {\n  return n * $factor;\n}\n"},
        test_file="test/$name.test.ts",
        header=f'import {{ expect, test }} from "vitest";\nimport * as subject from "{module}";\n',
        test='\ntest("$name of $n works", () => {\n  expect(subject.$name($n)).toBe($n + $n);\n});\n',
        check='pnpm exec vitest run test/$name.test.ts -t "$name of $n works"',
    )


_WAITING = """\
import time

import pytest


@pytest.mark.parametrize("n", range(120))
def test_waits(n):
    time.sleep(0.5)
"""

PROJECTS = {
    "sqlparse": _python(
        "andialbrecht/sqlparse",
        "8f978ca",
        "ruff",
        "sqlparse.utils",
        "sqlparse/utils.py",
        {"tests/test_waiting.py": _WAITING},
    ),
    "ufo": _typescript("unjs/ufo", "11308c0", "src/query.ts"),
    # Unity cannot run one case of a program, so these checks share a command.
    "cjson": RealProject(
        "DaveGamble/cJSON",
        "a78d975",
        setup="true",
        source={
            "cJSON.c": "\nCJSON_PUBLIC(int) $name(int n);\n"
            "CJSON_PUBLIC(int) $name(int n)\n{\n    return n * $factor;\n}\n"
        },
        test_file="tests/${name}_tests.c",
        header='#include "unity/src/unity.h"\n#include "common.h"\n',
        test="\nstatic void ${name}_of_$n(void)\n{\n    TEST_ASSERT_EQUAL_INT($n + $n, $name($n));\n}\n",
        listed_test="    RUN_TEST(${name}_of_$n);\n",
        footer="\nint CJSON_CDECL main(void)\n{\n    UNITY_BEGIN();\n$listed    return UNITY_END();\n}\n",
        registration="sed -i 's/^        minify_tests$$/&\\n        ${name}_tests/' tests/CMakeLists.txt",
        check="cmake -S . -B build && cmake --build build && ctest --test-dir build -R ${name}_tests",
    ),
    "itsdangerous": _python(
        "pallets/itsdangerous",
        "672971d",
        "freezegun ruff mypy",
        "itsdangerous.encoding",
        "src/itsdangerous/encoding.py",
        {},
    ),
    # The gate was not tuned on these three.
    "humanize": _python(
        "python-humanize/humanize",
        "c3a124c",
        "freezegun pytest-benchmark pytest-codspeed pytest-cov ruff mypy",
        "humanize.lists",
        "src/humanize/lists.py",
        {},
    ),
    "scule": _typescript("unjs/scule", "8f56148", "src/index.ts"),
    "uuid": RealProject(
        "google/uuid",
        "2d3c2a9",
        setup="true",
        source={"util.go": "\nfunc $name(n int) int {\n\treturn n * $factor\n}\n"},
        test_file="${name}_test.go",
        header='package uuid\n\nimport "testing"\n',
        test="\nfunc Test_${name}_$n(t *testing.T) {\n\tif $name($n) != $n+$n {\n\t\tt.Fail()\n\t}\n}\n",
        check="go test -run '^Test_${name}_$n$$' .",
    ),
}
# Each task has a source file of its own, so that many are independent.
APART = {
    "sqlparse": _python("andialbrecht/sqlparse", "8f978ca", "ruff", "sqlparse.$name", "sqlparse/$name.py", {}),
    "ufo": _typescript("unjs/ufo", "11308c0", "src/$name.ts", "../src/$name"),
}
