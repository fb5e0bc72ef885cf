"""What was done with landed work. These are part of the journal's stored format: add fields only with defaults."""

from msgspec import Struct


class Delivery(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """For one task."""

    warnings: tuple[str, ...] = ()


class WrapUp(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """For a whole run, or for a command that the user gave after it."""

    warnings: tuple[str, ...] = ()
