"""The official client against `donegate mcp`, over stdio."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

from tests.support.plans import NAME, SCRIPT, SUBTASK
from tests.support.queues import function_build, function_checks

CRITERIA = '[[indicator]]\nname = "doubles"\nrun = "python double.py 4"\nexpect = 8\n'


def test_a_real_client_calls_each_tool_and_sees_no_hidden_check(make_queue):
    queue = make_queue("- [ ] T1 | . | Add triple\n")
    blocked = function_build("triple", "n", say="STATUS: blocked\nBLOCKED-ON: Which rounding?")
    assert queue.script(check_writer=function_checks("triple"), builder=blocked).run().rows["T1"]["state"] == "blocked"
    queue.commit({"criteria.toml": CRITERIA})
    queue.write({NAME: SUBTASK, "double.py": SCRIPT})
    calls = [
        ("next", {}),
        ("checkpoint", {}),
        ("verify", {}),
        ("evaluate", {"criteria": "criteria.toml"}),
        ("check-report", {"report": "COMPLETION_CHECKLIST:\n[x] Parse\n", "tasks": ["Parse", "Print"]}),
        ("status", {}),
        ("next", {"subtask": "missing.md"}),
        ("check-report", {"report": "", "tasks": os.environ["DONEGATE_HOME"]}),
    ]

    async def session():
        arguments = ["-P", "-m", "donegate", "mcp"]
        program = StdioServerParameters(command=sys.executable, args=arguments, cwd=queue.path, env=dict(os.environ))
        async with Client(program) as client:
            return (await client.list_tools()).tools, [await client.call_tool(*call) for call in calls]

    tools, results = asyncio.run(session())

    assert {tool.name for tool in tools} == {name for name, _ in calls}
    assert [result.is_error for result in results] == [False] * 6 + [True] * 2, results
    step, recorded, verified, evaluated, report, board = (result.structured_content for result in results[:6])
    assert (step["step"], recorded["step"], recorded["passed"]) == ("code", "done", True)
    assert (verified["verdict"], evaluated["evaluation_result"]["overall_verdict"]) == ("PASS", "PASS")
    assert report["missing"] == ["Print"]
    assert "Which rounding?" in str(board)
    assert "no such file" in results[6].content[0].text
    assert "not a file of this repository" in results[7].content[0].text
    assert "test_triple" not in str(results)
