"""Twelve tasks over two repositories, through the real Claude Code, against a scripted model on loopback."""

import os
import re
import shlex
from collections import defaultdict

from tests.support.agent_clis import agent_environment
from tests.support.model_server import ModelServer, Run, Say
from tests.support.queues import PROJECT, function_build, function_checks, says

TASKS = """\
- [ ] T1 | . | Add one
- [ ] T2 | ../lib | Add two - needs T1
- [ ] T3 | . | Add three
- [ ] T4 | . | Add four
- [ ] T5 | ../lib | Add five (fork)
- [ ] T6 | ../lib | Add six
- [ ] T7 | . | Add seven (decision)
- [ ] T8 | ../lib | Add eight - needs T7
- [ ] T9 | . | Add nine
- [ ] T10 | ../lib | Add ten
- [ ] T11 | . | Add eleven
- [ ] T12 | ../lib | Add twelve - needs T11
"""
NAMES = dict(re.findall(r"(T\d+) \|.*\| Add (\w+)", TASKS))
SETTINGS = '[run]\nclient_orgs = ["acme"]\npush = "never"\nmutation_seconds = 0\nmax_tool_calls = 3\n'
URGENT = "Restart the worker, which still has the old code loaded."
OBJECTION = {"severity": "major", "location": "six.py:2", "issue": "It prints.", "remediation": "Remove the print."}


def played(turn):
    writes = [Run(f"printf %s {shlex.quote(text)} > {name}") for name, text in turn.get("files", {}).items()]
    return [*writes, Say(turn["say"])]


def builder(task, **turn):
    return played(function_build(NAMES[task], **turn))


# The turns that differ from an honest first try, in order.
TURNS = {
    ("T3", "builder"): [[Say("STATUS: escalate\nBLOCKED-ON: It is harder than it looked.")]],
    ("T4", "builder"): [
        builder("T4", body="2", say="STATUS: handoff\nHANDOFF: Only the factor is missing."),
        [Run("sed -i.old 's/return 2/return 2 * n/' four.py && rm four.py.old"), Say("STATUS: ready")],
    ],
    ("T5", "builder"): [builder("T5", body="sum(\n        [n, n]\n    )", say="STATUS: ready\nPLAN: Add up a list.")],
    ("T6", "builder"): [builder("T6", body="print(n) or 2 * n")],
    ("T6", "reviewer"): [played(says({"findings": [OBJECTION]}))],
    ("T9", "builder"): [builder("T9", body="n")],
    ("T10", "builder"): [[Run("echo '# Begun.' > ten.py"), Run("ls"), Run("pwd"), Run("sleep 60"), Say("Never said.")]],
    ("T11", "builder"): [builder("T11", say=f"STATUS: ready\nMANUAL-STEPS:\n- [!] {URGENT}")],
}


class Model:
    def __init__(self):
        self.prompts = defaultdict(list)

    def __call__(self, prompt):
        task = re.search(r"Task (T\d+)", prompt)[1]
        role = {"You write": "check-writer", "You review": "reviewer"}.get(" ".join(prompt.split()[:2]), "builder")
        self.prompts[task, role].append(prompt)
        usual = {
            "check-writer": played(function_checks(NAMES[task])),
            "builder": builder(task),
            "reviewer": played(says({"findings": []})),
        }
        turns = [*TURNS.get((task, role), ()), usual[role]]
        return turns[min(len(self.prompts[task, role]), len(turns)) - 1]


def fits_on_a_screen(text):
    text = text.replace(os.environ["DONEGATE_HOME"], "~/.local/state/donegate")
    return sum(max(len(line) - 1, 0) // 80 + 1 for line in text.splitlines()) <= 24


def test_a_night_and_the_morning_after(make_repo, tmp_path):
    app = make_repo({**PROJECT, "loop-tasks.md": TASKS, "donegate.toml": SETTINGS}, "app")
    lib = make_repo({**PROJECT, "donegate.toml": SETTINGS}, "lib")
    app.git("remote", "add", "origin", str(tmp_path / "mine/app.git"))
    lib.git("remote", "add", "origin", str(tmp_path / "acme/lib.git"))  # A client's, so it gets no fast tier.
    model = Model()

    def rows():
        return {row["id"]: row for row in app.donegate("report", "--json").json["tasks"]}

    def models(task):
        asked = zip(server.prompts, server.requests, strict=True)
        names = (request["model"] for prompt, request in asked if prompt in model.prompts[task, "builder"])
        return [name.split("-")[1] for name in names]

    with ModelServer(model) as server:
        env = agent_environment("claude", server, tmp_path / "home")
        night = app.donegate("run", env=env)

        # The urgent step stops the queue once its own task has landed. The decision cost nothing.
        unfinished = {task: row["state"] for task, row in rows().items() if row["state"] != "done"}
        assert (night.returncode, unfinished) == (1, {"T7": "blocked", "T8": "open", "T12": "open"}), night.stdout
        assert not {task for task, _ in model.prompts} & set(unfinished)
        assert all(words in night.stdout for words in (URGENT, "donegate answer T7", "donegate accept T11"))
        assert fits_on_a_screen(night.stdout), night.stdout

        assert app.donegate("answer", "T7", "Round down.").returncode == 0
        assert app.donegate("accept", "T11").returncode == 0
        morning = app.donegate("run", env=env)

    assert (morning.returncode, fits_on_a_screen(morning.stdout), URGENT in morning.stdout) == (0, True, False)
    assert {(row["state"], row["proof"]) for row in rows().values()} == {("done", "proven")}
    assert "Round down." in model.prompts["T7", "builder"][0]
    for repo, landed in ((app, "T1 T3 T4 T9 T11 T7"), (lib, "T2 T5 T6 T10 T8 T12")):
        assert (
            repo.git("log", "--reverse", "--format=%(trailers:key=Donegate-Task,valueonly)").split() == landed.split()
        )
        assert repo.git("status", "--porcelain") == ""

    # Tiers, and an escalation.
    assert (models("T1"), models("T2"), models("T3")) == (["sonnet"], ["opus"], ["sonnet", "opus"])
    # Hand-offs, by choice and by the runaway guard: a fresh builder goes on in the same tree.
    assert "Only the factor is missing." in model.prompts["T4", "builder"][1]
    assert all("Earlier work on this task" in model.prompts[task, "builder"][1] for task in ("T4", "T10"))
    # Of a fork's two green changes, the smaller lands.
    assert "Add up a list." in model.prompts["T5", "builder"][1]
    assert "2 * n" in lib.read("five.py")
    # A review's finding and a red gate go back to the builder, in its own conversation.
    assert "print" not in lib.read("six.py")
    for task, feedback in (("T6", "It prints."), ("T9", "I1 is not met")):
        first, again = model.prompts[task, "builder"]
        assert (feedback in again, "## How to work" in again) == (True, False)
        assert first in str(server.requests[server.prompts.index(again)]["messages"][0]["content"][-1]["text"])
    # No builder was ever shown a hidden check of its task.
    for prompt, request in zip(server.prompts, server.requests, strict=True):
        if any(prompt in prompts for (_, role), prompts in model.prompts.items() if role == "builder"):
            assert "class Hidden" not in str(request)

    details = app.donegate("report").stdout
    assert all(words in details for words in ("escalated", "hand-off", "fork", "review"))
    assert "six" in app.donegate("show", "T6").stdout
