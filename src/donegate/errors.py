"""The one kind of error that is the user's to fix. Any other exception is a bug."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Bad input or set-up: exit 2. The message says what is wrong, where, and what to do."""


def require_extra(extra: str, module: str) -> None:
    """`module` is what that extra installs."""
    from importlib.util import find_spec

    if find_spec(module) is None:
        raise UserError(
            f'This needs the extra donegate[{extra}]. In a clone of donegate, run: pip install ".[{extra}]"'
        )


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence, with a leading space, that names the nearest choice; empty when none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.5)
    return f" Did you mean {by_folded[nearest[0]]}?" if nearest else ""
