"""The check-writer finds that a box is no task, or takes a person."""

import pytest

from tests.support.queues import function_build, function_checks, says

PLAN = "# Plan\n\n## Thoughts\n\nNothing here is agreed yet.\n\n- [ ] T1 | . | Add double\n"
NO_TASK = says({"no_task": "It is not agreed yet."})


@pytest.mark.parametrize("word", [("retry", "T1"), ("answer", "T1", "It is agreed now.")])
def test_what_is_no_task_waits_for_the_user_whose_word_is_final(make_queue, word):
    queue = make_queue(tasks=PLAN).script(check_writer=[NO_TASK, NO_TASK, function_checks()], builder=function_build())
    row = queue.run().rows["T1"]
    assert (row["state"], "It is not agreed yet." in row["reason"], queue.calls("builder")) == ("blocked", True, [])
    assert "# Plan\n## Thoughts\nNothing here is agreed yet." in queue.prompts("check-writer")[0]
    assert "donegate drop T1" in queue.donegate("report").stdout

    assert queue.donegate(*word).returncode == 0
    assert queue.run().rows["T1"]["proof"] == "proven"
    assert ['"no_task"' in prompt for prompt in queue.prompts("check-writer")] == [True, False, False]


def test_what_takes_a_person_is_done_on_their_word(make_queue):
    queue = make_queue().script(check_writer=says({"needs_person": "Sign the contract."}))
    assert "Sign the contract." in queue.run().rows["T1"]["reason"]
    assert "donegate accept T1" in queue.donegate("report").stdout
    assert queue.donegate("accept", "T1", "--json").json["state"] == "done"
    assert (queue.calls("builder"), queue.landed()) == ([], [])
