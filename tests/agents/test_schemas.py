"""Replies that a real CLI holds to a schema, and what happens where it cannot."""

import json
import re
from pathlib import Path

import pytest

from donegate import prompts
from donegate.agents.replies import json_reply
from donegate.agents.schemas import strict
from donegate.gate.hidden.reply import read_checks
from donegate.replies.shapes import SCHEMAS
from tests.support.agent_clis import DUMMY_KEY
from tests.support.model_server import Fail, Run, Say, Use
from tests.support.repos import write_files

RULING = {"check_is_wrong": True, "reason": "It wants an é."}
AS_ARBITER = {"role": "arbiter", "schema": SCHEMAS["arbiter"]}
claude = pytest.mark.parametrize("kind", ["claude"])
codex = pytest.mark.parametrize("kind", ["codex"])


def objects_in(schema):
    if "properties" in schema:
        yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    for each in [*inner, *filter(None, [schema.get("items")])]:
        yield from objects_in(each)


@pytest.mark.parametrize("role", SCHEMAS)
def test_a_schema_has_just_the_fields_that_its_prompt_asks_for(role):
    template = (Path(prompts.__file__).parent / f"{role}.md").read_text()
    fields = {name for each in objects_in(SCHEMAS[role]) for name in each["properties"]}
    assert fields == set(re.findall(r'"(\w+)":', template))


@pytest.mark.parametrize("role", SCHEMAS)
def test_a_strict_schema_requires_every_field_and_allows_no_other(role):
    for each in objects_in(strict(SCHEMAS[role])):
        assert (each["required"], each["additionalProperties"]) == (list(each["properties"]), False)


@claude
def test_claude_has_the_model_mend_a_reply_of_the_wrong_shape(bench):
    steps = Use("StructuredOutput", {"reason": "Half."}), Use("StructuredOutput", RULING)
    reply = bench.ask(*steps, **AS_ARBITER)
    assert (reply.failure, reply.text) == (None, json.dumps(RULING, ensure_ascii=False))
    assert "check_is_wrong" in bench.server.tool_outputs[0]


@claude
@pytest.mark.parametrize("text", [json.dumps(RULING), f"So:\n```json\n{json.dumps(RULING)}\n```"])
def test_a_reply_in_words_still_counts(bench, text):
    reply = bench.ask(Say(text), **AS_ARBITER)
    assert (reply.failure, json_reply(reply.text)) == (None, RULING)


@claude
def test_a_turn_that_the_users_stop_hook_adds_leaves_the_reply(bench):
    once = f"test -e {bench.scratch}/hooked || {{ touch {bench.scratch}/hooked; echo Look again. >&2; exit 2; }}"
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": once}]}]}
    write_files(bench.home, {".claude/settings.json": json.dumps({"hooks": hooks})})
    turns = iter([[Use("StructuredOutput", RULING)]])
    reply = bench.play(lambda _: next(turns, [Say("I have looked.")]), **AS_ARBITER)
    assert (reply.failure, json_reply(reply.text), (bench.scratch / "hooked").exists()) == (None, RULING, True)


@claude
def test_a_reply_that_never_fits_is_left_to_its_reader(bench):
    loose = {"intents": [{"id": "I1", "text": "It adds."}], "checks": [{"intent": "I1", "run": "x", "before": "FAIL"}]}
    reply = bench.ask(*[Use("StructuredOutput", loose)] * 20, role="check-writer", schema=SCHEMAS["check-writer"])
    assert (reply.failure, read_checks(reply.text).checks[0].before) == (None, "fail")


@claude
def test_a_version_without_the_option_is_asked_without_it(bench):
    old = 'case "$*" in *--json-schema*) echo "error: unknown option" >&2; exit 1;; esac; exec claude "$@"'
    reply = bench.ask(Say(json.dumps(RULING)), settings={"command": ("sh", "-c", old, "sh")}, **AS_ARBITER)
    assert (reply.failure, json_reply(reply.text)) == (None, RULING)


@pytest.fixture
def at_openai(bench, monkeypatch):
    """Codex with its default provider, which tries a WebSocket first."""
    bench.edit_codex_config('model_provider = "scripted"', f'openai_base_url = "{bench.server.url}/v1"')
    monkeypatch.setenv("CODEX_API_KEY", DUMMY_KEY)


@codex
@pytest.mark.system
@pytest.mark.usefixtures("at_openai")
def test_codex_gets_a_strict_schema_and_its_nulls_are_left_out(bench):
    with bench.sandboxed() as workspace:
        reply = bench.ask(Run("true"), Say(json.dumps({**RULING, "concerns": None})), shell=workspace, **AS_ARBITER)
    assert (reply.failure, json_reply(reply.text)) == (None, RULING)
    assert bench.server.requests[0]["text"]["format"]["schema"] == strict(SCHEMAS["arbiter"])
    assert "Retrying: its WebSocket was refused" in bench.actions


@codex
def test_another_provider_of_codexs_gets_no_schema(bench):
    assert json_reply(bench.ask(Say(json.dumps(RULING)), **AS_ARBITER).text) == RULING
    assert "json_schema" not in json.dumps(bench.server.requests)


@codex
@pytest.mark.usefixtures("at_openai")
def test_a_remark_of_codexs_on_the_way_is_no_verdict(bench):
    remark = {"type": "item.completed", "item": {"type": "agent_message", "text": '{"findings": []}'}}
    (bench.home / "bin/codex").unlink()
    write_files(bench.home, {"bin/codex": f"#!/bin/sh\necho '{json.dumps(remark)}'; exit 1"})
    reply = bench.ask(role="reviewer", schema=SCHEMAS["reviewer"])
    assert (reply.failure.kind, json_reply(reply.text)) == ("crash", None)


@pytest.mark.parametrize("kind", ["claude", "codex"])
@pytest.mark.usefixtures("at_openai")
def test_a_provider_that_refuses_the_schema_is_asked_without_it(bench):
    def script(_):
        if "check_is_wrong" in json.dumps(bench.server.requests[-1]):
            return [Fail(400, "For this model, a schema is not supported.")]
        return [Say(json.dumps(RULING))]

    reply = bench.play(script, **AS_ARBITER)
    assert (reply.failure, json_reply(reply.text), len(bench.server.prompts)) == (None, RULING, 2)
