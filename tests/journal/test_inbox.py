import pytest

from donegate.core import events as e
from donegate.core.task import Item
from donegate.errors import UserError
from donegate.journal import inbox
from donegate.journal.database import Journal

TASK = e.Task("key", "loop-tasks.md", Item(id="T1", title="One"))


def test_a_decision_stays_until_it_has_been_recorded(tmp_path):
    journal, decision = Journal(tmp_path), inbox.UserDecision(TASK, e.Dropped("key"))
    inbox.post(tmp_path, decision)
    assert next(inbox.take(journal)) == decision  # Its taker dies here.
    assert list(inbox.take(journal)) == [decision]
    assert list(inbox.take(journal)) == []


def test_a_newer_releases_decision_is_refused_and_kept(tmp_path):
    posted = inbox.post(tmp_path, inbox.UserDecision(TASK, e.Dropped("key"), version=2))
    with pytest.raises(UserError, match="Upgrade donegate"):
        list(inbox.take(Journal(tmp_path)))
    assert posted.exists()
