"""A repository's own rules, each with where it came from."""

from msgspec import Struct


class Rule(Struct, frozen=True):
    value: str
    source: str  # Such as "donegate.toml" or "CLAUDE.md:12".


class Rules(Struct, frozen=True, kw_only=True):
    client: Rule | None = Rule("it cannot be told from a client's repository", "no client_orgs in donegate.toml")
    no_fast_tier: Rule | None = None
    review: Rule = Rule("normal", "default")
    note_language: Rule = Rule("English", "default")
    commit_style: Rule = Rule("log", "default")
    compose: Rule | None = None  # The compose file of a local stack, which counts as a runner.
