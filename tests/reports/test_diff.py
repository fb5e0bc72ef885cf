from donegate.git.command import Git
from donegate.reports.diff import diff_of


def test_the_source_comes_first_and_every_cut_is_marked(make_repo):
    repo = make_repo({"wide.py": "old\n"})
    head = repo.commit({"tests/test_a.py": "line\n" * 50, "wide.py": "x" * 600 + "\n"})
    wide, test = diff_of(Git(repo.path), f"{head}^", head, 30)
    assert (wide.path, wide.added, wide.removed) == ("wide.py", 1, 1)
    assert wide.lines[-1] == f"+{'x' * 499} … [101 more characters]"
    assert (test.added, test.lines[-1]) == (50, "… 24 more lines")
