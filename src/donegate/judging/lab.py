"""Where observations are made: commands run on exact commits, in one workspace."""

import hashlib
import os
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from donegate.config import VerifyConfig
from donegate.judging.runners.observe import run_tests
from donegate.judging.runners.results import Selection, SuiteRun
from donegate.process import Finished
from donegate.repo.commands import Commands, detect_commands
from donegate.repo.store import Store
from donegate.repo.workspace import Workspace

_CACHE_SECONDS = 24 * 3600


class SetupFailed(Exception):
    def __init__(self, commit: str, command: str, result: Finished) -> None:
        self.commit, self.command, self.result = commit, command, result


@dataclass
class Lab:
    store: Store
    workspace: Workspace
    configured: VerifyConfig
    commands: Commands  # The base's. The tree that is judged has no say in them.
    timeout: float
    cache: Path
    log: Path
    bookkeeping: Collection[str] = ()  # No part of a tree's identity, so a tick voids no result.
    on_action: Callable[[str], None] = lambda _: None
    _loaded: str | None = None
    _built: Finished | None = None
    _runs: dict[tuple[str, str, Selection | None], SuiteRun] = field(default_factory=dict)

    def load(self, commit: str) -> None:
        """A clean checkout with its dependencies, and nothing built."""
        if self._loaded == commit:
            return
        self._loaded = self._built = None
        self.workspace.checkout(commit)
        own = detect_commands(self.store.tree(commit), self.configured)
        result = self.workspace.prepare(own, self.timeout, self.log)
        if result and not result.ok:
            raise SetupFailed(commit, own.setup or "", result)
        self._loaded = commit

    def forget(self) -> None:
        """Someone else has used the workspace."""
        self._loaded = None

    def build(self, commit: str) -> Finished | None:
        self.load(commit)
        if self.commands.build and self._built is None:
            self._built = self._run(self.commands.build)
        return self._built

    def run(self, commit: str, command: str) -> Finished:
        built = self.build(commit)
        return built if built and command == self.commands.build else self._run(command)

    def tests(
        self,
        commit: str,
        command: str | None = None,
        *,
        only: Selection | None = None,
        again: bool = False,
        timeout: float | None = None,
    ) -> SuiteRun:
        """Named results of `command`, by default the test command. A question is asked once, unless `again`."""
        command = command or self.commands.test or "true"
        known = self._runs.get((commit, command, None)) or self._runs.get((commit, command, only))
        if known and not again:
            return known
        self.build(commit)
        self._announce(command)
        run = run_tests(self.workspace, command, timeout=timeout or self.timeout, only=only, log=self.log)
        self._runs[commit, command, only] = run
        return run

    def recall(self, commit: str) -> SuiteRun | None:
        """The suite's results on the same tree, from an earlier call of donegate."""
        path = self._cached(commit)
        try:
            if time.time() - path.stat().st_mtime < _CACHE_SECONDS:
                return msgspec.json.decode(path.read_bytes(), type=SuiteRun)
        except (OSError, msgspec.DecodeError):
            pass
        return None

    def remember(self, commit: str, run: SuiteRun) -> None:
        path = self._cached(commit)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        try:
            draft.write_bytes(msgspec.json.encode(run))
        except UnicodeEncodeError:
            return
        draft.replace(path)

    def _cached(self, commit: str) -> Path:
        entries = sorted(item for item in self.store.tree(commit).entries.items() if item[0] not in self.bookkeeping)
        question = (entries, self.commands.test, self.commands.build, self.configured.setup)
        return self.cache / f"{hashlib.sha256(ascii(question).encode()).hexdigest()}.json"

    def _run(self, command: str) -> Finished:
        self._announce(command)
        return self.workspace.run(command, timeout=self.timeout, log=self.log)

    def _announce(self, command: str) -> None:
        self.on_action(command)
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("a", errors="replace") as log:
            log.write(f"\n$ {command}    # on {(self._loaded or '')[:12]}\n")
