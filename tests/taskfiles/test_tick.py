import codecs
import os
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from donegate.taskfiles.queue import Queue

TEXT = "- [ ] T1 | . | Add accents to slugs - é\n- [ ] T10 | Other\n- [ ] Document the slug rules\n"


def read(path):
    return Queue.find(path, None, "loop")


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "tasks.md"
    path.write_text(TEXT)
    return path


@given(
    marks=st.lists(st.sampled_from(" xX~"), min_size=1, max_size=5),
    bullet=st.sampled_from(["- ", "*\t", "10. ", " + ", "-\u00a0"]),
    title=st.sampled_from(["T{n} | . | Café [ ] {n}", "Same", "**T{n}** | € `[x]`"]),
    between=st.sampled_from(["", "  > - [ ] é\n", "\n```\n- [ ] T0 | x\n```\n", "\n<!-- \x0c -->\n", "  - [ ] é\n"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    saved_as=st.sampled_from(
        [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (b"", "cp1252")]
    ),
    state=st.sampled_from(["open", "done", "blocked"]),
    data=st.data(),
)
def test_a_tick_changes_one_box_and_no_other_byte(
    tmp_path_factory, marks, bullet, title, between, line_end, saved_as, state, data
):
    def render(marks):
        text = "".join(f"{bullet}[{mark}] {title.format(n=n)}\n{between}" for n, mark in enumerate(marks))
        return saved_as[0] + text.rstrip("\n").replace("\n", line_end).encode(saved_as[1])

    path = tmp_path_factory.getbasetemp() / "round-trip.md"
    path.write_bytes(render(marks))
    queue = read(path)
    tasks = [item for item in queue.items if item.text.startswith(("T", "S", "*"))]
    at = data.draw(st.integers(0, len(marks) - 1))
    expected = list(marks)
    if tasks[at].state != state:
        expected[at] = {"open": " ", "done": "x", "blocked": "~"}[state]

    assert queue.tick(tasks[at], state)
    assert path.read_bytes() == render(expected)
    assert {item.id: item.state for item in read(path).items}[tasks[at].id] == state
    assert queue.is_only_ticked(path, render(marks), render(expected), [tasks[at]])
    assert queue.is_only_ticked(path, render(marks), render(expected), []) == (marks == expected)


@pytest.mark.parametrize(
    ("index", "edited"),
    [
        (0, "# New\n- [ ] T10 | Other\n- [@] T1 | web | Add accents to slugs - new notes\n"),
        (0, "- [@] T1 | Add the acents to all slugs\n"),
        (0, "- [ ] T1 | Unrelated\n- [@] T1 | Add accents to slugs\n"),
        (0, "- [@] T1 | Add accents to slugs\n- [ ] T2 | a - needs T9\n- [ ] T2 | b - needs T2\n"),
        (2, "- [ ] First\n- [@] Document the slug rules\n"),
        (2, "- [@] Document the slug rules - in the README\n"),
        (2, "- [@] Documnet the slug rules\n"),
    ],
)
def test_edits_made_meanwhile_are_kept(path, index, edited):
    queue = read(path)
    item = queue.items[index]
    path.write_text(edited.replace("@", " "))
    assert queue.tick(item, "done")
    assert path.read_text() == edited.replace("@", "x")


@pytest.mark.parametrize(
    ("index", "edited"),
    [
        (0, "- [ ] T1 | . | Add a cache to requests - é\n"),
        (0, "- [ ] T10 | Add accents to slugs\n"),
        (0, "```\n" + TEXT),
        (0, "\0\1"),
        (2, "- [ ] Document the path rules\n"),
    ],
)
def test_a_task_that_is_gone_is_not_ticked(path, index, edited):
    queue = read(path)
    item = queue.items[index]
    path.write_text(edited)
    assert not queue.tick(item, "done")
    assert path.read_text() == edited


def test_a_deleted_file_is_not_made_again(path):
    queue = read(path)
    item = queue.items[0]
    path.unlink()
    assert not queue.tick(item, "done")
    assert not path.exists()


def test_links_and_mode_stay(path):
    soft, hard = path.with_name("soft.md"), path.with_name("hard.md")
    soft.symlink_to(path)
    hard.hardlink_to(path)
    path.chmod(0o640)
    assert read(soft).tick(read(soft).items[1], "blocked")
    assert soft.is_symlink()
    assert hard.read_text() == TEXT.replace("[ ] T10", "[~] T10")
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_box_with_a_no_break_space_keeps_its_size(path):
    before = "- [\u00a0] T1 | One\n- [ ] T2 | Two\n".encode()
    path.write_bytes(before)
    assert read(path).tick(read(path).items[0], "done")
    assert path.read_text() == "- [x]  T1 | One\n- [ ] T2 | Two\n"
    assert read(path).is_only_ticked(path, before, path.read_bytes(), read(path).select("T1"))


def test_a_save_during_the_tick_is_not_lost(path):
    filler = "".join(f"- [ ] F{n} | Filler\n" for n in range(2000))
    path.write_text(filler + TEXT)
    queue = read(path)
    item = queue.items[-1]
    saved = path.with_name("saved.md")
    saved.write_text(f"# Added\n{filler}{TEXT}")
    editor = threading.Timer(0.01, os.replace, (saved, path))
    editor.start()
    assert queue.tick(item, "done")
    editor.join()
    assert path.read_text().replace("[x] Document", "[ ] Document") == f"# Added\n{filler}{TEXT}"


def test_other_changes_are_more_than_boxes(path):
    def same_but_for_boxes(old, new, ids):
        return read(path).is_only_ticked(path, old, new, read(path).select(*ids))

    assert same_but_for_boxes(
        TEXT.encode(), TEXT.replace("[ ] T10 | Other", "[~] T10 | Other (blocked: x)").encode(), ["T10"]
    )
    ticked = TEXT.replace("[ ] T1 ", "[x] T1 ")
    assert not same_but_for_boxes(TEXT.encode(), ticked.encode(), ["T10"])
    assert not same_but_for_boxes(TEXT.encode(), (ticked + "note\n").encode(), ["T1"])
    assert not same_but_for_boxes(TEXT.encode(), ticked.replace("\n", "\r\n").encode(), ["T1"])
    assert not same_but_for_boxes(TEXT.encode(), b"\0\1\2", ["T1"])


def test_a_task_that_joins_from_a_later_version_is_compared_with_its_own_text(path):
    queue = read(path)
    path.write_text(TEXT.replace("Other", "Other - and more") + "- [ ] T2 | New\n")
    later = [*read(path).select("T10"), *read(path).select("T2")]
    assert [queue.standing(unit) for unit in later] == ["same", "same"]
    path.write_text(TEXT)
    assert [queue.standing(unit) for unit in later] == ["changed", "gone"]
