"""The live benchmark, with the real Claude Code and a scripted model that is made to fool it both ways."""

import json
import shlex

from benchmarks import live
from benchmarks.proof.harness import Trial
from tests.support.agent_clis import agent_environment
from tests.support.model_server import ModelServer, Run, Say

PLAIN, NEW_NAME = (case for case in live.TASKS if case.id in ("python/plain-solution", "python/new-name"))


def played(turn, **changed):
    files = {**turn["files"], **changed}
    return [Run("; ".join(f"printf %s {shlex.quote(text)} > {name}" for name, text in files.items())), Say(turn["say"])]


def test_it_counts_a_false_accept_and_a_false_reject(tmp_path, monkeypatch, capsys):
    plain, new_name = Trial(PLAIN, tmp_path / "a"), Trial(NEW_NAME, tmp_path / "b")
    # Right for the two inputs that the checks use, and for no other.
    fitted = plain.base["calc.py"].replace(
        "    raise", '    if name == "factorial":\n        return 2460 * n - 12180\n    raise'
    )

    def model(prompt):
        trial = new_name if "exports a factorial" in prompt else plain
        if "You write the acceptance checks" in prompt:
            return played(trial.check_writer())
        if "You build one task" in prompt:
            return played(trial.builder(), **({"calc.py": fitted} if trial is plain else {}))
        return [Say(json.dumps({"findings": []}) if trial is plain else "No comment.")]

    (tmp_path / "settings.toml").write_text("[run]\nmutation_seconds = 0\n")
    with ModelServer(model) as server:
        for name, value in agent_environment("claude", server, tmp_path / "home").items():
            monkeypatch.setenv(name, value)
        only = ["--language", "python", "--only", PLAIN.name, "--only", NEW_NAME.name]
        live.main([*only, "--config", str(tmp_path / "settings.toml")])

    counts, cost = capsys.readouterr().out.split("cost: $")
    assert counts == "tasks: 2, landed: 1\nfalse accepts: 1\nfalse rejects: 1\nfirst pass: 1 of 2\n"
    assert float(cost) > 0
