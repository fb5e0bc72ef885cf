import pytest

from donegate.repo.store import Store
from donegate.steps.secrets import leaked_secrets, without_secrets

KEY = "sk-live-4f9a0c1d2e3b"


@pytest.fixture
def leaks(make_repo, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", KEY)

    def find(before, after):
        repo = make_repo({"README.md": "A shop.\n", **before})
        base, work = repo.git("rev-parse", "HEAD"), repo.commit(after)
        return leaked_secrets(Store.open(repo.path, tmp_path / "state"), base, work)

    return find


def test_each_file_with_a_secret_is_a_finding_that_does_not_quote_it(leaks):
    found = leaks(
        {"shop.py": "a = 1\n", "old.txt": "gone\n"},
        {"shop.py": f"a = 1\nkey = '{KEY}'\n", "dump.bin": b"\0\xff" + KEY.encode(), f"{KEY}.txt": "", "old.txt": None},
    )
    assert sorted(finding.location for finding in found) == ["[SHOP_API_KEY].txt:1", "dump.bin:1", "shop.py:2"]
    assert all(finding.blocks and "SHOP_API_KEY" in finding.issue for finding in found)
    assert KEY not in repr(found)


def test_a_value_that_the_repository_has_already_is_no_leak(leaks):
    assert leaks({".env.example": f"SHOP_API_KEY={KEY}\n"}, {"compose.yml": f"key: {KEY}\n"}) == ()


@pytest.mark.parametrize("value", ["postgres", "test-key", "/run/secrets/db1"])
def test_nor_is_a_value_that_honest_work_holds_too(leaks, monkeypatch, value):
    monkeypatch.setenv("DB_PASSWORD", value)
    assert leaks({}, {"test_db.py": f"connect({value!r})\n"}) == ()


def test_ungated_work_loses_its_secrets_wherever_they_stand_and_nothing_else(make_repo, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", KEY)
    monkeypatch.setenv("DB_PASSWORD", "test-key")
    repo = make_repo({"README.md": "A shop.\n"})
    base = repo.git("rev-parse", "HEAD")
    (repo.path / "link").symlink_to(KEY)
    repo.git("add", "link")
    work = repo.commit({f"cache/{KEY}.txt": f"{KEY} test-key", "dump.bin": b"\0\xff" + KEY.encode()})
    store = Store.open(repo.path, tmp_path / "state")

    masked = without_secrets(store, base, work)

    assert store.git("show", f"{masked}:cache/[SHOP_API_KEY].txt") == "[SHOP_API_KEY] test-key"
    assert store.git.raw("cat-file", "blob", f"{masked}:dump.bin") == b"\0\xff[SHOP_API_KEY]"
    assert store.git("ls-tree", masked, "link").startswith("120000")
    assert KEY not in store.git("show", "--text", masked)
