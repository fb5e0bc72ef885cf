"""The login of `opencode console login`. It lies in the database that also holds all of the user's conversations.

So a call's own database gets just those rows, for as long as the call lasts, and a renewed token is saved.
"""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from donegate.agents.login_copies import kept_in_step

_LOGIN_TABLES = ("account", "account_state")
_VERSION_TABLES = ("migration", "data_migration", "__drizzle_migrations")  # They say that the others are made.
_TOKENS = "SELECT id, access_token, refresh_token, token_expiry FROM account"
_RENEWAL = "UPDATE account SET access_token = ?, refresh_token = ?, token_expiry = ? WHERE id = ?"

_Tokens = dict[str, tuple[object, ...]]  # By account.


@contextlib.contextmanager
def console_login(users: Path, own: Path) -> Iterator[None]:
    """Lend the login in the database `users`, if it has one, to the database `own`."""
    with contextlib.ExitStack() as stack:
        # Then opencode itself says that it is not logged in, if it needs this login.
        with contextlib.suppress(sqlite3.Error):
            real = stack.enter_context(_connect(users, "rw"))
            # From here, a link would lead past the sandbox.
            if _tokens(real) and not own.is_symlink():
                copy = stack.enter_context(_connect(own, "rwc"))
                stack.callback(_take_back, copy)
                _lend(real, copy)
                stack.enter_context(kept_in_step([_Account(real, copy)]))
        yield


def _connect(path: Path, mode: str) -> contextlib.closing[sqlite3.Connection]:
    address = f"{path.absolute().as_uri()}?mode={mode}"
    return contextlib.closing(sqlite3.connect(address, uri=True, check_same_thread=False))


def _tokens(database: sqlite3.Connection) -> _Tokens:
    return {account: tuple(tokens) for account, *tokens in database.execute(_TOKENS).fetchall()}


def _lend(real: sqlite3.Connection, copy: sqlite3.Connection) -> None:
    is_new = not copy.execute("SELECT name FROM sqlite_master").fetchall()
    copy.execute("PRAGMA journal_mode = WAL")  # opencode could not change to it while this connection reads.
    copy.execute("PRAGMA secure_delete = ON")
    definitions = dict(real.execute("SELECT name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' ORDER BY rowid"))
    tables = list(_LOGIN_TABLES)
    with copy:
        copy.execute("BEGIN")
        if is_new:
            tables += [table for table in _VERSION_TABLES if table in definitions]
            for definition in definitions.values():
                copy.execute(definition)
        for table in tables:
            for row in real.execute(f"SELECT * FROM {table}").fetchall():
                copy.execute(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def _take_back(copy: sqlite3.Connection) -> None:
    """A builder's database is kept between rounds. The user's tokens are not."""
    with contextlib.suppress(sqlite3.Error):
        with copy:
            for table in _LOGIN_TABLES:
                copy.execute(f"DELETE FROM {table}")
        copy.execute("VACUUM")


class _Account:
    def __init__(self, real: sqlite3.Connection, copy: sqlite3.Connection) -> None:
        self._real, self._copy = real, copy
        self._last = _tokens(copy)

    def exchange(self) -> None:
        """Pass on the tokens that have changed since the last time. If both have, the user's win."""
        with contextlib.suppress(sqlite3.Error):  # Such as a busy database: the next look has it.
            real, copy = _tokens(self._real), _tokens(self._copy)
            for account in self._last.keys() & real.keys() & copy.keys():
                if real[account] != self._last[account]:
                    self._renew(self._copy, account, real[account])
                elif copy[account] != self._last[account]:
                    self._renew(self._real, account, copy[account])

    def _renew(self, database: sqlite3.Connection, account: str, tokens: tuple[object, ...]) -> None:
        with database:
            database.execute(_RENEWAL, (*tokens, account))
        self._last[account] = tokens
