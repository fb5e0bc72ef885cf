"""A task's commit message: its builder's, or else one that is made of the task."""

import re
import textwrap
from collections.abc import Sequence

from donegate.core.attempt import Attempt
from donegate.core.claims import says_nothing
from donegate.core.events import Built
from donegate.core.state import Progress
from donegate.gate.secrets.scanner import masked
from donegate.git.commit_style import commit_subject, fitted_subject
from donegate.git.history import recent_subjects, signed_off
from donegate.run.steps.context import StepContext
from donegate.system.text import one_line

_WIDTH = 72
# Reports of another kind give here the id of a commit that the builder has made, or say that there is none.
_NO_MESSAGE = re.compile(r"(?i)\W*((?=[a-f]*\d)[0-9a-f]{7,64}\b.*|(none|n/a) [-–—(].*|(not |un)committed\W*)")
# Such as Signed-off-by. No agent speaks for a person.
_NAMES_A_PERSON = re.compile(r"(?i)\s*[a-z-]+-by:")


def commit_message(context: StepContext, progress: Progress) -> str:
    """Without donegate's trailers."""
    attempt = progress.attempt
    log, style = recent_subjects(context.target.git, attempt.base), context.rules.commit_style.value
    given, _, body = masked(builders_message(attempt.builds)).partition("\n")
    if given:
        source = one_line(given, 1000)
        # Once the hook has refused a message, it is the judge of style.
        subject = source if attempt.refused_messages else fitted_subject(source, log, style)
    else:
        source = one_line(masked(progress.task.item.title), 1000)
        subject = commit_subject(source, log, style)
    paragraphs = [subject]
    if not subject.rstrip(".").endswith(source.rstrip(".").rpartition(" ")[2][1:]):  # It was cut short.
        paragraphs.append(_wrapped(source))
    paragraphs.append(_tidied(body) or _body_from_task(attempt))
    return "\n\n".join(paragraphs)


def with_sign_off(context: StepContext, message: str) -> str:
    """For every commit that the user gets."""
    if context.config.rules.sign_off:
        return signed_off(context.target.git, message)
    return message


def builders_message(builds: Sequence[Built]) -> str:
    """The latest, since each builder is asked for that of the whole change. Empty if none has given one."""
    for built in reversed(builds):
        lines = [line for line in built.fields.get("COMMIT", "").split("\n") if not line.strip().startswith("```")]
        subject, _, body = "\n".join(lines).strip().partition("\n")
        if not says_nothing(subject) and not _NO_MESSAGE.fullmatch(subject):
            return f"{_unquoted(subject.strip())}\n{body}".strip()
    return ""


def _unquoted(subject: str) -> str:
    for mark in "`\"'":
        if subject.startswith(mark) and subject.endswith(mark) and subject.count(mark) == 2:
            return subject.strip(mark)
    return subject


def _tidied(body: str) -> str:
    lines = [line for line in textwrap.dedent(body).strip().split("\n") if not _NAMES_A_PERSON.match(line)]
    paragraphs = []
    for paragraph in "\n".join(lines).strip().split("\n\n"):
        own = paragraph.split("\n")
        is_prose = all(line[:1] not in " -*" for line in own)
        if is_prose and max(map(len, own)) > _WIDTH:
            paragraphs.append(_wrapped(paragraph))
        else:
            paragraphs.append(paragraph)
    return "\n\n".join(paragraphs)


def _body_from_task(attempt: Attempt) -> str:
    if attempt.checks and attempt.reds and attempt.checks.to_build:
        return "\n".join(_wrapped(f"- {one_line(intent.text, 400)}", "  ") for intent in attempt.checks.to_build)
    # The first summary is of the task. Later ones are of a repair.
    summaries = (built.fields.get("SUMMARY") for built in attempt.builds)
    return _wrapped(one_line(next(filter(None, summaries), ""), 400))


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
