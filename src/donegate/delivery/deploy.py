"""The documented build or deploy: once for the work of a run, whatever crashes."""

import hashlib
import re
from collections.abc import Callable, Iterable

import msgspec

from donegate import process
from donegate.core.delivery import Deploy, Push
from donegate.core.rules import SIBLINGS, Rule
from donegate.delivery.repository import Repository
from donegate.repo import disk
from donegate.text import one_line


def deploy(repository: Repository, keys: Iterable[str], push: Push, tell: Callable[[str], None]) -> Deploy | None:
    """A record is written before the command starts, so that a second try finds it and starts nothing."""
    rule, guess = repository.rules.deploy, repository.rules.deploy_guess
    if rule is None:
        return Deploy("guessed", guess.value, guess.source) if guess else None
    if push.is_owed:
        return Deploy("left", rule.value, "it follows the push")
    record = repository.state / "deploys" / hashlib.sha256(" ".join(keys).encode()).hexdigest()[:16]
    if record.exists():
        return msgspec.json.decode(record.read_bytes(), type=Deploy)
    if obstacle := _obstacle(repository, rule, push):
        return Deploy("left", rule.value, obstacle)
    tell(f"Deploying: {one_line(rule.value)} ({rule.source})")
    log = record.with_suffix(".log")
    disk.write(record, msgspec.json.encode(Deploy("cut off", rule.value, str(log))))
    timeout = repository.config.run.agent_timeout
    done = process.run(process.arguments(rule.value), repository.root, process.user_environment(), timeout, log=log)
    last = one_line(next(reversed(done.output.strip().splitlines()), ""), 120)
    if done.ok:
        result = Deploy("done", rule.value, one_line(["", *re.findall(r"https?://\S+", done.output)][-1]) or last)
    else:
        why = "it ran out of time" if done.timed_out else last or f"exit {done.exit_code}"
        result = Deploy("failed", rule.value, f"{why}; see {log}")
    disk.write(record, msgspec.json.encode(result))
    return result


def _obstacle(repository: Repository, rule: Rule, push: Push) -> str | None:
    rules, target = repository.rules, repository.target
    others = (f":(exclude,literal){path}" for path in repository.bookkeeping)
    if not target.is_checked_out:
        return f"{target.name} is no longer checked out"
    if target.git("status", "--porcelain", "--untracked-files=no", "--", ".", *others):
        return "your checkout has uncommitted changes"
    if rule.source == "donegate.toml":  # The user wrote it for these very runs.
        return None
    if push.state == "kept" and rules.remotes:
        return "the work is not pushed"
    shared = (rules.default_branch, rules.push_branch and rules.push_branch.value, *SIBLINGS)
    if repository.needs_own_branch or repository.branch is None or repository.branch not in shared:
        return "the work is not merged yet"
    return None
