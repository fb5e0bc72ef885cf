"""A repository's rules. Only donegate.toml and the user's yes permit a push or a deploy; other files restrict."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from donegate.config import FILE_NAME, Config
from donegate.core.rules import BY_DEFAULT, MAY_BE_A_CLIENTS, SIBLINGS, Rule, Rules
from donegate.git.command import Git
from donegate.rules import consent, conventions
from donegate.rules.bans import with_bans
from donegate.rules.claude_settings import project_restrictions, users_restrictions
from donegate.rules.deploys import deploy_ban, suggested_deploy
from donegate.rules.instruction_files import read_statements
from donegate.rules.statements import Statement


def read_rules(root: Path, config: Config) -> Rules:
    """`root` need not be a repository. Nothing is fetched, and nothing changes."""
    git, stated, defaults = Git(root), config.rules, Rules()
    statements, unreadable = read_statements(root)
    restrictions = project_restrictions(root)
    review = _configured(stated.review) or conventions.deep_review(statements)
    note_language = _configured(stated.note_language) or conventions.note_language(statements)
    commit_style = _configured(stated.commit_style) or conventions.commit_style(statements)
    rules = Rules(
        no_fast_tier=_no_fast_tier(stated.fast_tier, statements, unreadable),
        review=review or defaults.review,
        note_language=note_language or defaults.note_language,
        commit_style=commit_style or defaults.commit_style,
        compose=_compose_file(root),
        deploy=_configured(stated.deploy),
        restrictions=restrictions,
        push_mode=config.run.push,
        pull_request=config.deliver.pull_request,
        push_branch=_configured(stated.push_branch),
        never_push=tuple(Rule(glob, FILE_NAME) for glob in stated.never_push or ()),
    )
    if config.run.client_orgs is not None:
        rules = replace(rules, client=_client(git, config.run.client_orgs))
    if stated.deploy:
        rules = replace(rules, deploy_ban=deploy_ban(stated.deploy, (*restrictions, *users_restrictions())))
    elif stated.deploy is None:
        rules = replace(rules, deploy_guess=suggested_deploy(root, statements))
    rules, branches = _with_branches(rules, git, stated.remote)
    rules = replace(rules, consent=_consent(git, rules))
    return with_bans(rules, root, stated, statements, unreadable, branches)


def _configured(value: str | None) -> Rule | None:
    if not value:
        return None
    return Rule(value, FILE_NAME)


def _no_fast_tier(fast_tier: bool | None, statements: Sequence[Statement], unreadable: Sequence[str]) -> Rule | None:
    """The setting decides. Without one, an instruction file that cannot be read may hold the opt-out."""
    if fast_tier:
        return None
    if fast_tier is not None:
        return Rule("the repository opts out", FILE_NAME)
    if written := conventions.no_fast_tier(statements):
        return written
    if unreadable:
        return Rule("it is unreadable", unreadable[0])
    return None


def _compose_file(root: Path) -> Rule | None:
    names = sorted(path.name for glob in ("docker-compose*.y*ml", "compose.y*ml") for path in root.glob(glob))
    if not names:
        return None
    name = min(names, key=len)
    return Rule(name, name)


def _client(git: Git, orgs: Sequence[str]) -> Rule | None:
    # As it is written and as git rewrites it: either may be the one that names the owner.
    urls = [git.maybe("config", "remote.origin.url"), git.maybe("remote", "get-url", "origin")]
    if not urls[0]:
        return Rule(MAY_BE_A_CLIENTS, "no origin")
    for org in filter(None, (org.strip(" /@") for org in orgs)):
        name = "[/:]".join(map(re.escape, re.split("[/:]", org.split("://")[-1])))
        if any(re.search(rf"(?i)(?<![^\W_]){name}(?![^\W_])", url or "") for url in urls):
            return Rule(f"its origin belongs to {org}", f"client_orgs in {FILE_NAME}")
    return None


def _with_branches(rules: Rules, git: Git, configured_remote: str | None) -> tuple[Rules, set[str]]:
    """Add the branches and remotes to the rules. Also returns the names of all branches, here or on a remote."""
    remotes = tuple((git.maybe("remote") or "").split())
    branch = (git.maybe("symbolic-ref", "--quiet", "HEAD") or "").removeprefix("refs/heads/") or None
    remote = _configured(configured_remote) or _remote(git, remotes, branch)
    listed = git.maybe("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes") or ""
    refs = dict(row.partition(" ")[::2] for row in listed.splitlines())
    branches = {re.sub(r"^refs/(?:heads|remotes/[^/]+)/", "", ref) for ref in refs} - {"HEAD"}
    prefix = "refs/remotes/origin/"
    if remote:
        prefix = f"refs/remotes/{remote.value}/"
    usual = (name for name in ("main", "master", "trunk", "develop") if name in branches)
    # Where nothing says which branch is the default, it may be this one.
    default = refs.get(f"{prefix}HEAD", "").removeprefix(prefix) or next(usual, branch)
    sibling = next((name for name in SIBLINGS if name in branches and branch not in SIBLINGS), None)
    rules = replace(rules, branch=branch, default_branch=default, sibling=sibling, remotes=remotes, remote=remote)
    return rules, branches


def _remote(git: Git, remotes: Sequence[str], branch: str | None) -> Rule | None:
    if not remotes:
        return None
    for key in (f"branch.{branch}.pushRemote", "remote.pushDefault"):
        if name := git.maybe("config", key):
            return Rule(name, f"git config {key}")
    if "origin" in remotes:
        return Rule("origin", BY_DEFAULT)
    if len(remotes) == 1:
        return Rule(remotes[0], "the only remote")
    return None


def _consent(git: Git, rules: Rules) -> Rule | None:
    if rules.remote is None or rules.branch is None:
        return None
    return consent.remembered(git, rules.remote.value, rules.branch)
