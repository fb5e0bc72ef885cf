"""A builder's conversation, kept between rounds in the task's own folder and nowhere else.

Each call works on a copy and leaves a new one under a new name. So a step that is repeated, or two builders that
go on from one conversation, start from the same state.
"""

import contextlib
import re
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from donegate.agents.protocol import Call, Reply
from donegate.process import Access, Shell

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
        if shell.environment().get("DONEGATE_SANDBOX") == "1":
            return start(Access(access.writable, access.private, ((transcripts, self.folder),)))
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


def converse(agent: str, shell: Shell, call: Call, once: Callable[[Call, Conversation], Reply]) -> Reply:
    """Go on with `call.session` if that works, else start afresh. `once` gives the CLI's own id as the session."""
    sessions = call.sessions if call.role == "builder" else None  # Every other role sees hidden checks.
    with _room(shell) as folder:
        if sessions and call.session and (record := _restore(sessions / call.session, agent, folder)):
            moved = _MOVED.format(old=record.workspace, new=shell.path) if record.workspace != str(shell.path) else ""
            conversation = Conversation(folder, True, record.id, record.cost, record.tokens, bool(moved))
            reply = once(replace(call, prompt=moved + (call.follow_up or call.prompt)), conversation)
            if not (reply.failure and reply.failure.kind == "crash") or reply.text or reply.tokens:
                return replace(reply, session=_keep(sessions, agent, shell, conversation, reply))
    with _room(shell) as folder:
        conversation = Conversation(folder, keep=sessions is not None)
        reply = once(call, conversation)
        if sessions and (reply.text or reply.tokens):
            return replace(reply, session=_keep(sessions, agent, shell, conversation, reply))
        return replace(reply, session=None)


@contextlib.contextmanager
def _room(shell: Shell) -> Iterator[Path]:
    shell.scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="conversation-", dir=shell.scratch, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def _restore(kept: Path, agent: str, folder: Path) -> _Record | None:
    with contextlib.suppress(OSError, msgspec.DecodeError):
        record = msgspec.json.decode((kept / "record.json").read_bytes(), type=_Record)
        if (record.version, record.agent) == (1, agent):
            shutil.copytree(kept / "files", folder, symlinks=True, dirs_exist_ok=True)
            return record
    return None


def _keep(sessions: Path, agent: str, shell: Shell, conversation: Conversation, reply: Reply) -> str | None:
    name, own_id = uuid.uuid4().hex[:12], reply.session or ""
    if not _ID.fullmatch(own_id) or conversation.folder.is_symlink():
        return None
    spent = conversation.cost + (reply.cost or 0), conversation.tokens + (reply.tokens or 0)
    try:
        # Links stay links: followed from here, they would lead past the sandbox.
        shutil.copytree(conversation.folder, sessions / name / "files", symlinks=True)
        record = _Record(agent, own_id, str(shell.path), *spent)
        (sessions / name / "record.json").write_bytes(msgspec.json.encode(record))
    except OSError:
        shutil.rmtree(sessions / name, ignore_errors=True)
        return None
    return name
