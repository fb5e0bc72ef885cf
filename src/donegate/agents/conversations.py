"""A builder's conversation, kept between rounds in the task's own folder and nowhere else.

Each call works on a copy and leaves a new one under a new name. So a step that is repeated, or two builders that
go on from one conversation, start from the same state.
"""

import contextlib
import dataclasses
import re
import shutil
import tempfile
import uuid
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from donegate.agents.program import Program, is_sandboxed
from donegate.agents.protocol import Call, Reply
from donegate.system import state_file
from donegate.system.process import Access, Shell

Start = Callable[[Mapping[str, str], Access], Reply]
"""Runs a CLI with further variables, and with what it needs from a sandbox."""

_ID = re.compile(r"\w[\w.:-]{7,200}")  # It goes on a command line, and into a glob.
_MOVED = (
    "Your workspace has moved from {old} to {new}, with all your work. "
    "The old folder is someone else's now: do not read or change anything there.\n\n"
)


class _Record(msgspec.Struct, frozen=True):
    agent: str
    id: str
    workspace: str
    cost: float
    tokens: int
    version: int = 1


@dataclass(frozen=True)
class Conversation:
    """What one call starts from."""

    folder: Path  # For the CLI's own files. It is kept or discarded with all in it.
    keep: bool
    id: str | None = None  # The CLI's name for it, if it is resumed.
    cost: float = 0.0  # Of the earlier calls, which some CLIs count again.
    tokens: int = 0
    moved: bool = False  # It began in another workspace.

    def in_place_of(
        self, transcripts: Path, pattern: str, shell: Shell, access: Access, start: Callable[[Access], Reply]
    ) -> Reply:
        """Run a CLI that cannot be told where to keep transcripts. `pattern` finds the files of one `{id}` there.

        A sandbox shows `folder` in that place. Without one, the files are put there for the call, and taken back.
        """
        if is_sandboxed(shell):
            return start(dataclasses.replace(access, kept=(*access.kept, (transcripts, self.folder))))
        with contextlib.suppress(OSError):  # Then the CLI does not find it, and the call starts afresh.
            if self.id:
                shutil.copytree(self.folder, transcripts, symlinks=True, dirs_exist_ok=True)
        reply = start(access)
        for name in filter(_ID.fullmatch, {self.id or "", reply.session or ""}):
            for path in list(transcripts.glob(pattern.format(id=name))):
                with contextlib.suppress(OSError):
                    target = self.folder / path.relative_to(transcripts)
                    shutil.rmtree(target, ignore_errors=True)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(path, target)
                    path.parent.rmdir()
        return reply


class ConversingProgram(Program):
    """The base of the kinds that can go on with an earlier conversation."""

    @abstractmethod
    def ask_once(self, shell: Shell, call: Call, conversation: Conversation, on_action: Callable[[str], None]) -> Reply:
        """The reply's session is the CLI's own id."""

    def takes_schema(self) -> bool:
        """Whether `ask_once` passes `call.schema` on to the CLI."""
        return False

    def ask(self, shell: Shell, call: Call, on_action: Callable[[str], None]) -> Reply:
        """A schema is only a help, so a call that may have been refused for it is made again without."""
        if call.schema and self.takes_schema():
            reply = self._converse(shell, call, on_action)
            if not _may_be_refusal(reply):
                return reply
            on_action("Trying again without a schema for its reply")
        return self._converse(shell, replace(call, schema=None), on_action)

    def _converse(self, shell: Shell, call: Call, on_action: Callable[[str], None]) -> Reply:
        """Go on with `call.session` if that works, else start afresh."""
        sessions = None
        if call.role == "builder":  # Every other role sees hidden checks.
            sessions = call.sessions
        if sessions and call.session and (reply := self._resume(sessions / call.session, shell, call, on_action)):
            return reply
        with _temporary_folder(shell) as folder:
            conversation = Conversation(folder, keep=sessions is not None)
            reply = self.ask_once(shell, call, conversation, on_action)
            if sessions and (reply.text or reply.tokens):
                return replace(reply, session=self._keep(sessions, shell, conversation, reply))
            return replace(reply, session=None)

    def _resume(self, kept: Path, shell: Shell, call: Call, on_action: Callable[[str], None]) -> Reply | None:
        """None if the conversation is gone or another agent's, or if the CLI cannot load it."""
        with _temporary_folder(shell) as folder:
            try:
                record = state_file.load(kept / "record.json", _Record)
                if record is None or (record.version, record.agent) != (1, self.name):
                    return None
                shutil.copytree(kept / "files", folder, symlinks=True, dirs_exist_ok=True)
            except OSError:
                return None
            moved = ""
            if record.workspace != str(shell.path):
                moved = _MOVED.format(old=record.workspace, new=shell.path)
            conversation = Conversation(folder, True, record.id, record.cost, record.tokens, bool(moved))
            call = replace(call, prompt=moved + (call.follow_up or call.prompt))
            reply = self.ask_once(shell, call, conversation, on_action)
            if reply.failure and reply.failure.kind == "crash" and not (reply.text or reply.tokens):
                return None
            return replace(reply, session=self._keep(kept.parent, shell, conversation, reply))

    def _keep(self, sessions: Path, shell: Shell, conversation: Conversation, reply: Reply) -> str | None:
        name, own_id = uuid.uuid4().hex[:12], reply.session or ""
        if not _ID.fullmatch(own_id) or conversation.folder.is_symlink():
            return None
        spent = conversation.cost + (reply.cost or 0), conversation.tokens + (reply.tokens or 0)
        try:
            # Links stay links: followed from here, they would lead past the sandbox.
            shutil.copytree(conversation.folder, sessions / name / "files", symlinks=True)
            state_file.save(sessions / name / "record.json", _Record(self.name, own_id, str(shell.path), *spent))
        except OSError:
            shutil.rmtree(sessions / name, ignore_errors=True)
            return None
        return name


def _may_be_refusal(reply: Reply) -> bool:
    """Each provider and version refuses an option in words of its own, and before its model has answered."""
    if reply.failure is None or reply.text or reply.tokens:
        return False
    return reply.failure.kind in ("crash", "login", "outage")


@contextlib.contextmanager
def _temporary_folder(shell: Shell) -> Iterator[Path]:
    shell.scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="conversation-", dir=shell.scratch, ignore_cleanup_errors=True) as folder:
        yield Path(folder)
