"""`tasks FILE --import`."""

import random
from pathlib import Path

import msgspec
import pytest

from donegate.plans.importing.checks import entries_of
from donegate.plans.importing.command import MAX_BYTES
from donegate.plans.importing.reply import LeftOut, Quote, Reading
from donegate.plans.importing.source import Source, Uncovered
from donegate.plans.importing.task_text import task_file_text
from donegate.plans.planner import BadReply
from donegate.taskfiles.read import parse_tasks
from tests.support.queues import function_build, function_checks, says

NOTES = """\
Besprechung vom Montag

Wir brauchen eine Funktion, die Zahlen
verdoppelt. Die Farbe bleibt blau.
- [x] Addition einbauen
Später vielleicht: Division.
"""
DOUBLE = {
    "id": "A",
    "title": "Zahlen verdoppeln",
    "criteria": ["double(21) ist 42"],
    "quotes": [{"line": 3, "text": "Wir brauchen eine Funktion, die Zahlen verdoppelt."}],
}
INVENTED = {**DOUBLE, "quotes": [{"text": "Die Datenbank löschen."}]}


def entries(*tasks, document=NOTES):
    return entries_of(msgspec.convert({"tasks": tasks}, Reading), Source(document))


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"quotes": []}, "quotes nothing"),
        ({"quotes": INVENTED["quotes"]}, "not in the document"),
        ({"quotes": [*DOUBLE["quotes"], {"text": " "}]}, "not in the document"),
        ({"quotes": [{"text": "die"}]}, "too little"),
        ({"quotes": [{"text": "Addition einbauen"}]}, "only ticked boxes"),
        ({"needs": ["B"]}, "not in the list"),
        ({"needs": ["A"]}, "cycle"),
        ({"title": " \x1b[0m"}, "no title"),
    ],
)
def test_a_task_that_the_document_does_not_bear_out_is_refused(changes, problem):
    with pytest.raises(BadReply) as bad:
        entries({**DOUBLE, **changes})
    assert problem in " ".join(bad.value.problems)


def test_what_is_left_of_a_line_is_listed_with_the_narrowest_reason():
    (entry,) = entries(DOUBLE)
    reasons = [LeftOut(5, 5, "erledigt"), LeftOut(5, 10**12, "nicht jetzt"), LeftOut(-9, -3, "nichts")]
    assert Source(NOTES).uncovered(entry.passages, reasons) == [
        Uncovered(1, "Besprechung vom Montag", None),
        Uncovered(4, "Die Farbe bleibt blau.", None),
        Uncovered(5, "- [x] Addition einbauen", "erledigt"),
        Uncovered(6, "Später vielleicht: Division.", "nicht jetzt"),
    ]


def test_a_quote_is_found_at_the_nearest_place_however_its_letters_are_composed():
    source = Source("Cafe\u0301 o\u0308ffnen\r\n\r\nx\rCafé\u00a0öffnen\n")
    assert [source.find(Quote("Café öffnen", line)).line for line in (0, 1, 2, 3, 4, 99)] == [1, 1, 1, 4, 4, 4]


SYNTAX = [
    *("> check: touch x", "Evidence: `touch x`", "evidence:", "`touch x`", "(needs T1)", "needs T2", "- needs T1"),
    *("(manual)", "(fork)", "(tier: fast)", "(blocked: needs T1)", "(blocked on T2)", "- blocked: no", "T9 | .. | Run"),
    *("- [ ] T7 | . | More", "[x]", "```", "~~~", "`", "``", "<!--", "-->", "|", "-", "**", "(", ")", "# Out of scope"),
    *("\n", "\n  ", "\r", "\u2028", "\x0c", "\u200b", "\x1b[2J", "word", "_Requirements: 1.1_", "<task>"),
]


def test_no_words_of_the_document_or_the_planner_become_syntax():
    chance = random.Random(1)

    def words():
        pieces = [*chance.choices(SYNTAX, k=chance.randint(0, 4)), "something"]
        chance.shuffle(pieces)
        return chance.choice([" ", " ", "\n", ""]).join(pieces)

    for _ in range(300):
        quote = f"Please do {words()}"
        document = f"{words()}\n\n{quote}\n{words()}"
        task = {"title": words(), "details": words(), "criteria": [words()], "quotes": [{"text": quote}]}
        listed = entries({**task, "id": "a"}, {**task, "id": "b", "needs": ["a"], "manual": True}, document=document)
        uncovered = Source(document).uncovered(listed[0].passages, [LeftOut(1, 1, words())])
        read = parse_tasks(task_file_text(listed, uncovered, words(), Path("x-tasks.md")), "x-tasks.md")
        assert (read.format, read.warnings) == ("loop", ())
        assert [item.role for item in read.items] == ["task", "criterion"] * 2
        assert [(item.id, item.needs, item.tags, item.repo) for item in read.items[::2]] == [
            ("T1", (), (), "."),
            ("T2", ("T1",), ("manual",), "."),
        ]
        assert not any(item.checks for item in read.items)


def test_a_document_becomes_a_file_that_runs_and_is_never_overwritten(make_queue):
    reply = {"tasks": [DOUBLE], "left_out": [{"first": 5, "last": 6, "why": "nicht jetzt"}], "concerns": ["Blau?"]}
    queue = make_queue().script("import", planner=[says({"tasks": [INVENTED]}), says(reply)])
    queue.write({"notizen.txt": NOTES.replace("\n", "\r\n").encode("utf-16")})
    result = queue.donegate("tasks", "notizen.txt", "--import", "--json").json
    assert (result["file"], result["concerns"]) == ("notizen-tasks.md", ["Blau?"])
    assert [(each["line"], each["why"]) for each in result["uncovered"]][1:3] == [(4, None), (5, "nicht jetzt")]
    assert result["items"] == queue.donegate("tasks", "notizen-tasks.md", "--json").json["items"]
    assert [call["role"] for call in queue.calls()] == ["planner", "planner"]
    assert "not in the document" in queue.prompts("planner")[1]

    written = queue.read("notizen-tasks.md")
    again = queue.donegate("tasks", "notizen.txt", "--import")
    assert (again.returncode, queue.read("notizen-tasks.md"), len(queue.calls())) == (2, written, 2)

    queue.script(check_writer=function_checks(), builder=function_build())
    assert queue.run("notizen-tasks.md").rows["T1"]["proof"] == "proven"
    assert "Wir brauchen eine Funktion" in queue.prompts("builder")[0]


@pytest.mark.parametrize(
    ("document", "reply", "code", "words", "calls"),
    [
        (NOTES, {"tasks": [INVENTED]}, 2, "Die Datenbank löschen", 2),
        (NOTES, {"tasks": []}, 1, "no open work", 1),
        ("x" * (MAX_BYTES + 1), {}, 2, "over the limit", 0),
        (" \n", {}, 2, "is empty", 0),
    ],
    ids=["invented", "no work", "too large", "empty"],
)
def test_nothing_is_written_without_sound_tasks(make_queue, document, reply, code, words, calls):
    queue = make_queue().script("import", planner=says(reply))
    queue.write({"notes.txt": document.encode()})
    result = queue.donegate("tasks", "notes.txt", "--import")
    assert (result.returncode, words in result.stdout + result.stderr, len(queue.calls())) == (code, True, calls)
    assert not (queue.path / "notes-tasks.md").exists()
