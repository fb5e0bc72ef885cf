import pytest
from hypothesis import given
from hypothesis import strategies as st

from donegate.core.secrets import Secrets
from donegate.core.verdict import Evaluation, Finding


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("OPENAI_API_KEY", "sk-0123456789", "[OPENAI_API_KEY]"),
        ("GH_PAT", "ghp_0123456789", "[GH_PAT]"),
        ("DATABASE_URL", "postgres://me:s3cret-pw@db/app", "postgres://me:[DATABASE_URL]@db/app"),
        ("POSTGRES_PASSWORD", "postgres", "postgres"),
        ("SSH_KEY", "/home/me/.ssh/id_ed25519", "/home/me/.ssh/id_ed25519"),
        ("STRIPE_PUBLISHABLE_KEY", "pk_0123456789", "pk_0123456789"),
        ("SORT_KEY", "a-1", "a-1"),
        ("EDITOR", "emacs-29.1", "emacs-29.1"),
    ],
)
def test_what_is_secret(name, value, shown):
    assert Secrets({name: value}).mask(f"<{value}>") == f"<{shown}>"


def test_every_text_of_a_record_is_masked():
    def record(text):
        return Evaluation(findings=(Finding("check-failed", "major", "a.py:1", f"{text} != 2", "Mend it."),))

    assert Secrets({"A_KEY": 'sk-"0123456789'}).mask_fields(record('sk-"0123456789')) == record("[A_KEY]")


@given(st.integers(1, 40))
def test_a_stream_is_masked_however_it_is_cut(size):
    secrets, data = Secrets({"A_KEY": "sk-0123456789é"}), "sk-01 sk-0123456789é\nsk-sk-0123456789é sk-0".encode()
    shown = rest = b""
    for start in range(0, len(data), size):
        masked, rest = secrets.mask_stream(rest + data[start : start + size])
        shown += masked
    assert shown + rest == b"sk-01 [A_KEY]\nsk-[A_KEY] sk-0"
