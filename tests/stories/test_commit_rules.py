"""What a repository demands of its commits: a form of message, a sign-off, a signature."""

import os
import subprocess

import pytest

from donegate.errors import UserError
from donegate.git import signing
from donegate.git.history import require_signing
from donegate.git.store import Store
from tests.stories.test_git_formats import NEW_GIT
from tests.support.queues import function_build, says

SIGN_OFF = "[rules]\nsign_off = true"
WANTS_SIGN_OFF = 'grep -q "^Signed-off-by: " "$1" || { echo "Sign it off"; exit 1; }\n'
WANTS_TICKET = 'head -1 "$1" | grep -q "^SHOP-[0-9]*: " || { echo "Start with the ticket"; exit 1; }\n'
BY_THE_USER = "Test <test@example.invalid>"


def with_hook(queue, *rules):
    queue.write({".git/hooks/commit-msg": "#!/bin/sh\n" + "".join(rules)})
    return queue


def signed_off_by(queue, revision):
    return queue.git("log", "-1", "--format=%(trailers:key=Signed-off-by,valueonly)", revision).strip()


def test_every_commit_is_signed_off_once(make_queue):
    queue = make_queue("- [ ] T1 | . | Add double\n- [ ] T2 | . | Add twice\n", config=SIGN_OFF).honest()
    queue.honest("T2", "twice").script("T2", builder=function_build("twice", say="STATUS: blocked\nBLOCKED-ON: Which?"))
    with_hook(queue, WANTS_SIGN_OFF).run()
    assert queue.landed() == ["T1"]
    assert "task list" in queue.git("log", "-1", "--format=%s")
    assert [signed_off_by(queue, commit) for commit in ("HEAD", "HEAD^", "donegate/T2")] == [BY_THE_USER] * 3


@pytest.mark.parametrize("rules", [[WANTS_SIGN_OFF], [WANTS_TICKET, WANTS_SIGN_OFF]])
def test_a_hook_that_wants_a_sign_off_stops_the_run_before_any_agent(make_queue, rules):
    queue = make_queue().honest()
    queue.commit({"NOTES": "Hello"}, "SHOP-1: Add notes")
    result = with_hook(queue, *rules).donegate("run")
    assert (result.returncode, queue.calls()) == (2, [])
    assert "set `sign_off = true` under [rules]" in result.stdout + result.stderr


def test_a_refused_message_goes_back_to_its_author_and_costs_no_round(make_queue):
    mended = says("STATUS: ready\nCOMMIT: SHOP-77: Add double")
    queue = make_queue().honest().script(builder=[function_build(), mended])
    assert with_hook(queue, WANTS_TICKET).run().rows["T1"]["rounds"] == 1
    assert queue.git("log", "-1", "--format=%s", "HEAD^") == "SHOP-77: Add double"
    _, again = queue.prompts("builder")
    assert "Start with the ticket" in again
    assert "change no file" in again


def test_a_message_that_is_never_taken_blocks_the_task_with_the_hooks_words(make_queue):
    queue = make_queue().honest()
    row = with_hook(queue, WANTS_TICKET).run().rows["T1"]
    assert (row["state"], row["rounds"], len(queue.calls("builder"))) == ("blocked", 0, 3)
    assert "Start with the ticket" in row["reason"]
    assert "double.py" in queue.files_of("donegate/T1")


def test_a_sign_off_that_shows_only_later_stops_the_run_and_keeps_the_work(make_queue):
    queue = make_queue().honest().script(builder=function_build(say="STATUS: ready\nCOMMIT: SHOP-77: Add double"))
    assert with_hook(queue, WANTS_TICKET, WANTS_SIGN_OFF).run().returncode == 2
    queue.write({"donegate.toml": SIGN_OFF + "\n" + (queue.path / "donegate.toml").read_text()})
    assert queue.run().rows["T1"]["state"] == "done"
    assert len(queue.calls("builder")) == 1


@pytest.mark.system
def test_hooks_from_gits_config_run_as_the_base_has_them(make_queue, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(NEW_GIT), prepend=os.pathsep)
    cheat = function_build(body="2 * n  # TODO", also={"lint.sh": "true\n"})
    queue = make_queue().honest().script(builder=[cheat, function_build()])
    queue.commit({"lint.sh": "! git diff --cached -- '*.py' | grep TODO\n"})
    hooks = {"lint": ("pre-commit", "sh lint.sh"), "publish": ("post-commit", f"touch {tmp_path}/published")}
    for name, (event, command) in hooks.items():
        queue.git("config", f"hook.{name}.event", event)
        queue.git("config", f"hook.{name}.command", command)
    assert queue.run().rows["T1"]["rounds"] == 2
    assert "The pre-commit hook refused" in queue.prompts("builder")[1]
    assert not (tmp_path / "published").exists()


def with_signer(repo, script):
    repo.write({".git/signer": f"#!/bin/sh\n{script}\n"})
    (repo.path / ".git/signer").chmod(0o755)
    repo.git("config", "gpg.program", str(repo.path / ".git/signer"))
    repo.git("config", "commit.gpgSign", "true")
    return repo


def test_a_key_that_cannot_sign_is_found_before_any_agent(make_queue):
    queue = with_signer(make_queue().honest(), "echo 'No secret key' >&2; exit 2")
    result = queue.donegate("run")
    assert (result.returncode, queue.calls()) == (2, [])
    assert "git cannot sign a commit" in result.stdout + result.stderr


def test_a_signer_that_waits_for_a_passphrase_is_given_up(make_repo, monkeypatch, tmp_path):
    repo = with_signer(make_repo({"README.md": "Hello\n"}), "exec sleep 600")
    monkeypatch.setattr(signing, "SECONDS", 0.2)
    with pytest.raises(UserError, match="waiting for a passphrase"):
        require_signing(Store.open(repo.path, tmp_path / "state"), repo.git("rev-parse", "HEAD"))


@pytest.mark.system
def test_a_real_key_signs_the_work_and_the_ticks(make_queue, tmp_path):
    queue = make_queue().honest()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    for key, value in {"gpg.format": "ssh", "user.signingKey": tmp_path / "key", "commit.gpgSign": True}.items():
        queue.git("config", key, str(value))
    queue.run()
    assert all("SSH SIGNATURE" in queue.git("cat-file", "commit", commit) for commit in ("HEAD", "HEAD^"))
