"""Steps as bars on one axis of time."""

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from donegate.core import events as e
from donegate.reports.wording import duration, step_text

_MOST_LANES = 40
_LONGEST_GAP = 0.04  # Of the axis: a night between two attempts must not squeeze them to nothing.


@dataclass(frozen=True)
class Span:
    started: e.StepStarted
    result: e.TaskFact | None  # None: in flight, or cut off.
    end: float
    in_flight: bool = False

    @property
    def seconds(self) -> float:
        return self.end - self.started.at

    @property
    def kind(self) -> str:
        match self.result:
            case e.Gated():
                return "green" if self.result.evaluation.verdict == "PASS" else "red"
            case e.AgentUnavailable():
                return "other"
        kinds = {"write-checks": "checks", "red-run": "checks", "build": "build", "review": "review"}
        return kinds.get(self.started.step, "other")

    @property
    def label(self) -> str:
        worker = f" on {self.result.worker}" if self.result and self.result.worker else ""
        return f"{step_text(self.started.step)}{worker}, {duration(self.seconds)}"


def spans(events: Iterable[e.Event], *, is_working: bool) -> Iterator[Span]:
    """Of one task. The looks at its pull request are left out, since there may be hundreds."""
    return (span for span in _all_spans(events, is_working) if span.started.step != "look")


def _all_spans(events: Iterable[e.Event], is_working: bool) -> Iterator[Span]:
    started = None
    for event in events:
        if isinstance(event, e.StepStarted):
            if started:
                yield Span(started, None, started.at)
            started = event
        elif started and isinstance(event, e.TaskFact) and not isinstance(event, e.Joined | e.Reopened | e.Dropped):
            yield Span(started, event, event.at)
            started = None
    if started:
        yield Span(started, None, max(time.time(), started.at) if is_working else started.at, is_working)


@dataclass(frozen=True)
class Timeline:
    lanes: dict[str, list[tuple[Span, float, float]]]  # Each bar's start and width, in per cent.
    start: float
    end: float
    left_out: int

    @classmethod
    def of(cls, lanes: Mapping[str, list[Span]]) -> "Timeline | None":
        ordered = sorted((name for name in lanes if lanes[name]), key=lambda name: lanes[name][0].started.at)
        shown = {name: lanes[name] for name in ordered[-_MOST_LANES:]}
        every = sorted((span for lane in shown.values() for span in lane), key=lambda span: span.started.at)
        if not every:
            return None
        longest_gap = _LONGEST_GAP * sum(span.seconds for span in every)
        reached, skipped, offsets = every[0].started.at, every[0].started.at, {}
        for span in every:
            skipped += max(span.started.at - reached - longest_gap, 0)
            offsets[id(span)], reached = span.started.at - skipped, max(reached, span.end)
        scale = 100 / max(reached - skipped, 0.001)
        bars = {name: [(s, offsets[id(s)] * scale, s.seconds * scale) for s in lane] for name, lane in shown.items()}
        return cls(bars, every[0].started.at, reached, len(ordered) - len(shown))
