"""One task, for a terminal: the request, the verdict and what to do, and then the evidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from donegate.core.task import Item
from donegate.gate.receipts import NOTES, Receipt
from donegate.reports.diff import FileDiff
from donegate.reports.evidence import FailingCheck
from donegate.reports.receipt import receipt_text, sections_text
from donegate.reports.result import Result
from donegate.reports.task_view import OpenPoint
from donegate.system.markdown.items import read_item
from donegate.taskfiles.clauses import without_clauses

_DIFF_LINES = 200


@dataclass(frozen=True)
class ShownTask:
    result: Result
    receipt: Receipt | None
    request: str = ""
    advice: Sequence[str] = ()  # What `You next` says of it.
    points: Sequence[OpenPoint] = ()
    failing_checks: Sequence[FailingCheck] = ()
    diff: Sequence[FileDiff] = ()  # Of work that has not landed.
    feedback: Sequence[Sequence[str]] = ()  # What the builder was told after each round.
    facts: Sequence[str] = ()  # On its builders and its delivery.
    logs: str | None = None
    is_withheld: bool = False  # An agent asks, and so gets nothing of the hidden checks.

    def text(self) -> str:
        result, receipt = self.result, self.receipt
        text = "\n".join(self._opening())
        sections = {
            "Request": self.request.splitlines(),
            "Concerns and open findings": [f"{point.label}, {point.source}: {point.text}" for point in self.points],
            "Failing checks, which its builders have not seen": list(self._failing_checks()),
            "The change, not landed": self._diff(),
        }
        text += sections_text(sections)
        if receipt and self.points:
            findings = tuple(finding for finding in receipt.findings if finding.kind != "review")
            receipt = replace(receipt, concerns=(), findings=findings)
        if receipt:
            text += receipt_text(receipt, self.feedback)
        elif self.is_withheld:
            text += "\n\nIts checks are not shown to one of donegate's agents (DONEGATE_ROLE is set)."
        elif result.commit:
            text += f"\n\nIts receipt is not in this clone. Fetch it: git fetch origin {NOTES}:{NOTES}"
        text += sections_text({"Course": list(self.facts)})
        if self.logs:
            text += f"\n\nLogs: {self.logs}"
        if self.advice:
            text += "\n\nYou next\n" + "\n".join(self.advice)
        return text

    def _opening(self) -> Iterator[str]:
        result = self.result
        yield f"{result.id}  {result.title}"
        yield f"{result.commit[:7]}  {result.detail}" if result.commit else result.detail
        if result.pull_request:
            yield f"{result.pull_request}  {result.pull_request.url or result.pull_request.branch}"
        if result.branch:
            yield f"Its work is on {result.branch}."
        if result.restore:
            yield f"To restore what was left out: {result.restore}"

    def _failing_checks(self) -> Iterator[str]:
        """Each file stands once, after all the checks."""
        sources: dict[str, list[str]] = {}
        for check in self.failing_checks:
            yield f"{check.intent}  {check.text}"
            yield f"    $ {check.run}"
            yield from (f"    {line}" for line in (check.failure or "The builder disputes it.").splitlines())
            sources |= check.source
        yield from _files(sources)

    def _diff(self) -> list[str]:
        lines = list(_files({file.path: file.lines for file in self.diff}))[1:]
        if len(lines) > _DIFF_LINES:
            rest = f"… {len(lines) - _DIFF_LINES} more lines, on {self.result.branch or 'its page in donegate serve'}"
            lines[_DIFF_LINES:] = [rest]
        return lines


def request_of(item: Item, answers: Sequence[str]) -> str:
    """The task in the user's own words. A ticket's criteria are part of its text already."""
    listed = {entry.text.strip() for entry in map(read_item, item.grounding.splitlines()) if entry}
    criteria = [f"- {criterion}" for criterion in item.criteria if criterion.partition("\n")[0].strip() not in listed]
    lines = [without_clauses(item.text) or item.title, item.grounding, *criteria]
    lines += (f"Your answer: {answer}" for answer in answers)
    return "\n".join(filter(None, lines))


def _files(files: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for path, lines in files.items():
        yield from ("", path)
        yield from (f"    {line}" for line in lines)
