"""A repository's own rules, each with where it came from."""

from typing import Literal

from msgspec import Struct

from donegate.core.restrictions import Restriction

PushMode = Literal["safe", "auto", "never"]
MAY_BE_A_CLIENTS = "the cheaper model is off, since this may be a client's repository"
BY_DEFAULT = "default"  # The source of a rule that nobody has set.
PRODUCTION = ("main", "master", "production", "prod")
SIBLINGS = ("dev", "develop", "development", "staging")


class Rule(Struct, frozen=True):
    value: str
    source: str  # Such as "donegate.toml" or "CLAUDE.md:12".


class Rules(Struct, frozen=True, kw_only=True):
    client: Rule | None = Rule(MAY_BE_A_CLIENTS, "no client_orgs in donegate.toml")
    no_fast_tier: Rule | None = None
    review: Rule = Rule("normal", BY_DEFAULT)
    note_language: Rule = Rule("English", BY_DEFAULT)
    commit_style: Rule = Rule("log", BY_DEFAULT)
    compose: Rule | None = None  # The compose file of a local stack, which counts as a runner.
    deploy: Rule | None = None  # The command in donegate.toml.
    deploy_ban: Rule | None = None  # What leaves that command to the user.
    deploy_guess: Rule | None = None  # A command that may be needed. It is shown, and never run.
    restrictions: tuple[Restriction, ...] = ()  # Of the project's Claude Code settings.

    push_mode: PushMode = "safe"
    branch: str | None = None  # The one that is checked out; None on a detached HEAD.
    default_branch: str | None = None
    sibling: str | None = None  # A branch such as dev, which suggests that the default one is production.
    remotes: tuple[str, ...] = ()
    remote: Rule | None = None
    push_branch: Rule | None = None
    pull_request: bool = False
    consent: Rule | None = None  # The branch, if the user has said a lasting yes to it.
    never_push: tuple[Rule, ...] = ()  # Globs of branches, from donegate.toml.
    bans: tuple[Rule, ...] = ()  # Likewise, from all other files.
    ask_first: tuple[Rule, ...] = ()  # Likewise, for those that are pushed only with consent.
    force_bans: tuple[Rule, ...] = ()  # Likewise, for those that are not to be pushed with force.
    push_restrictions: tuple[Restriction, ...] = ()  # The project's and the user's, unless they are lifted.
