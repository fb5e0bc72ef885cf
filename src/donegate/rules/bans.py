"""All that holds a push back, from the repository and from the user's own files, and what donegate.toml lifts of it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec.structs import replace

from donegate.config import RulesConfig
from donegate.core.rules import Rule, Rules
from donegate.rules.automation import implied_rules
from donegate.rules.claude_settings import users_restrictions
from donegate.rules.instruction_files import read_users_statements
from donegate.rules.pushes import Kind, push_rules, unforced
from donegate.rules.statements import Statement

_Found = tuple[Kind, Rule]


def with_bans(
    rules: Rules,
    root: Path,
    stated: RulesConfig,
    statements: Sequence[Statement],
    unreadable: Sequence[str],
    branches: Collection[str],
) -> Rules:
    """`statements` and `unreadable` are those of the repository's instruction files."""
    if stated.never_push == ():
        return rules
    found = [*_written(rules, statements, unreadable, branches), *implied_rules(root, rules.default_branch or "main")]
    if stated.push_branch and fnmatchcase(rules.branch or "", stated.push_branch):
        # The repository's settings outrank its prose, which may be misread. They do not speak for this user.
        found = [(kind, rule) for kind, rule in found if not fnmatchcase(stated.push_branch, rule.value)]
    users_statements, users_unreadable = read_users_statements(root)
    found += _written(rules, users_statements, users_unreadable, branches)
    on_force = list(filter(None, map(unforced, [*statements, *users_statements])))
    return replace(
        rules,
        bans=_distinct(rule for kind, rule in found if kind == "never"),
        ask_first=_distinct(rule for kind, rule in found if kind == "ask"),
        force_bans=_distinct(rule for _, rule in _written(rules, on_force, (), branches)),
        push_restrictions=(*rules.restrictions, *users_restrictions()),
    )


def _written(
    rules: Rules, statements: Sequence[Statement], unreadable: Sequence[str], branches: Collection[str]
) -> Iterator[_Found]:
    for statement in statements:
        said = list(push_rules(statement, branches, rules.default_branch or "main"))
        yield from ((kind, Rule(name, statement.source)) for kind, name in said if kind != "only")
        only = [name for kind, name in said if kind == "only"]
        if only and not any(fnmatchcase(rules.branch or "", name) for name in only):
            yield "ask", Rule("*", statement.source)
    for name in unreadable:
        yield "ask", Rule("*", f"{name}, which is unreadable")


def _distinct(rules: Iterable[Rule]) -> tuple[Rule, ...]:
    first: dict[str, Rule] = {}
    for rule in rules:
        first.setdefault(rule.value, rule)
    return tuple(first.values())
