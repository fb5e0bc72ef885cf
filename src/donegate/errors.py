"""The errors that are expected. Any other exception is a bug."""

import difflib
from collections.abc import Iterable

# By the file that each leaves in an environment of its own, which a plain pip would not reach.
_INSTALLERS = {"pipx_metadata.json": "pipx install --force", "uv-receipt.toml": "uv tool install --force"}


class UserError(Exception):
    """Bad input or set-up: exit 2. The message says what is wrong, where, and what to do."""


class ServiceError(Exception):
    """A forge or a tracker did not answer, or refused. That never undoes work."""


def require_extra(extra: str, module: str) -> None:
    """`module` is what that extra installs."""
    import sys
    from importlib.util import find_spec
    from pathlib import Path

    if find_spec(module) is None:
        tools = (line for mark, line in _INSTALLERS.items() if Path(sys.prefix, mark).exists())
        line = f'{next(tools, "pip install")} ".[{extra}]"'
        raise UserError(f"This needs the extra donegate[{extra}]. In a clone of donegate, run: {line}")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence, with a leading space, that names the nearest choice; empty when none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.5)
    return f" Did you mean {by_folded[nearest[0]]}?" if nearest else ""
