"""What the repository demands of every commit and no builder can give: a signature, and a sign-off."""

from donegate.config import FILE_NAME
from donegate.errors import UserError
from donegate.gate.observer import Observer
from donegate.git.commit_style import commit_subject, examples_of
from donegate.git.history import recent_subjects, require_signing, signed_off
from donegate.run.steps.context import StepContext
from donegate.workspace.hooks import Hooks

_SAMPLE = "Try the rules for commit messages"


def try_commit_rules(context: StepContext, observer: Observer, base: str) -> None:
    """Before any agent is paid. A hook may want more than a sign-off, so a subject from the log is tried too."""
    require_signing(context.store, base)
    hooks = Hooks.installed(context.store)
    if not hooks or not hooks.judges_messages or context.config.rules.sign_off or context.new_names is not None:
        return
    log = recent_subjects(context.target.git, base)
    observer.load(base)
    observer.forget()
    for subject in (commit_subject(_SAMPLE, log, context.rules.commit_style.value), *examples_of(log)[:1]):
        if _is_taken(observer, subject):
            return
        require_no_sign_off(context, observer, subject)


def require_no_sign_off(context: StepContext, observer: Observer, refused: str) -> None:
    """For a message that the hook has refused. Only the user can say that commits are signed off in their name."""
    if not context.config.rules.sign_off and _is_taken(observer, signed_off(context.target.git, refused)):
        raise UserError(
            "The commit-msg hook takes a message only with a Signed-off-by line. To have each commit signed off in "
            f"your name, set `sign_off = true` under [rules] in {FILE_NAME}. Then run this again."
        )


def _is_taken(observer: Observer, message: str) -> bool:
    return observer.workspace.commit_through_hooks(message, observer.timeout, only_message=True).refusal is None
