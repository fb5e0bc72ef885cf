"""What was done with landed work. These are part of the journal's stored format: add fields only with defaults."""

from typing import Literal

from msgspec import Struct, field


class Push(Struct, frozen=True):
    """`waiting`: for consent. `unclear`: there is no telling where to. `kept`: it is not meant to be pushed."""

    state: Literal["pushed", "waiting", "failed", "unclear", "kept"]
    detail: str  # What went where, or why not.
    is_behind: bool = False  # It failed because the remote branch has moved.
    is_detached: bool = False  # It is unclear because HEAD is on no branch.
    has_remote: bool = True
    is_banned: bool = False  # It is kept by another file than donegate.toml.
    is_protected: bool = False  # It failed because the remote's rules for that branch refuse it.

    @property
    def is_owed(self) -> bool:
        return self.state not in ("pushed", "kept")

    @property
    def holds_back(self) -> bool:
        """Whether the tickets and the deploy stay undone. A ban must not set off what would have waited for consent."""
        return self.is_owed or self.is_banned


class Deploy(Struct, frozen=True):
    """`cut off`: a crash hid how it ended. `left`: for the user to run. `guessed`: likewise, if at all."""

    state: Literal["done", "failed", "cut off", "left", "guessed"]
    command: str
    detail: str = ""  # The address that it printed, its last words, or why it was not run.


class ServiceWarning(Struct, frozen=True):
    """A part of the delivery has failed, which stops nothing else."""

    consequence: str
    cause: str

    def __str__(self) -> str:
        return f"{self.consequence}: {self.cause}"


class Delivery(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """For one task."""

    push: Push | None = None
    note: str = ""  # The path of its change note.
    ticket: str = ""  # The one that was moved to review.
    warnings: tuple[ServiceWarning, ...] = field(default=(), name="service_warnings")
    v1_warnings: tuple[str, ...] = field(default=(), name="warnings")  # Only for `migrations.py`.


class WrapUp(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """For a whole run, or for a command that the user gave after it."""

    repository: str = ""
    keys: tuple[str, ...] = ()  # Of the tasks that it covers.
    left: tuple[str, ...] = ()  # Of those that the next one has to cover.
    push: Push | None = None
    pull_request: str = ""  # Its address.
    tickets: tuple[str, ...] = ()  # Moved to review only now, since they waited for the push.
    deploy: Deploy | None = None
    warnings: tuple[ServiceWarning, ...] = field(default=(), name="service_warnings")
    v1_warnings: tuple[str, ...] = field(default=(), name="warnings")  # Only for `migrations.py`.
