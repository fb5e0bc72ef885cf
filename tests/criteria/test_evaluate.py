import json
import sys

import pytest

from donegate import UserError, evaluate
from donegate.system.home import state_folder
from tests.support.repos import write_files

FILE = '[[indicator]]\nname = "readme"\nfile = "README.md"\n'
MANUAL = '[[indicator]]\nname = "wording"\nmanual = true\n'
LITTER = '[[indicator]]\nname = "litter"\nrun = "echo $$ > last.log; touch run-$$.log"\n'
WORD = {"wording": "someone"}


@pytest.fixture(params=["git", "plain"])
def make_folder(request, make_repo, tmp_path):
    def make(files):
        if request.param == "git":
            return make_repo(files).path
        write_files(tmp_path / "plain", files)
        return tmp_path / "plain"

    return make


def passes(folder, **options):
    return evaluate("c.toml", folder=folder, **options).overall_verdict == "PASS"


def test_the_third_failure_escalates_and_a_pass_resets_the_count(make_folder):
    folder = make_folder({"c.toml": FILE, "other.toml": FILE})
    results = [evaluate("c.toml", folder=folder) for _ in range(4)]
    assert [(r.iteration.current, r.iteration.focus, len(r.next_action.options)) for r in results] == [
        (1, "Critical issues", 0),
        (2, "Major improvements", 0),
        (3, "Final polish", 3),
        (4, "Final polish", 3),
    ]
    assert [r.next_action.assigned_agent for r in results] == ["builder", "builder", "user", "user"]
    assert evaluate("other.toml", folder=folder).iteration.current == 1
    assert evaluate("other.toml", folder=folder, reset=True).iteration.current == 1
    write_files(folder, {"README.md": "x"})
    assert evaluate(folder / "c.toml", folder=folder).next_action.action == "complete"
    write_files(folder, {"README.md": None})
    assert evaluate("c.toml", folder=folder).iteration.current == 1


@pytest.mark.parametrize("change", [{"a.txt": "2"}, {"a.txt": None}, {".github/new.txt": ""}])
def test_an_attestation_outlives_litter_and_ticks_but_no_change(make_folder, change):
    folder = make_folder({"c.toml": MANUAL + LITTER, "a.txt": "1", "loop-tasks.md": "- [ ] a"})
    assert not passes(folder)
    assert passes(folder, attest=WORD)
    write_files(folder, {"loop-tasks.md": "- [x] a"})
    assert passes(folder)
    assert passes(folder)
    write_files(folder, change)
    assert not passes(folder)


def test_a_commit_keeps_an_attestation_and_a_command_that_edits_source_voids_it(make_repo):
    repo = make_repo({"c.toml": MANUAL + '[[indicator]]\nname = "format"\nrun = "echo 1 > a.txt"\n', "a.txt": "1\n"})
    repo.write({"new.txt": "x"})
    assert passes(repo.path, attest=WORD)
    repo.commit({"new.txt": "x"})
    assert passes(repo.path)
    repo.write({"a.txt": "2\n"})
    assert passes(repo.path, attest=WORD)
    repo.write({"new.txt": "x"})
    assert not passes(repo.path)


def test_an_attestation_needs_a_manual_indicator_and_a_person(make_repo, monkeypatch):
    folder = make_repo({"c.toml": MANUAL + FILE}).path
    for attest, message in [
        ({"readme": "a"}, "no manual"),
        ({"wordng": "a"}, "mean wording"),
        ({"wording": " "}, "--by"),
    ]:
        with pytest.raises(UserError, match=message):
            passes(folder, attest=attest)
    monkeypatch.setenv("DONEGATE_ROLE", "builder")
    with pytest.raises(UserError, match="An agent cannot attest"):
        passes(folder, attest=WORD)
    assert evaluate("c.toml", folder=folder).iteration.current == 1


def test_names_match_however_their_accents_are_encoded(tmp_path):
    write_files(tmp_path, {"c.toml": MANUAL.replace("wording", "cafe\u0301")})
    assert passes(tmp_path, attest={"caf\u00e9": "someone"})


def test_the_projects_own_tools_are_found(tmp_path):
    tools = dict.fromkeys((".venv/bin/one", "node_modules/.bin/two"), "#!/bin/sh\n")
    write_files(tmp_path, {**tools, ".venv/pyvenv.cfg": "", "c.toml": '[[indicator]]\nname = "a"\nrun = "one && two"'})
    assert passes(tmp_path)


