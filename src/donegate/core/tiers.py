"""The ladder that picks a builder's tier. The fast tier is the exception, and closed by default."""

import re

from donegate.core.events import Tier
from donegate.core.rules import Rules
from donegate.core.task import Item

# A test against a stand-in, or against a list that the code itself yields, passes easily without testing anything.
_TEST = re.compile(r"(?i)\b(test|spec|assert)(s|ing|ed|ions?)?\b")
_MOCK = re.compile(r"(?i)\b(mock|monkeypatch)\w*|\btest doubles?\b")
_STAND_IN = re.compile(r"(?i)\b(fake[ds]?|stub(s|bed)?|sp(y|ies)|scan(s|ning|ned)?|derived|generated list)\b")


def pick_tier(rules: Rules, item: Item) -> tuple[Tier, str]:
    """The tier, and the rung that gave it."""
    if rules.client:
        return "standard", f"rung 1: {rules.client.value} ({rules.client.source})"
    if rules.no_fast_tier:
        return "standard", f"rung 2: the repository opts out of the fast tier ({rules.no_fast_tier.source})"
    text = "\n".join([item.text or item.title, item.grounding, *item.criteria])
    if _MOCK.search(text) or (_TEST.search(text) and _STAND_IN.search(text)):
        return "standard", "rung 3: it asks for a test against a fake, a mock, a scan or a derived list"
    return "fast", "rung 4: " + ("it is tagged (tier: fast)" if "tier: fast" in item.tags else "ordinary work")
