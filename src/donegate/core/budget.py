"""Money, tokens and time: what may be spent, and what has been."""

from msgspec import Struct


class Amounts(Struct, frozen=True):
    usd: float = 0.0  # Of what is spent, only the part that agents reported.
    tokens: float = 0.0
    seconds: float = 0.0

    def __add__(self, other: "Amounts") -> "Amounts":
        return Amounts(round(self.usd + other.usd, 9), self.tokens + other.tokens, self.seconds + other.seconds)


UNLIMITED = Amounts(1e18, 1e18, 1e18)


def used_up(spent: Amounts, allowed: Amounts) -> tuple[str, str] | None:
    """The unit that has run out, as the settings name it, and how much of it is gone."""
    if spent.usd >= allowed.usd:
        return "usd", f"${spent.usd:.2f} of ${allowed.usd:.2f}"
    if spent.tokens >= allowed.tokens:
        return "tokens", f"{spent.tokens:,.0f} of {allowed.tokens:,.0f} tokens"
    if spent.seconds >= allowed.seconds:
        return "minutes", f"{spent.seconds / 60:.3g} of {allowed.seconds / 60:g} minutes"
    return None
