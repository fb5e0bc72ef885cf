"""All that is posted to a task's pull request.

What a user or an agent wrote stands in code blocks, where it can mention nobody and close no issue.
"""

import re
import textwrap
from collections.abc import Sequence

from donegate.core.checks import Check
from donegate.core.pulls import Remark, Round
from donegate.core.stacks import pull_of
from donegate.core.state import Progress
from donegate.gate.secrets.scanner import masked
from donegate.reports.task_view import TaskView
from donegate.run.delivery.issues import closing_line
from donegate.run.delivery.tracker import GITHUB, Tracker
from donegate.run.steps.context import StepContext
from donegate.system.text import clipped, counted, fenced, one_line, plain

_MARK = "<!-- donegate "  # The user and donegate share a login, so its posts begin with this.
_LONGEST_PART = 8000
_WIDTH = 100


def is_own_post(text: str) -> bool:
    return text.startswith(_MARK)


def reply_mark(remark: Remark) -> str:
    return f"{_MARK}reply {remark.id} -->"


def reply_to(remark: Remark, done: Round) -> str:
    """Outside a thread, it has to say what it answers."""
    text = f"Addressed in {done.commit}."
    if remark.thread is None:
        text = f"{remark.url} is addressed in {done.commit}."
    if done.proof == "proven":
        text += " That commit has passed the gate, with new checks that fail before it and pass with it."
    else:
        text += " That commit has passed the gate, but no new check proves it."
    return f"{reply_mark(remark)}\n{text}"


def title_of(context: StepContext, progress: Progress) -> str:
    """The commit's subject, which follows the repository's rules, as a squash merge then does."""
    subject = context.target.git("log", "-1", "--no-show-signature", "--format=%s", pull_of(progress).head, "--")
    return one_line(masked(subject), 250)


def body_of(context: StepContext, progress: Progress, parents: Sequence[Progress], template: str) -> str:
    view = TaskView(progress)
    parts = [_block(one_line(masked(f"{view.id}: {view.task.item.title}"), 1000))]
    if view.intents:
        parts += ["**Intents**", _listed([intent.text for intent in view.intents])]
    parts += ["**Proof**", _block(_proof(progress))]
    if concerns := [f"{point.text} ({point.source})" for point in view.open_points]:
        parts += ["**Concerns**", _listed(concerns)]
    for parent in parents:
        parts.append(f"Stacked on #{pull_of(parent).number} for as long as that is open, so merge that first.")
    if ticket := _ticket(context, progress):
        parts.append(ticket)
    return masked(f"{_MARK}{progress.task.key} -->\n" + in_template("\n\n".join(parts), template))


def _proof(progress: Progress) -> str:
    attempt = progress.attempt
    lines = [TaskView(progress).proof_text]
    if attempt.checks and attempt.reds:
        lines += dict.fromkeys(map(_check_line, attempt.checks.checks))
    if attempt.gated and attempt.green and attempt.gated.commands:
        gated = attempt.gated
        lines.append(f"The gate also ran: {', '.join(gated.commands)}.")
        if gated.failing:
            lines.append(f"Allowed to fail: {counted(len(gated.failing), 'test')}.")
    return "\n".join(lines)


def _check_line(check: Check) -> str:
    line = f"$ {one_line(check.run, 200)}"
    if check.before == "pass":
        return f"{line}  # passed before too"
    return line


def _ticket(context: StepContext, progress: Progress) -> str:
    item = progress.task.item
    if closing := closing_line(progress.task):
        return closing
    ticket = Tracker(context.root, context.config.deliver).ticket_of(item)
    if ticket is None:
        return ""
    return f"Ticket: {ticket}" if re.fullmatch(GITHUB, ticket) else f"Ticket: `{ticket}`"


def _listed(entries: Sequence[str]) -> str:
    """A code block does not wrap by itself."""
    lines = (one_line(masked(entry), 1000) for entry in entries)
    return _block("\n".join(textwrap.fill(f"- {line}", _WIDTH, subsequent_indent="  ") for line in lines))


def _block(text: str) -> str:
    return fenced(clipped(plain(masked(text)), _LONGEST_PART))


def in_template(text: str, template: str) -> str:
    """Put the text under the template's opening heading, or else above it all. Its boxes are a person's to tick."""
    template = template.strip()
    opening = re.match(r"(?s)(?:<!--.*?-->\s*)*+#{1,6} [^\n]*(?:\s*<!--.*?-->)*+", template)
    if opening is None:
        return f"{text}\n\n{template}".strip()
    return f"{opening[0]}\n\n{text}\n\n{template[opening.end() :].lstrip()}".strip()
