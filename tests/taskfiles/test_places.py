from donegate.taskfiles.places import with_places
from donegate.taskfiles.queue import Queue

PLAN = """\
Read this first.
- [ ] T1 | . | One
# Shop
For the spring.
## Now
- [ ] T2 | . | Two
  A note of T2's.

Only if there is time:

- [ ] T3 | . | Three

Below all.
## Später
- [ ] T4 | . | Four
"""


def test_a_task_has_the_headings_and_the_prose_above_it_and_no_other_task(tmp_path):
    (tmp_path / "plan.md").write_text(PLAN, encoding="utf-16")
    queue = Queue.read(tmp_path / "plan.md")
    top = "Read this first.\n# Shop\nFor the spring.\n"
    assert [task.item.place for task in with_places(queue, queue.tasks(tmp_path))] == [
        "Read this first.",
        f"{top}## Now",
        f"{top}## Now\nOnly if there is time:",
        f"{top}## Später",
    ]
