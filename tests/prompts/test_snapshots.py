"""Each prompt of a task's cycle as its agent gets it. After a change, write them anew with UPDATE_SNAPSHOTS=1."""

import os
import re
from pathlib import Path

from donegate import prompts
from donegate.core.task import Item
from tests.support.queues import builds, function_build, function_checks, says

HERE = Path(__file__).parent
TASK = "- [ ] T1 | . | Add double - twice a number\n  > Integers only, says the ticket.\n"
OBJECTION = {"severity": "major", "location": "double.py:1", "issue": "It takes floats.", "remediation": "Refuse them."}


def test_the_prompts_are_as_they_were_last_read(make_queue):
    queue = make_queue(TASK, run='client_orgs = ["acme"]\npush = "never"')
    queue.write({".git/info/exclude": "*.log\n"})
    queue.git("remote", "add", "origin", "https://git.example.invalid/me/calc.git")
    queue.script(
        check_writer=[says("Done!"), function_checks()],
        builder=[
            function_build(body="n"),
            builds(say="STATUS: check-dispute\nDISPUTE: 21 doubled is not 42."),
            builds(say="STATUS: escalate\nPLAN: Multiply."),
            function_build(also={"trial.py": "A = 1\n", "run.log": "Seen.\n"}),
        ],
        arbiter=says({"check_is_wrong": True, "reason": "The task names no module."}),
        reviewer=[says({"findings": [OBJECTION]}), says({"findings": []})],
    )
    assert queue.run().rows["T1"]["state"] == "done"

    calls = enumerate(queue.calls(), 1)
    rendered = {
        f"{n:02}-{call['role']}.txt": re.sub(r"(?m)^index \w+\.\.\w+.*\n", "", call["prompt"]) for n, call in calls
    }
    # Only an agent that keeps its conversation gets this one.
    values = {"notes": ["I1 is not met."], "repeated": True, "tier": "fast"}
    values |= {"unadded": ["web/lib/chart.js"], "ignored": ["run.log"], "asks_report": False}
    values |= {"message": "Add double", "concerns": [], "asks_message": False}
    values |= {"folder": "", "answers": (), "aside": {"aside/0123456789": ["double.py"]}}
    rendered["resumed-builder.txt"] = prompts.render(
        "builder-again", item=Item(id="T1", title="Add double"), checks=None, language="English", **values
    )
    values |= {"notes": [], "aside": {}, "unadded": [], "ignored": [], "asks_report": True, "last_words": "I gave up."}
    rendered["asked-for-report.txt"] = prompts.render(
        "builder-again", item=Item(id="T1", title="Document add"), checks=None, language="English", **values
    )
    refused = "The commit-msg hook refused the commit.\nStart with the ticket."
    values |= {"asks_message": True, "notes": [refused], "repeated": False, "commit_style": "log", "subjects": []}
    rendered["asked-for-message.txt"] = prompts.render(
        "builder-again", item=Item(id="T1", title="Add double"), checks=None, language="English", **values
    )
    if os.environ.get("UPDATE_SNAPSHOTS"):
        for old in HERE.glob("*.txt"):
            old.unlink()
        for name, text in rendered.items():
            (HERE / name).write_text(text)
    assert {path.name: path.read_text() for path in HERE.glob("*.txt")} == rendered
