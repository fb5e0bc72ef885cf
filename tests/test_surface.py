"""What users' programs may rely on. Each line of `surface.txt` is a promise: see docs/reference/stability.md."""

import asyncio
import inspect
import json
import re
from pathlib import Path

import click
from ruamel.yaml import YAML

import donegate
from donegate.cli import COMMANDS, group
from donegate.mcp_server import server
from tests.docs import references
from tests.support.plans import NAME, PLAN, SCRIPT, SUBTASK
from tests.support.queues import PROJECT, checks, function_build, function_checks
from tests.support.swarms import Swarm, report

PROMISED = Path(__file__).with_name("surface.txt")
TASKS = "- [ ] T1 | . | Add double\n- [ ] T2 | . | Name it (decision)\n"
CRITERIA = '[[indicator]]\nname = "documented"\nfile = "ABSENT.md"\n'
# The receipt is a stored format, with fixtures of its own. The keys of `explanations` are values.
OPAQUE = ("receipt", "explanations")


def command_line():
    top = click.Context(group)
    for name in COMMANDS:
        yield f"command {name}"
        for option in (p for p in group.get_command(top, name).params if isinstance(p, click.Option)):
            yield f"command {name} {option.opts[0]}"
            yield from (f"command {name} {option.opts[0]} {value}" for value in getattr(option.type, "choices", ()))


def other_interfaces():
    yield from (f"config {key}" for key in re.findall(r"(?m)^\| `([\w.]+)` \|", references.key_table()))
    for name in donegate.__all__:
        offered = getattr(donegate, name)
        parts = inspect.signature(offered).parameters if inspect.isfunction(offered) else ()
        yield f"python {name}"
        yield from (f"python {name} {part}" for part in parts or getattr(offered, "__struct_fields__", ()))
    for tool in asyncio.run(server().list_tools()):
        yield from (f"mcp {tool.name} {argument}" for argument in tool.input_schema["properties"])
    yield from (f"action {name}" for name in YAML().load(PROMISED.parents[1] / "action.yml")["inputs"])


def fields(value, path=""):
    if isinstance(value, list):
        for element in value:
            yield from fields(element, f"{path}[]")
    for name, inner in value.items() if isinstance(value, dict) else ():
        yield f"{path}.{name}"
        if name not in OPAQUE:
            yield from fields(inner, f"{path}.{name}")


def json_fields(make_queue, tmp_path):
    """A short story in which each command prints each of its lists with something in it."""
    queue = make_queue(TASKS, files={**PROJECT, "criteria.toml": CRITERIA, "plan_double.md": PLAN})
    said = "STATUS: ready\nMEMORY-FIX: calc.py | a + b | b + a"
    queue.script(check_writer=function_checks(concerns=["It is a sample."]), builder=function_build(say=said))
    swarm = Swarm(tmp_path / "swarm")
    swarm.child("parser", report())

    def printed(line, repo=queue, **options):
        document = json.loads(repo.donegate(*line.split(), "--json", **options).stdout)
        assert "error" not in document, document
        return [f"json {line.split()[0]} {path}" for path in fields(document)]

    for line in ("init", "doctor", "tasks", "run --dry-run", "run --budget 0", "run", "status", "stats", "show T1"):
        yield from printed(line)
    for line in ("memory", "push", "drop T2", "evaluate criteria.toml", "plan plan_double.md --check"):
        yield from printed(line)
    yield from printed("check-report - --tasks loop-tasks.md --all", stdin="COMPLETION_CHECKLIST:\n[x] T1\nSTATUS: ok")
    yield from printed("status manager.md", swarm)
    queue.write({NAME: SUBTASK, "double.py": SCRIPT, "calc.py": "def add(a, b):\n    return a\n"})
    queue.script("task", check_writer=checks({}, no_proof="It is a sample."))
    for line in ("verify", "verify --task Double", "next", "checkpoint"):
        yield from printed(line)


def test_all_that_was_promised_is_offered_and_nothing_else(make_queue, tmp_path):
    offered = {*command_line(), *other_interfaces(), *json_fields(make_queue, tmp_path)}
    promised = set(PROMISED.read_text().splitlines())
    assert not sorted(promised - offered), "Users' programs may rely on these. Bring them back."
    assert not sorted(offered - promised), "These would stay for good. If that is meant, add them to surface.txt."
