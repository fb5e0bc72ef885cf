import codecs
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from donegate.errors import UserError
from donegate.taskfiles.contents import MAX_BYTES
from donegate.taskfiles.queue import Queue
from donegate.taskfiles.read import parse_tasks


def parse(text):
    return parse_tasks(textwrap.dedent(text).lstrip("\n"), "tasks.md", "loop")


def error(text):
    with pytest.raises(UserError) as raised:
        parse(text)
    return str(raised.value)


@pytest.mark.parametrize(
    ("text", "id", "repo", "title"),
    [
        ("T1 | . | Add slugs - keep it short", "T1", ".", "Add slugs"),
        ("API-12 | ../my api | Add slugs – notes", "API-12", "../my api", "Add slugs"),
        ("T1 | | Add slugs — notes", "T1", "", "Add slugs"),
        ("T1 | my api | add slugs", "T1", "my api", "add slugs"),
        ("T1 | Parse a | b", "T1", "", "Parse a | b"),
        ("T1|web|Add slugs", "T1", "web", "Add slugs"),
        ("T1 | Add built-in slugs", "T1", "", "Add built-in slugs"),
        ("**T1** | `web` | **Add slugs** - notes", "T1", "web", "Add slugs"),
        ("`T1` | Add slugs", "T1", "", "Add slugs"),
        ("__T1__ | Add slugs", "T1", "", "Add slugs"),
        ("add-login | Add login", "add-login", "", "Add login"),
        ("1.2 | Add login", "1.2", "", "Add login"),
        ("T1 | Parse `a | b` and `x - y`", "T1", "", "Parse `a | b` and `x - y`"),
        ("T1 | Parse - either a | B", "T1", "", "Parse"),
        ("T1 | . | Parse a | b", "T1", ".", "Parse a | b"),
        ("T1 | . | Add slugs (fork) <!-- - needs T9 -->", "T1", ".", "Add slugs"),
    ],
)
def test_fields(text, id, repo, title):
    (item,) = parse(f"- [ ] {text}").items
    assert (item.id, item.repo, item.title, item.text) == (id, repo, title, text)


@pytest.mark.parametrize(
    "title", ["Support `a | b`", "`int | None` in hints", "`a|b`", "stdin|stdout swap", "cat | head hangs", "../x | Y"]
)
def test_a_bar_in_a_plain_title_makes_no_id(title):
    (item,) = parse(f"- [ ] {title}").items
    assert item.id.startswith("t-")
    assert item.title == title


@pytest.mark.parametrize("text", ["login | add the form", "Task 1 | . | Add the form"])
def test_a_title_that_may_be_meant_as_fields_is_warned_about(text):
    (warning,) = parse(f"- [ ] {text}").warnings
    assert warning.startswith("tasks.md:1: all of this is read as the title")


def test_colour_codes_do_not_hide_grounding():
    (item,) = parse("- [ ] T1 | One\n  \x1b[32m> pasted\x1b[0m").items
    assert (item.title, item.grounding) == ("One", "  \x1b[32m> pasted\x1b[0m")


def test_states_and_tags():
    items = parse("""
        - [ ] A1 | One - (Decision) (tier:fast)
        - [X] A2 | Two (fork, tier: fast)
        - [~] A3 | Three - call `(fork)` and os.fork(fork)
        - [-] A4 | Four
        - [P] tasks run in parallel
        - [x](https://example.invalid) is a link
    """).items
    assert [(item.state, item.tags) for item in items] == [
        ("open", ("decision", "tier: fast")),
        ("done", ("fork", "tier: fast")),
        ("blocked", ()),
        ("other", ()),
    ]


def test_wrapped_lines_are_text_and_the_rest_is_grounding():
    file = parse("""
        - [ ] T1 | . | Add
          slugs - as agreed,
          needs T2
          >   keep  *this*
          > - [ ] quoted box, needs T7
          > ```
          - a detail

          ```sh
          make   it
          ```

        #Later
        - [ ] T2 | Other
        #Not a note
    """)
    first, second = file.items
    assert (first.title, first.needs) == ("Add slugs", ("T2",))
    assert first.text == "T1 | . | Add\n  slugs - as agreed,\n  needs T2"
    assert first.grounding == (
        "  >   keep  *this*\n  > - [ ] quoted box, needs T7\n  > ```\n  - a detail\n\n  ```sh\n  make   it\n  ```"
    )
    assert (second.text, second.grounding, file.warnings) == ("T2 | Other", "", ())


