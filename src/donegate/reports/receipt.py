"""A receipt, for a person to read."""

from collections.abc import Iterator, Mapping, Sequence

from donegate.gate.receipts import HIDDEN_CHECKS, CheckRecord, Receipt
from donegate.reports.wording import cost_text
from donegate.system.text import one_line

_WHOLE = 20_000  # Wide enough for all that an agent says in one point.


def receipt_text(receipt: Receipt, feedback: Sequence[Sequence[str]]) -> str:
    agents = dict.fromkeys(f"{call.role}: {call.agent} ({call.model or 'default model'})" for call in receipt.calls)
    sections = {
        "Accepted, though its last gate found": list(receipt.failing),
        "Concerns": [f"The {concern.role}: {one_line(concern.text, _WHOLE)}" for concern in receipt.concerns],
        "Intents": list(_intents(receipt)),
        "Hidden files": list(_files(receipt)),
        "Rounds": list(_rounds(feedback)),
        "Gate": list(_gate(receipt)),
        "Findings": list(_findings(receipt)),
    }
    if receipt.tree:
        sections["Trees"] = [f"{receipt.base_tree} → {receipt.tree}"]
        if receipt.suite_tree not in (None, receipt.tree):
            sections["Trees"].append(f"The whole suite ran on {receipt.suite_tree}, with the rest of its batch.")
    if agents:
        sections["Agents"] = [*agents, cost_text(receipt.calls)]
    return sections_text(sections)


def sections_text(sections: Mapping[str, Sequence[str]]) -> str:
    text = ""
    for name, lines in sections.items():
        if lines:
            text += f"\n\n{name}" + "".join(f"\n  {line}".rstrip(" ") for line in lines)
    return text


def _files(receipt: Receipt) -> Iterator[str]:
    for path, digest in receipt.hashes.items():
        remark = "  (evidence only: it is in the receipt)" if path in receipt.evidence_files else ""
        yield f"{digest[:12]}  {path}{remark}"


def _intents(receipt: Receipt) -> Iterator[str]:
    for intent in receipt.intents:
        yield f"{intent.id}  {one_line(intent.text, 400)}"
        for record in receipt.checks:
            if record.check.intent != intent.id:
                continue
            sealed = "  (sealed)" if record.check.sealed else ""
            yield f"    {_before_and_after(record)}  {one_line(record.check.run)}{sealed}"
            if record.green:
                unnamed = [test for test in record.green.tests if test not in record.check.run.split()]
                yield from (f"        {test}" for test in unnamed[:5])


def _gate(receipt: Receipt) -> Iterator[str]:
    for result in receipt.results:
        if result.evidence != HIDDEN_CHECKS:  # Those are under the intents.
            yield f"{result.status}  {result.indicator}: {result.actual} ({result.evidence})"


def _findings(receipt: Receipt) -> Iterator[str]:
    for finding in receipt.findings:
        issue = one_line(finding.issue, _WHOLE if finding.kind == "review" else 400)
        heading = f"{finding.severity} {finding.kind} {finding.location}".rstrip()
        yield f"{heading}: {issue}"


def _rounds(feedback: Sequence[Sequence[str]]) -> Iterator[str]:
    for number, notes in enumerate(feedback, 1):
        yield f"{number}. {'red' if notes else 'green'}"
        yield from (f"    {one_line(note, 400)}" for note in notes)


def _before_and_after(record: CheckRecord) -> str:
    before = "green" if record.check.before == "pass" else "red"
    if record.green is None:
        return f"{before} → not run"
    if record.green.speedup:
        return f"{record.green.speedup:.1f} times as fast"
    after = "green" if record.green.passed else "red"
    return f"{before} → {after}"
