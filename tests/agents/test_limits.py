import time
from datetime import UTC, datetime

import pytest

from donegate.agents.limits import seconds_until_reset

NOW = datetime(2025, 12, 30, 10, 0, tzinfo=UTC)  # A Tuesday; 05:00 in New York.
HOUR = 3600


@pytest.fixture(autouse=True)
def in_new_york(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("words", "seconds"),
    [
        ("You've hit your limit · resets 2pm (Asia/Shanghai)", 20 * HOUR),
        ("You've hit your 5-hour limit · resets 11:30am (UTC)", 1.5 * HOUR),
        ("Your limit will reset at 12am (America/Argentina/Buenos_Aires).", 17 * HOUR),
        ("resets 18:00 (UTC+5:30)", 2.5 * HOUR),
        ("You're out of extra usage · resets 9pm", 16 * HOUR),
        ("resets Jan 2, 9am (Europe/Berlin)", 70 * HOUR),
        ("resets Jan 2 at 9am (Europe/Berlin)", 70 * HOUR),
        ("resets Dec 31", 19 * HOUR),
        ("resets Mon 12:00am", 5 * 24 * HOUR + 19 * HOUR),
        ("Upgrade to try again sooner, or try again at 6:09 AM.", HOUR + 540),
        ("Try again at 12:00\u202fPM.", 7 * HOUR),
        ("Try again at Jan 1st, 2026 1:30 PM.", 56.5 * HOUR),
        ("Try again at Mar 10th, 2026 5:00 AM.", 70 * 24 * HOUR - HOUR),
        ("Try again at 4:59 AM.", 60),
        ("try again in 5 days 2 hours 3 minutes.", 122 * HOUR + 180),
        ("Please try again in 1m30.5s.", 90.5),
        ("Please try again in 250ms", 0.25),
        (f"Claude AI usage limit reached|{NOW.timestamp() + 99:.0f}", 99),
        ("Try again later.", None),
        ("Try again in 2 months.", None),
        ("resets 2pm (Nowhere/Land)", None),
        ("resets Feb 31, 27:00", None),
    ],
)
def test_seconds_until_reset(words, seconds):
    assert seconds_until_reset(words, NOW) == seconds
