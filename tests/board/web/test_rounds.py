from donegate.board.web.rounds import round_diffs
from donegate.core import events as e
from donegate.core.verdict import Evaluation, Finding
from donegate.git.command import Git


def test_a_round_with_a_secret_has_no_diff_and_the_next_does_not_show_its_removal(make_repo):
    repo = make_repo({"app.py": "start\n"})
    events = [e.Prepared("key", repo.git("rev-parse", "HEAD"), True)]
    leak = Finding("leaked-secret", "critical", "app.py:1", "It holds a key.", "")
    for at, (text, findings) in enumerate([("first\n", ()), ("the key\n", (leak,)), ("third\n", ())]):
        work = repo.commit({"app.py": text})
        events += [e.Built("key", work, True, "ready", {}, at=at), e.Gated("key", work, Evaluation((), findings))]
    diffs = round_diffs(events, Git(repo.path))
    assert {at: (diff.is_whole, diff.files[0].lines[1:]) for at, diff in diffs.items()} == {
        0: (True, ["-start", "+first"]),
        2: (False, ["-first", "+third"]),
    }