def test_groups_and_criteria():
    items = parse("""
        - [ ] T0 | Base
        - [ ] G | api | Limits (needs T0)
          > for all
          - [ ] T1 | Cap
            - [ ] at most 60
              > characters
              - [x] not bytes
            > for T1
          - [ ] T2 | web | Trim
        - [ ] T3 | Docs - needs G
    """).items
    by_id = {item.id: item for item in items}
    assert [item.role for item in items] == ["task", "group", "task", "criterion", "criterion", "task", "task"]
    assert [item.parent for item in items] == [None, None, "G", "T1", items[3].id, "G", None]
    assert by_id["T1"].criteria == ("at most 60", "not bytes")
    assert by_id["T1"].grounding == "  > for all\n    > for T1\n      > characters"
    assert [(by_id[id].repo, by_id[id].needs) for id in ("T1", "T2")] == [("api", ("T0",)), ("web", ("T0",))]
    assert by_id["T3"].needs == ("T1", "T2")


def test_a_box_that_no_task_of_a_group_covers_is_warned_about():
    (warning,) = parse("- [ ] G | Group\n  - [ ] T1 | Task\n  - [ ] Forgotten").warnings
    assert warning.startswith("tasks.md:3: this box has no id")


def test_derived_ids_survive_other_edits():
    before = parse("- [ ] Parser - tabs\n- [ ] Docs (decision)\n- [ ] Docs\n").items
    after = parse("- [ ] New\n* [x] Docs\n- [ ] Parser - CRLF\n- [~] Parser  - tabs\n").items
    assert len({item.id for item in before}) == 3
    assert (after[3].id, after[1].id) == (before[0].id, before[1].id)
    assert after[2].id != before[0].id


NEEDS = "- [x] T1 | a\n- [ ] T2 | b\n- [ ] T3 | c\n- [ ] 2 | d\n- [ ] docs | E\n- [ ] T10 | Last - "


@pytest.mark.parametrize(
    ("notes", "needs"),
    [
        ("needs T1", "T1"),
        ("Needs t1.", "T1"),
        ("needs T1, T2 and T3", "T1 T2 T3"),
        ("needs T1, T2, and T3 first", "T1 T2 T3"),
        ("(needs: T1) and (needs T3)", "T1 T3"),
        ("**needs:** `T1` & **T2**", "T1 T2"),
        ("needs task T1 (the parser) and T2", "T1 T2"),
        ("needs T1-T3", "T1 T2 T3"),
        ("needs T1 to T3", "T1 T2 T3"),
        ("needs T1/T3", "T1 T3"),
        ("needs T1 to land", "T1"),
        ("needs T1 and OAuth2", "T1"),
        ("needs docs, 2", "docs 2"),
        ("notes\n  - needs T2", "T2"),
        *((f"needs {prose}", "") for prose in ("a rewrite", "OAuth2 support", "UTF-8", "commit abc123", "PR 12")),
        *((f"(needs {prose})", "") for prose in ("review", "UTF-8", "OAuth2", "S3", "PR #12", "ticket AB-7")),
        ("needs 2 reviewers, needs docs written", ""),
        ("prints `needs T9`; no longer needs T8", ""),
    ],
)
def test_needs(notes, needs):
    assert parse_tasks(NEEDS + notes, "tasks.md").items[-1].needs == tuple(needs.split())


@pytest.mark.parametrize("notes", ["needs T9", "needs T1 and T-9 first", "(needs AB-7)", "needs: T01", "(needs: dcos)"])
def test_an_absent_id_is_an_error(notes):
    assert error(NEEDS + notes).startswith("tasks.md:6: T10 needs ")


def test_errors_name_line_and_fix():
    assert error("- [ ] T8 | a\n- [ ] T7 | b - needs T9") == (
        "tasks.md:2: T7 needs T9, which is not in this file. Did you mean T8?"
    )
    assert error("- [ ] T1 | a\n\n- [x] T1 | b").startswith("tasks.md:3: duplicate id T1, first used on line 1.")
    cycle = error("- [ ] T0 | z\n- [ ] T1 | a - needs T3\n- [ ] T2 | b - needs T1\n- [ ] T3 | c - needs T2")
    assert cycle.startswith("tasks.md:2:")
    assert "T1 → T3 → T2 → T1" in cycle
    assert "T1 → T1" in error("- [ ] T1 | a - needs T1")


