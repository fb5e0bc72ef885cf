import pytest

from donegate.core.claims import manual_steps, urgent_steps
from donegate.core.events import Built
from donegate.core.rules import Rule, Rules
from donegate.core.task import Item
from donegate.core.tiers import pick_tier

OPEN = Rules(client=None)


@pytest.mark.parametrize(
    ("rules", "text", "expected"),
    [
        (Rules(), "Fix a typo", ("standard", "rung 1")),
        (Rules(client=None, no_fast_tier=Rule("yes", "CLAUDE.md:3")), "Fix a typo", ("standard", "rung 2")),
        (OPEN, "Test the mailer against a fake server", ("standard", "rung 3")),
        (OPEN, "Add a test that scans the routes", ("standard", "rung 3")),
        (OPEN, "Cover the retry with a mocked clock", ("standard", "rung 3")),
        (OPEN, "Scan barcodes in the latest app", ("fast", "rung 4")),
        (OPEN, "Fix a typo", ("fast", "rung 4")),
    ],
)
@pytest.mark.parametrize("tags", [(), ("tier: fast",)])
def test_the_ladder_is_closed_by_default_and_no_tag_gets_past_a_rung(rules, text, tags, expected):
    tier, rung = pick_tier(rules, Item(id="T1", title=text, text=text, tags=tags))
    assert (tier, rung.split(":")[0]) == expected


@pytest.mark.parametrize(
    ("reports", "urgent", "others"),
    [
        ([{"MANUAL-STEPS": "none needed", "BLOCKER": "none"}], (), ()),
        ([{"MANUAL-STEPS": "- [ ] Restart\n- [!] Rotate the key,\n  now"}], ("Rotate the key,\n  now",), ("Restart",)),
        ([{"MANUAL-STEPS": "- [!] Rotate", "BLOCKER": "- [!] Rotate it"}], ("Rotate",), ()),
        ([{"BLOCKER": "`- [!] Rotate`"}], ("Rotate",), ()),
        ([{"MANUAL-STEPS": "1. [!] Rotate\n2. Restart"}, {"MANUAL-STEPS": "none"}], ("Rotate",), ("Restart",)),
        ([{"BLOCKER": "I wondered about floats"}], (), ()),
    ],
)
def test_urgent_steps_are_those_that_any_report_marks(reports, urgent, others):
    builds = [Built("key", "work", True, "ready", fields) for fields in reports]
    assert (urgent_steps(builds), manual_steps(builds)) == (urgent, others)
