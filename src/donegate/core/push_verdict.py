"""What a repository's rules say to a push."""

from fnmatch import fnmatchcase
from typing import Literal

from msgspec import Struct

from donegate.core.restrictions import strictest
from donegate.core.rules import PRODUCTION, Rule, Rules


class PushVerdict(Struct, frozen=True):
    """`ask`: consent is enough. `unclear`: there is no telling where to. `never`: nothing is meant to be pushed."""

    action: Literal["push", "ask", "unclear", "never"]
    why: str
    is_banned: bool = False  # By another file than donegate.toml.
    is_asked_once: bool = False  # Only permission is lacking, so a yes can last.

    def __str__(self) -> str:
        return {"push": "push ", "ask": "push with consent: "}.get(self.action, "no push: ") + self.why


def push_verdict(rules: Rules, branch: str | None) -> PushVerdict:
    """Whether `branch` goes to the branch of the same name on the remote. Unsure means that it does not."""
    if rules.push_mode == "never":
        return PushVerdict("never", 'push = "never" (donegate.toml)')
    if not rules.remotes:
        return PushVerdict("never", "there is no remote")
    if branch is None:
        return PushVerdict("unclear", "HEAD is detached, and no branch is guessed")
    if rule := _matching((*rules.never_push, *rules.bans), branch):
        subject = "nothing is ever" if rule.value == "*" else f"{branch} is never"
        return PushVerdict("never", f"{subject} pushed ({rule.source})", is_banned=rule in rules.bans)
    if rules.remote is None or rules.remote.value not in rules.remotes:
        return PushVerdict("unclear", f"set `remote` under [rules] to one of {', '.join(rules.remotes)}")
    restriction = strictest(rules.push_restrictions, _push_commands(rules.remote.value, branch))
    if restriction and restriction.kind == "deny":
        return PushVerdict("never", f"{branch} is never pushed ({restriction.source})", is_banned=True)
    if reservation := restriction or _matching(rules.ask_first, branch):
        return PushVerdict("ask", f"a push of {branch} needs your word ({reservation.source})")
    return _permission(rules, rules.remote.value, branch)


def _permission(rules: Rules, remote: str, branch: str) -> PushVerdict:
    """For a push that nothing forbids."""
    what = f"{branch} to {remote}"
    if rule := rules.push_branch:
        if fnmatchcase(branch, rule.value):
            return PushVerdict("push", f"{what} ({rule.source})")
        return PushVerdict("ask", f"the branch to push is {rule.value}, not {branch} ({rule.source})")
    if branch == rules.default_branch or branch in PRODUCTION:
        if rules.sibling:
            return PushVerdict("ask", f"{branch} looks like production, since {rules.sibling} exists")
        if rules.push_mode == "safe":
            kind = "the default" if branch == rules.default_branch else "a main"
            return PushVerdict("ask", f"{branch} is {kind} branch")
    if rules.push_mode == "auto":
        return PushVerdict("push", f'{what} (push = "auto")')
    if rules.pull_request:
        return PushVerdict("push", f"{what} (pull_request = true)")
    if rules.consent and rules.consent.value == branch:
        return PushVerdict("push", f"{what} ({rules.consent.source})")
    return PushVerdict("ask", f"no setting in donegate.toml permits a push of {branch}", is_asked_once=True)


def forbids_force(rules: Rules, remote: str, branch: str) -> bool:
    """Whether a rule bans a forced push, or wants the user's word for one."""
    if _matching(rules.force_bans, branch):
        return True
    forced = []
    for command in _push_commands(remote, branch):
        for option in ("--force", "-f", "--force-with-lease"):
            forced += [command.replace("git push", f"git push {option}", 1), f"{command} {option}"]
    return strictest(rules.push_restrictions, forced) is not None


def _push_commands(remote: str, branch: str) -> list[str]:
    """The usual ways to type this push. A rule against any of them is meant for it."""
    refs = (branch, f"refs/heads/{branch}", "HEAD", f"HEAD:{branch}", f"HEAD:refs/heads/{branch}", f"{branch}:{branch}")
    named = [f"git push {option}{remote} {ref}" for option in ("", "-u ", "--set-upstream ") for ref in refs]
    return ["git push", f"git push {remote}", *named]


def _matching(globs: tuple[Rule, ...], branch: str) -> Rule | None:
    return next((rule for rule in globs if fnmatchcase(branch, rule.value)), None)