def test_a_long_chain_has_no_recursion_limit():
    chain = "".join(f"- [ ] T{n} | Step - needs T{n + 1}\n" for n in range(3000))
    assert len(parse(chain + "- [ ] T3000 | End").items) == 3001
    assert "T0 → T1 → T2" in error(chain + "- [ ] T3000 | End - needs T0")


@pytest.mark.parametrize(
    ("text", "warnings"),
    [
        ("```\n- [ ] T2 | b\n```", {3: "in a code fence"}),
        ("  ~~~md\n  - [ ] T2 | b\n  ~~~", {3: "in a code fence"}),
        ("```\n- [ ] T2 | b", {2: "never closed", 3: "in a code fence"}),
        ("<!--\n\n- [ ] T2 | b\n-->", {4: "in an HTML comment"}),
        ("<!-- - [ ] T2 | b -->", {2: "in an HTML comment"}),
        ("<!--\n- [ ] T2 | b", {2: "never closed", 3: "in an HTML comment"}),
        ("\nExample:\n\n    - [ ] T2 | b", {5: "indented too far"}),
        ("\n> - [ ] T2 | b", {3: "in a quote"}),
        *((near, {2: "looks like a box"}) for near in ("-[ ] T2 | b", "- [] T2", "- [ ]T2", "[ ] T2", "- [ ]")),
    ],
)
def test_what_is_not_a_task_gets_a_warning(text, warnings):
    file = parse(f"- [ ] T1 | a\n{text}")
    assert [item.text for item in file.items] == ["T1 | a"]
    assert len(file.warnings) == len(warnings)
    for warning, (line, words) in zip(file.warnings, warnings.items(), strict=True):
        assert warning.startswith(f"tasks.md:{line}: ")
        assert words in warning


CLEAN = "# Tasks\n- [x] T1 | . | Café – notes\n  > keep\n  - [ ] criterion\n- [ ] Plain title - needs T1\n"


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        codecs.BOM_UTF8 + CLEAN.encode(),
        *(CLEAN.encode(encoding) for encoding in ("utf-16", "utf-16-be", "cp1252")),
        *(CLEAN.replace("- [", f"{bullet} [").encode() for bullet in ("*", "+", "1.", "12)", "•")),
        CLEAN.replace("[x]", "[X]").encode(),
        CLEAN.replace("  ", "\t").replace("- [", "-\t[").replace(" | ", "\t|\t").encode(),
        CLEAN.replace(" ", "\u00a0").encode(),
        ("---\ntitle: x\nlist:\n- [ ] no\n---\n" + CLEAN).encode(),
        ("---\n" + CLEAN + "---\n").encode(),
        textwrap.indent(CLEAN, "    ").encode(),
        CLEAN.rstrip().encode(),
    ],
)
def test_reads_like_the_clean_file(tmp_path, data):
    def gist(file):
        return [(i.id, i.title, i.state, i.role, i.needs, i.repo, i.grounding.split()) for i in file.items]

    (tmp_path / "t.md").write_bytes(data)
    file = Queue.read(tmp_path / "t.md")
    assert (gist(file), file.warnings) == (gist(parse(CLEAN)), ())


@pytest.mark.parametrize(
    ("data", "words"),
    [(None, "no such file"), (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x01", "binary"), (b"x" * (MAX_BYTES + 1), "limit of")],
    ids=["missing", "binary", "large"],
)
def test_unreadable_files(tmp_path, data, words):
    if data:
        (tmp_path / "t.md").write_bytes(data)
    with pytest.raises(UserError, match=f"^{tmp_path}/t.md.*{words}"):
        Queue.read(tmp_path / "t.md")


def test_deep_nesting_is_refused_and_not_cut_short():
    assert "nest over" in error("".join(f"{'  ' * depth}- [ ] x\n" for depth in range(60)))


PIECES = [
    "- [ ] ",
    "1. [x] ",
    "\n",
    "\r",
    "  ",
    "\t",
    "> ",
    "```",
    "<!--",
    "-->",
    "T1",
    "T2",
    " | ",
    "needs ",
    "(",
    "#",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=40).map("".join))
def test_any_text_gives_distinct_ids_or_an_error_with_a_line(text):
    try:
        ids = [item.id for item in parse_tasks(text, "t.md").items]
    except UserError as refusal:
        ids = [str(refusal)]
        assert ids[0].split(":")[1].isdigit()
    assert len(set(ids)) == len(ids)
