import codecs
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from donegate.errors import UserError
from donegate.taskfiles import contents
from donegate.taskfiles.queue import Queue
from tests.support.task_files import PLANS, SPEC

STATUSES = re.compile(
    r'\[[ xX~]\]|(?<="status":) ?"[\w-]+"|(?<="passes": )(true|false)|(?<=\nstatus: )(To Do|Done)'
    r'|(?<=Status: )(ready-for-dev|review)|(?<=[,"])(Todo|Done)(?=[,"])| \(done\)'
)
ENCODINGS = [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be"), (b"", "cp1252")]
TYPINGS = [
    lambda text: text,
    lambda text: text.rstrip("\n"),
    lambda text: text.replace("\n  ", "\n\t"),
    lambda text: text.replace("] ", "]\u00a0").replace("\n  ", "\n\u00a0\u00a0"),
]


def meaning(queue):
    items = [(item.id, item.title, item.role, item.parent, item.needs, item.tags) for item in queue.items]
    return queue.format, items, [(unit.id, unit.members, unit.needs, unit.state) for unit in queue.runnable]


@pytest.mark.parametrize("place", PLANS)
@settings(max_examples=20)
@given(
    saved_as=st.sampled_from(ENCODINGS),
    typed=st.sampled_from(TYPINGS),
    line_end=st.sampled_from(["\n", "\r\n"]),
    data=st.data(),
)
def test_any_ticks_change_the_statuses_of_those_units_and_no_other_byte(
    tmp_path_factory, place, saved_as, typed, line_end, data
):
    path, (mark, encoding) = tmp_path_factory.getbasetemp() / "round-trip" / place, saved_as
    path.parent.mkdir(parents=True, exist_ok=True)
    clean = PLANS[place][1].replace('"priority": 3', '"passes": false')
    path.write_text(clean)
    expected = meaning(Queue.read(path))
    text = typed(clean).replace("\n", line_end)
    path.write_bytes(mark + text.encode(encoding))
    queue = Queue.read(path)
    assert meaning(queue) == expected

    ticked = data.draw(st.lists(st.sampled_from([u for u in queue.runnable if u.state == "open"]), unique=True))
    for unit in ticked:
        assert queue.tick(unit, "blocked")
        assert queue.tick(unit, "done")
    assert path.read_bytes().startswith(mark)
    assert STATUSES.sub("", path.read_bytes()[len(mark) :].decode(encoding)) == STATUSES.sub("", text)
    done = {id for unit in ticked for id in unit.members or [unit.id]}
    closing = {id for unit in ticked for id in unit.closing}  # Those wait for other units too.
    unrecorded = set()
    if queue.format == "gsd":
        unrecorded.add("1")  # It has no status of its own.
    own = (item for item in queue.items if item.role == "task" and item.id not in closing | unrecorded)
    tasks = {item.id: "done" if item.id in done else item.state for item in own}
    assert {item.id: item.state for item in Queue.read(path).items if item.id in tasks} == tasks
    assert queue.is_only_ticked(path, mark + text.encode(encoding), path.read_bytes(), ticked)
    assert queue.is_only_ticked(path, mark + text.encode(encoding), path.read_bytes(), []) == (done <= unrecorded)


@pytest.mark.parametrize("place", PLANS)
@settings(max_examples=25)
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, place, data):
    path, text = tmp_path_factory.getbasetemp() / "damaged" / place, PLANS[place][1]
    path.parent.mkdir(parents=True, exist_ok=True)
    words = re.findall(r'"[^"]*"|[\w.]+|.|\n', text)
    for _ in range(3):
        odd = st.sampled_from(["", "null", "[]", "{}", "1", '""', "\n", "  ", '"\\ud800"', *words])
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(odd)
    path.write_text("".join(words))
    try:
        queue = Queue.read(path)
    except UserError as error:
        assert path.name in str(error)  # noqa: PT017
        return
    members = [id for task in queue.tasks(path.parent) for id in task.item.members or [task.item.id]]
    assert sorted(members) == sorted(item.id for item in queue.items if item.role == "task")


def test_a_tick_parses_the_file_again_only_after_an_edit(plan, monkeypatch):
    queue, parses, read = plan(PLANS["TODO.md"][1]), [], contents.TaskMarkdown
    monkeypatch.setattr(contents, "TaskMarkdown", lambda *args: parses.append(args) or read(*args))
    assert all(queue.tick(unit, "blocked") and queue.standing(unit) == "same" for unit in queue.runnable)
    assert not parses
    queue.path.write_text("Moved down.\n\n" + queue.path.read_text())
    assert all(queue.standing(unit) == "same" and queue.tick(unit, "done") for unit in queue.runnable)
    assert (len(parses), queue.path.read_text().count("[x]")) == (1, 4)


@pytest.mark.parametrize("place", PLANS)
def test_no_tick_counts_as_a_change_to_any_task(plan, place):
    queue = plan(PLANS[place][1], place, **({"spec": SPEC} if "specs/" in place else {}))
    units = [task.item for task in queue.tasks(queue.path.parent) if task.item.state == "open"]
    for unit in units:
        for state in ("blocked", "done"):
            Queue.read(queue.path).tick(unit, state)
            assert {queue.standing(other) for other in units} == {"same"}


@pytest.mark.parametrize("place", PLANS)
def test_an_edit_to_any_word_that_a_key_covers_is_a_change(plan, place):
    text = PLANS[place][1]
    queue = plan(text, place)
    tasks = [task for task in queue.tasks(queue.path.parent) if task.item.state == "open"]
    seen = 0
    for word in re.finditer(r"(?<= )[a-z]{5,}(?= )", text):
        queue.path.write_text(f"{text[: word.end()]} never{text[word.end() :]}")
        keys = {task.key for task in Queue.read(queue.path).tasks(queue.path.parent)}
        for task in (task for task in tasks if "Done already" not in task.item.grounding):
            assert (queue.standing(task.item) == "same") == (task.key in keys), (word, task.item.id)
            seen += task.key not in keys
    assert seen


def test_a_closing_step_that_has_changed_is_not_ticked_with_the_last_unit(plan):
    place = "specs/001-arithmetic/tasks.md"
    queue = plan(PLANS[place][1], place)
    queue.path.write_text(PLANS[place][1].replace("full test suite", "full test suite on Windows"))
    for unit in queue.runnable:
        queue.tick(unit, "done")
    assert [item.id for item in queue.reread().items if item.role == "task" and item.state == "open"] == ["T009"]
