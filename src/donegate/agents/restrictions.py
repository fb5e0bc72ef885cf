"""The project's deny rules, for the agents that can uphold them."""

from collections.abc import Iterable, Iterator

from donegate.core.restrictions import Restriction
from donegate.errors import UserError


def readable_rules(restrictions: Iterable[Restriction], program: str) -> Iterator[Restriction]:
    """Nobody is there to ask, so an ask rule denies too. A file that cannot be read may hold any rule."""
    for restriction in restrictions:
        if restriction.kind == "unreadable":
            raise UserError(
                f"{restriction.file}: its deny rules cannot be read, so {program} is not started. "
                'Make it valid JSON, as in {"permissions": {"deny": ["Read(./.env)"]}}.'
            )
        yield restriction
