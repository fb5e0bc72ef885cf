"""How far a step's fault reaches. One fault does not end the night.

a bug in donegate       parks the task, and the queue goes on
the environment         the step is tried again with nothing else running; then its repository stops
the tests, the set-up   its repository stops, and the others go on
"""

from msgspec import Struct

from donegate.core import events as e

RETRY_PAUSE = 2.0  # Seconds in which a port that another job held may come free.
_CANNOT_PARK = ("survey", "park", "log", "tick", *e.PULL_STEPS)


class Fault(Struct, frozen=True):
    """Why a task's latest step has no result. It lasts until one has, or until the next run."""

    event: e.Faulted
    count: int  # How often in a row.

    @property
    def wants_retry(self) -> bool:
        return self.event.kind == "environment" and self.count == 1

    @property
    def parks_task(self) -> bool:
        return self.event.kind == "bug" and self.event.step not in _CANNOT_PARK

    @property
    def is_final(self) -> bool:
        """Whether the task has to be left as it is until the next run."""
        return not (self.wants_retry or self.parks_task)

    @property
    def stops_repository(self) -> bool:
        return self.is_final and (self.event.kind != "bug" or self.event.step == "survey")


def stop_for(faults: list[Fault]) -> e.Stop | None:
    """What the run says at its end of those that are final."""
    final = [fault.event for fault in faults if fault.is_final]
    if not final:
        return None
    message = "\n\n".join(dict.fromkeys(event.message for event in final))
    is_blind = any(event.kind in ("environment", "tests") for event in final)
    return e.Stop("tests" if is_blind else "error", message)
