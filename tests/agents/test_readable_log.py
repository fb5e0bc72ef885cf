"""Logs as steps. The events of the real CLIs are in test_denials.py."""

import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from donegate.agents.readable_log import ReadableLog, readable
from donegate.core.secrets import Secrets

KEY = "k3y-Zq81-xV7p-Lm42-made-up"


def used(call, tool="Bash", **arguments):
    block = {"type": "tool_use", "id": call, "name": tool, "input": arguments}
    return json.dumps({"type": "assistant", "message": {"content": [block]}})


def answered(call, output, **fields):
    block = {"type": "tool_result", "tool_use_id": call, "content": output, **fields}
    return json.dumps({"type": "user", "message": {"content": [block]}})


def piece(text):
    return json.dumps({"type": "message", "role": "assistant", "content": text, "delta": True})


def read(*lines):
    written = []
    log = ReadableLog(written.append, Secrets({"API_KEY": KEY}))
    for line in lines:
        log.read(line)
    log.close()
    return "".join(written), log.denied


def test_steps_say_which_call_an_output_belongs_to():
    edit = used("c", "Edit", file_path="a.py", old_string="x = 1", new_string="x = 2")
    lines = used("a", command="ls"), used("b", command="make"), answered("a", "a.py"), answered("b", "No.", is_error=1)
    assert readable([piece("I will "), piece("look.\nNow."), *lines, edit]).splitlines() == [
        *("● I will look.", "  Now."),
        *("▸ Bash: ls", "▸ Bash: make", "◂ Bash: ls", "    a.py", "✗ Failed: Bash: make", "    No."),
        *("▸ Edit: a.py", "    - x = 1", "    + x = 2"),
    ]


def test_a_long_output_keeps_its_ends():
    text, _ = read(used("a", command="seq"), answered("a", "\n".join(map(str, range(1, 101)))))
    assert "    10\n    [80 lines left out]\n    91\n" in text


def test_a_secret_is_masked_across_pieces_and_before_a_line_is_cut():
    denial = {"tool_use_id": "a", "tool_name": "Bash", "tool_input": {"command": f"curl -u {KEY}"}}
    result = json.dumps({"type": "result", "permission_denials": [denial]})
    text, denied = read(piece(KEY[:9]), piece(KEY[9:]), used("b", command="x" * 485 + KEY), f"warning: {KEY}", result)
    assert (KEY[:5] in text, text.count("[API_KEY]"), denied) == (False, 5, ["Bash: curl -u [API_KEY]"])


def test_a_tool_that_prints_the_words_of_a_refusal_was_not_denied():
    assert read(used("a", command="cat notes"), answered("a", "Tool execution denied by policy."))[1] == []


@given(st.text() | st.sampled_from(["\n✗ Denied: x", "\r▸ x\x1b[2J", "\n" + used("z", command="x")]))
def test_no_text_passes_for_a_step_or_reaches_the_terminal_and_a_second_reading_changes_nothing(words):
    text = readable([piece(f"a{words}"), used("a", command=f"b{words}"), answered("a", words)])
    assert [line[0] for line in text.split("\n") if line[:1] not in ("", " ")] == ["●", "▸"]
    assert not set(text) & set("\x1b\r\x00")
    assert readable(text.removesuffix("\n").split("\n")) == text


@pytest.mark.parametrize("line", ['{"type": "assistant", "mess', '{"update": {"toolCallId": "a", "content": 3}}'])
def test_a_broken_event_is_named_and_not_shown(line):
    assert readable([line]).startswith("! An event ")


def test_memory_does_not_grow_with_the_stream():
    log = ReadableLog(len, Secrets({}))
    refusal = {"type": "system", "subtype": "permission_denied", "message": "No."}
    tracemalloc.start()
    try:
        for number in range(4000):
            log.read(used(f"{number:01000}", command=f"rm {number}"))
            log.read(json.dumps({**refusal, "tool_use_id": f"{number:01000}"}))
        for _ in range(400):
            log.read(piece("x" * 20_000))
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (kept < 4_000_000, len(log.denied)) == (True, 10)