def reviewed(make_repo, reply):
    agent = f"""
        import os, sys
        assert os.environ["DONEGATE_ROLE"] == "reviewer" and "wording" in sys.stdin.read()
        assert open("draft.txt").read() == "draft"
        open("draft.txt", "w").write("edited")
        print({reply!r})
    """
    config = f'[run]\nagent = "a"\n[agents.a]\nkind = "command"\ncommand = {json.dumps([sys.executable, "agent.py"])}\n'
    repo = make_repo({"c.toml": MANUAL, "agent.py": agent, "donegate.toml": config + '[sandbox]\nmode = "off"\n'})
    repo.write({"draft.txt": "draft"})
    return repo


@pytest.mark.parametrize("holds", [True, False])
def test_the_reviewer_agent_judges_a_copy_and_its_word_is_kept(make_repo, holds):
    repo = reviewed(make_repo, json.dumps({"holds": holds, "evidence": "draft.txt:1 shows it", "concerns": "A draft."}))
    assert passes(repo.path, review=True) == holds
    assert repo.read("draft.txt") == "draft"
    (result,) = evaluate("c.toml", folder=repo.path).indicator_results["functionality"]
    assert result.status == ("PASS" if holds else "FAIL")
    assert "attested by the reviewer agent a" in result.actual
    assert "Concerns\n! A draft." in repo.donegate("evaluate", "c.toml", "--format", "text").stdout
    assert "draft.txt:1 shows it" in result.evidence
    assert passes(repo.path, attest=WORD)


def test_an_unreadable_review_attests_nothing(make_repo):
    repo = reviewed(make_repo, '{"holds": "yes"}')
    with pytest.raises(UserError, match="no readable answer"):
        passes(repo.path, review=True)
    assert not passes(repo.path)


def test_changed_lines_run_from_the_merge_base_to_the_working_tree(make_repo):
    report = "".join(f"SF:{name}\nDA:1,0\nDA:2,1\nDA:3,1\nend_of_record\n" for name in ("a.py", "é b.py"))
    criteria = '[[indicator]]\nname = "c"\nrun = "cp given out"\ncoverage = "out"\nchanged = true\nexpect = 100\n'
    repo = make_repo({"c.toml": criteria, "given": report, "a.py": "1\n", "sub/x": ""})
    repo.git("switch", "-qc", "work")
    repo.commit({"a.py": "1\n2\n3\n"})
    repo.write({"é b.py": "1\n2\n"})

    def evidence(**options):
        result = evaluate("../c.toml", folder=repo.path / "sub", **options)
        return result.indicator_results["functionality"][0].evidence

    assert evidence() == "out: 3 of 4 changed lines ran"
    assert evidence(base="HEAD") == "out: 1 of 2 changed lines ran"
    with pytest.raises(UserError, match="no branch or commit absent"):
        evidence(base="absent")


def test_before_the_first_commit_every_line_is_a_changed_one(make_repo):
    criteria = '[[indicator]]\nname = "c"\nrun = "cp given out"\ncoverage = "out"\nchanged = true\nexpect = 100\n'
    repo = make_repo({"c.toml": criteria, "given": "SF:a.py\nDA:1,0\nend_of_record\n", "a.py": "1\n"})
    repo.git("update-ref", "-d", "HEAD")
    assert evaluate("c.toml", folder=repo.path).indicator_results["functionality"][0].actual == "0%"


def test_a_newer_record_is_refused_and_kept_and_a_damaged_one_starts_anew(tmp_path):
    write_files(tmp_path, {"c.toml": FILE})
    passes(tmp_path)
    (record,) = state_folder(tmp_path).glob("evaluations/*.json")
    assert json.loads(record.read_text()) == {"version": 1, "failures": 1, "attested": {}}
    record.write_text('{"version": 2}')
    with pytest.raises(UserError, match="Upgrade"):
        passes(tmp_path)
    assert record.read_text() == '{"version": 2}'
    record.write_text("{")
    assert evaluate("c.toml", folder=tmp_path).iteration.current == 1


def test_a_command_finds_the_programs_that_a_workspace_would_have(make_folder):
    folder = make_folder({"c.toml": '[[indicator]]\nname = "tools"\nrun = "one && two"\n'})
    write_files(folder, {"vendor/bin/one": "#!/bin/sh\n", "node_modules/.bin/two": "#!/bin/sh\n"})
    assert passes(folder)
