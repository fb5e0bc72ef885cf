from donegate.core import events as e
from donegate.core.fold import fold
from donegate.core.step import Wait
from donegate.core.task import Item
from donegate.reports.display import Display


def test_the_reason_for_a_tier_is_said_once(capsys):
    tasks = tuple(e.Task(name, "f", Item(id=name, title="Task")) for name in ("T1", "T2", "T3"))
    state, display = fold([e.RunStarted("f", tasks, ("T1", "T2", "T3"))]), Display()
    for task, reason in zip(tasks, ("one reason", "one reason", "another"), strict=True):
        display.finished(e.Prepared(task.key, "base", True, tier_reason=reason), state)
    assert capsys.readouterr().err == "T1    standard tier: one reason\nT3    standard tier: another\n"


def test_a_wait_that_comes_back_after_each_step_is_said_once(capsys):
    display, wait = Display(), Wait(7200, "CI has that long to finish")
    for waiting in (wait, None, wait, None, Wait(9000, wait.why)):
        display.waiting(waiting)
    assert capsys.readouterr().err.count("CI has that long") == 2
