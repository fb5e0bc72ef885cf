from tests.support.repos import donegate


def test_json_lists_every_item(tmp_path):
    (tmp_path / "loop-tasks.md").write_text(
        "- [x] T1 | . | One\n- [ ] T2 | . | Two - needs T1\n  - [ ] fast\n-[ ] T3\n"
    )
    result = donegate("tasks", "--json", cwd=tmp_path)
    second = {"id": "T2", "title": "Two", "state": "open", "role": "task", "parent": None, "needs": ["T1"], "line": 2}
    assert (result.returncode, result.json["format"]) == (0, "loop")
    assert second.items() <= result.json["items"][1].items()
    assert result.json["items"][2]["role"] == "criterion"
    assert result.json["warnings"][0].startswith("loop-tasks.md:4: ")


def test_text_is_a_summary_and_an_outline(tmp_path):
    (tmp_path / "t.md").write_text("- [x] T1 | \x1b[2JOne\n- [ ] T2 | web | Two - needs T1\n  - [ ] fast\n- [] T3\n")
    result = donegate("tasks", "t.md", cwd=tmp_path)
    assert result.stdout.splitlines() == [
        "t.md: 2 tasks (1 open, 1 done), loop format",
        "",
        "1  [x] T1  One",
        "2  [ ] T2  Two · in web · needs T1",
        "3    [ ] fast · criterion",
    ]
    assert result.stderr.startswith("warning: t.md:4: ")


def test_a_tickets_criteria_are_listed(tmp_path):
    (tmp_path / "t.csv").write_text('ID,Title,Description,Status\nA-1,Add stats,"- [ ] It counts posts",Todo\n')
    assert donegate("tasks", "t.csv", cwd=tmp_path).stdout.splitlines()[-1] == "     - It counts posts · criterion"


def test_a_file_without_tasks_says_how_to_write_one(tmp_path):
    (tmp_path / "loop-tasks.md").write_text("")
    result = donegate("tasks", cwd=tmp_path)
    assert result.returncode == 2
    assert "`- [ ] Title`" in result.stderr


def test_bad_input_is_exit_2(tmp_path):
    (tmp_path / "t.md").write_text("- [ ] T1 | a\n- [ ] T1 | b\n")
    result = donegate("tasks", "t.md", cwd=tmp_path)
    assert result.returncode == 2
    assert result.stderr.startswith("t.md:2: duplicate id T1")
