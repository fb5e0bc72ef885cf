import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from donegate.agents.replies import json_reply


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1}',
        '\ufeff  {"a": 1}\r\n',
        'Here:\r\n```json\r\n{\r\n "a": 1\r\n}\r\n```\r\nBye.',
        '```json\n{"a": 0}\n```\nOn second thought:\n```JSON\n{"a": 1}\n```',
        '```json\n{"a": \n```\nAgain:\n```json\n{"a": 1}\n```',
        '```json\n{"a": 1}\n```\nIt tests `f({"b": 2})`:\n```python\nf({"b": 2})\n```',
        'Code like f({"open\n```json\n{"a": 1}\n```',
        'Using ```json fences``` as asked:\n````json\n{"a": 1}\n````',
        '- item\n  ~~~json\n  {"a": 1}\n  ~~~',
        '```json {"a": 1} ```',
        '```json\n{"a": 1}',
        '```\n{"a": 1}\n```',
        'I looked at {name} and {}. {"a": 1} That is all.',
        '3 checks written: {"a": 1}',
    ],
)
def test_it_finds_the_reply(text):
    assert json_reply(text) == {"a": 1}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Looks good to me.",
        'Either {"a": 1} or {"a": 2}.',
        '```json\n{"findings": []}\n```\nCorrection:\n```json\n{"findings": [{"severity": "major"}\n```',
        '```json\n{"findings": []}\n```\n```json\nnone\n```',
        '```json\n{"a": 1}\n{"a": 2}\n```',
        '{"outer": {"findings": []}, oops}',
        '{"outer": {"findings": []}, "cut": "of',
        "[" * 100_000,
        '{"a":' * 100_000,
        '{"' * 100_000,
    ],
    ids=lambda text: text[:30],
)
def test_it_does_not_guess(text):
    assert json_reply(text) is None


def test_a_line_break_inside_a_string_is_kept():
    assert json_reply('```json\n{"a": "x\n```json\ny"}\n```') == {"a": "x\n```json\ny"}


_AWKWARD = st.lists(st.sampled_from(["```json\n", "```", "{", "}", '"', "\\", "\n", "é", '{"a": 1}'])).map("".join)


@given(st.dictionaries(_AWKWARD, _AWKWARD, min_size=1), st.sampled_from(["{}", "So: {} Bye.", "So\n```json\n{}\n```"]))
def test_any_object_survives_its_wrapping(value, wrapping):
    assert json_reply(wrapping.format(json.dumps(value, indent=1))) == value
