"""The reviewer, who can send a green change back, and can never turn a red one green."""

from collections.abc import Iterator

from donegate.agents.replies import json_reply
from donegate.core.decide import Step
from donegate.core.events import Gated, Reviewed
from donegate.core.verdict import Finding, Severity
from donegate.judging.change import Change
from donegate.judging.hidden.feedback import Feedback
from donegate.steps.site import Site
from donegate.text import clipped, one_line, plain

DIFF_LIMIT = 150_000
_MILD = ("minor", "low", "nit", "nitpick", "info", "note", "suggestion", "trivial")


def review(site: Site, step: Step) -> Reviewed:
    key, a = step.progress.task.key, step.progress.attempt
    assert a.gated is not None
    diff = clipped(Change(site.store, a.base, a.gated.candidate).diff(), DIFF_LIMIT)
    prompt = site.prompt(
        "reviewer",
        step,
        diff=diff,
        evidence=list(_evidence(a.gated)),
        no_proof=a.no_proof,
        again=a.review is not None,
        earlier=[finding.issue for review in a.reviews for finding in review.findings if finding.blocks],
        deep=site.rules.review.value == "deep",
    )
    with site.workspaces.lease("checks") as workspace:
        site.furnish(workspace, step, a.gated.candidate)
        said, _ = site.ask("reviewer", step, workspace, prompt)
        workspace.wipe(a.base)
    reply = json_reply(said.text)
    findings = _findings(reply)
    feedback = []
    if blocking := [finding for finding in findings or () if finding.blocks]:
        known = site.task_text(step.progress) + Change(site.store, a.base, a.work or a.base).diff()
        feedback = Feedback(site.store, a.base, a.checks, a.hidden).on_review(blocking, known)
    return Reviewed(
        key,
        findings or (),
        tuple(feedback),
        readable=findings is not None,
        needs_checks=isinstance(reply, dict) and reply.get("needs_checks") is True,
    )


def _evidence(gated: Gated) -> Iterator[str]:
    for result in gated.evaluation.results:
        yield f"{result.indicator}: {result.actual}"
    for finding in gated.evaluation.findings[:60]:
        yield f"{finding.kind} at {finding.location or 'large'}: {one_line(finding.issue, 400)}"


def _findings(reply: object) -> tuple[Finding, ...] | None:
    listed = reply.get("findings") if isinstance(reply, dict) else None
    if not isinstance(listed, list) or not all(isinstance(entry, dict) and entry.get("issue") for entry in listed):
        return None
    findings = []
    for entry in listed:
        word, location, issue, remedy = (
            plain(str(entry.get(name) or "")).strip() for name in ("severity", "location", "issue", "remediation")
        )
        if word.startswith("<"):
            return None  # The prompt's own sample.
        severity: Severity = "minor" if word.lower() in _MILD else "critical" if word.lower() == "critical" else "major"
        findings.append(Finding("review", severity, one_line(location), clipped(issue, 2000), clipped(remedy, 2000)))
    return tuple(findings)
