from benchmarks.preflight.__main__ import LABELS, TASKS, summary
from donegate.run.preflight.reply import Question
from donegate.taskfiles.queue import Queue


def test_a_flaw_is_caught_only_by_a_question_of_its_kind():
    ids = [item.id for item in Queue.read(TASKS).runnable if item.state == "open"]
    questions = {
        "T1": Question(("size",), "?", ()),
        "T3": Question(("premise", "ambiguity"), "?", ()),
        "T6": Question(("needs",), "?", ("T1",)),
        "T8": Question(("size",), "?", ()),
    }
    assert summary(ids, questions, LABELS["flaws"]).endswith("flaws caught: 1 of 6\nsound tasks questioned: 1 of 14")
