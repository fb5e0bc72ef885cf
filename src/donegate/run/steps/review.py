"""The reviewer, who can send a green change or its checks back, and can never turn a red one green."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from donegate.core.attempt import Attempt
from donegate.core.events import CHECK_WRITER, Gated, Reviewed
from donegate.core.step import Step
from donegate.core.verdict import Finding, Severity
from donegate.gate.change import Change
from donegate.gate.hidden.evidence import evidence_files, with_files_of
from donegate.gate.hidden.feedback import BuilderFeedback
from donegate.languages.diagnostics import file_of
from donegate.replies.shapes import StatedFinding
from donegate.run.steps import omit
from donegate.run.steps.consult import ask_about
from donegate.run.steps.context import StepContext
from donegate.run.steps.mutants import mutating
from donegate.system.text import clipped, one_line, plain

_MILD = ("minor", "low", "nit", "nitpick", "info", "note", "suggestion", "trivial")
_LONGEST = 20_000  # Of a finding, in characters. It only stops a reply that has run away.


class _Found(NamedTuple):
    finding: Finding
    is_about_check: bool  # So that no builder could mend it.


def review(context: StepContext, step: Step) -> Reviewed:
    with mutating(context, step) as mutants:
        reviewed = _review(context, step)
    return replace(reviewed, mutants=mutants())


def _review(context: StepContext, step: Step) -> Reviewed:
    a, store = step.progress.attempt, context.store
    assert a.gated is not None
    work = Change(store, a.base, a.work or a.base)
    hidden = a.hidden if context.new_names is None else None  # With `verify --task`, they are no part of the change.
    evidence = evidence_files(work, a.checks, hidden)
    check_files = list(hidden.hashes) if hidden else []
    reply = ask_about(
        context,
        step,
        "reviewer",
        with_files_of(store, a.gated.candidate, hidden, evidence),
        before=hidden.commit if hidden else a.base,
        evidence=list(_evidence(a.gated)),
        check_files={path: _remark(path, work, evidence) for path in check_files},
        no_proof=a.no_proof,
        last_words=a.builds[-1].last_words if a.builds[-1].status is None else a.builds[-1].unclear_status,
        again=a.review is not None,
        earlier=[finding.issue for review in a.reviews for finding in review.findings if finding.blocks],
        new_files=omit.may_leave_out(context, step),
        ignored=[*a.omitted.paths("ignored"), *a.omitted.paths("removed")] if a.omitted else [],
        deep=context.rules.review.value == "deep",
    )
    found = _findings(reply.get("findings"), only_checks=set(check_files).difference(work.paths))
    blocking = [each for each in found or () if each.finding.blocks]
    names = _paths(reply.get("leave_out"))
    # Work that goes back is reviewed again, and may need the files until then.
    trimmed = omit.after_review(context, step, names) if names and found is not None and not blocking else None
    for_builder = [each.finding for each in blocking if not each.is_about_check]
    return Reviewed(
        step.key,
        tuple(each.finding for each in found or ()),
        _objections(context, step, work, for_builder),
        readable=found is not None,
        needs_checks=reply.get("needs_checks") is True,
        work=trimmed.work if trimmed else None,
        omitted=trimmed.omitted if trimmed else None,
    )


def _remark(path: str, work: Change, evidence: list[str]) -> str:
    if path in evidence:
        return " (evidence only: it will not be committed)"
    if path in work.paths:
        return " (the builder has changed it too)"
    return ""


def _objections(context: StepContext, step: Step, work: Change, findings: list[Finding]) -> tuple[str, ...]:
    if not findings:
        return ()
    a = step.progress.attempt
    known = "\n".join([context.task_text(step.progress), *_told(a), work.diff()])
    return tuple(BuilderFeedback(context.store, a.base, a.checks, a.hidden).on_review(findings, known))


def _told(attempt: Attempt) -> Iterator[str]:
    """What the builder has been told of the checks."""
    if attempt.checks:
        yield attempt.checks.interface
        yield from (intent.text for intent in attempt.checks.intents)


def _paths(listed: object) -> list[str]:
    """One path may stand in place of the list. What is no text is passed over."""
    entries = listed if isinstance(listed, list) else [listed]
    return [entry for entry in entries if isinstance(entry, str)]


def _evidence(gated: Gated) -> Iterator[str]:
    for result in gated.evaluation.results:
        yield f"{result.indicator}: {result.actual}"
    for finding in gated.evaluation.findings[:60]:
        yield f"{finding.kind} at {finding.location or 'large'}: {one_line(finding.issue, 400)}"


def _findings(listed: object, only_checks: set[str]) -> list[_Found] | None:
    """`only_checks` are the files that the check-writer alone has changed."""
    if not isinstance(listed, list) or not all(isinstance(entry, dict) and entry.get("issue") for entry in listed):
        return None
    found = []
    for entry in listed:
        word, about, location, issue, remedy = (
            clipped(plain(str(entry.get(name) or "")).strip(), _LONGEST) for name in StatedFinding.__struct_fields__
        )
        if word.startswith("<"):
            return None  # The prompt's own sample.
        subject = about.lower().removesuffix("s")
        if not subject and file_of(location).removeprefix("./") in only_checks:
            subject = "check"
        assign_to = CHECK_WRITER if subject in ("check", "intent") else None
        finding = Finding("review", _severity(word.lower()), one_line(location), issue, remedy, assign_to=assign_to)
        found.append(_Found(finding, is_about_check=subject == "check"))
    return found


def _severity(word: str) -> Severity:
    if word in _MILD:
        return "minor"
    if word == "critical":
        return "critical"
    return "major"
