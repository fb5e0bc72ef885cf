"""Messages on a git remote. A message is a commit: a JSON body, some files, and as parents the commits it names."""

import os
import re
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from donegate.cluster.messages import MessageKind, decode, encode
from donegate.errors import UserError
from donegate.git.command import Git, without_hooks
from donegate.git.objects import parents_of
from donegate.git.refs import delete_refs, refs_under
from donegate.git.store import Store
from donegate.system import process
from donegate.system.text import one_line

_SILENCE = 60.0  # After so long without progress, the link counts as cut.
_OPTIONS = (*without_hooks(), "-c", "gc.auto=0", "-c", "maintenance.auto=false")
_FETCH = ("fetch", "--progress", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
_PROGRESS = re.compile(r"(remote: )?(\w+ing (LFS )?objects|Resolving deltas|Delta compression|Total \d)|To |From ")
_T = TypeVar("_T")


class Unreachable(UserError):
    """A remote or the server does not answer, which may pass."""


def without_password(url: str) -> str:
    """Over HTTP, a token may also stand in the place of the user's name."""
    return re.sub(r"(://[^/:@\s]*):[^/\s]*@", r"\1@", re.sub(r"(https?://)[^/\s]*@", r"\1", url))


def located(url: str, folder: Path) -> str:
    """A path is taken from the folder of the file that names it."""
    return url if re.match(r"[^/]+:", url) else os.path.abspath(folder / os.path.expanduser(url))


def _is_attributes(path: str) -> bool:
    return path.endswith(".gitattributes")


def write_message(store: Store, body: Struct, commits: Iterable[str], files: Mapping[str, bytes]) -> str:
    objects = store.objects
    contents = {"body": encode(body).encode(), **{f"files/{n}": content for n, content in _numbered(files)}}
    blobs = objects.write_blobs(list(contents.values()))
    tree = objects.edit(None, {path: ("100644", blob) for path, blob in zip(contents, blobs, strict=True)})
    return objects.commit(tree, list(dict.fromkeys(commits)), "Message\n", int(time.time()))


def _numbered(files: Mapping[str, bytes]) -> Iterable[tuple[int, bytes]]:
    """The name goes inside, since a tree cannot hold a path in `.git`."""
    return enumerate(os.fsencode(name) + b"\0" + content for name, content in sorted(files.items()))


def read_message(store: Store, message: str, kind: type[_T]) -> tuple[_T, dict[str, bytes]]:
    entries = store.tree(message).entries
    contents = {path: store.objects.read(blob).content for path, (_, blob) in entries.items()}
    body = decode(contents.pop("body"), kind)
    return body, {os.fsdecode(name): rest for name, _, rest in (c.partition(b"\0") for c in contents.values())}


@dataclass(frozen=True)
class Remote:
    """One project's part of a remote. No branch is made there, so no CI starts and no clone gets any of it."""

    url: str
    project: str
    store: Store

    def send(self, step: str, kind: MessageKind, message: str) -> None:
        """A result that is there already stays, and this one is dropped."""
        ref = self._ref(f"{step}/{kind}")
        self._send_large_files(message)
        if kind != "result":
            return self._push(["--force"], [f"{message}:{ref}"])
        try:
            return self._push([f"--force-with-lease={ref}:"], [f"{message}:{ref}"])
        except Unreachable:
            if not self._run("ls-remote", "--", self.url, ref).count(f"\t{ref}"):
                raise
        return None

    def receive(self, step: str, known: str, kinds: Collection[MessageKind]) -> dict[MessageKind, str]:
        """Those of the messages that exist. `known` is a commit that need not be sent."""
        here = f"refs/incoming/{os.urandom(8).hex()}"
        # A pattern may match nothing, where a plain name would be an error.
        wanted = (f"+{self._ref(f'{step}/{kind}')}*:{here}/{kind}*" for kind in kinds)
        try:
            # Else each large message would leave a pack, which `git prune` never removes.
            self._run("-c", "fetch.unpackLimit=10000", *_FETCH, f"--negotiation-tip={known}", "--", self.url, *wanted)
        finally:
            fetched = refs_under(self.store.git, here)
            delete_refs(self.store.git, list(fetched))
        found = {kind: fetched[f"{here}/{kind}"] for kind in kinds if f"{here}/{kind}" in fetched}
        if commits := [commit for message in found.values() for commit in self._with_large_files(message)]:
            self._lfs(self.store.git, "fetch", *commits)
        return found

    def steps(self) -> dict[str, list[str]]:
        """The refs of each step that has messages."""
        found: dict[str, list[str]] = {}
        listed = self._run("ls-remote", "--", self.url, self._ref("*"))
        for ref, step in re.findall(rf"\t({self._ref('')}([\w-]+)/\w+)", listed):
            found.setdefault(step, []).append(ref)
        return found

    def tidy(self, base: str, spent: Iterable[str] = ()) -> None:
        """Remove those refs. The history stays up to `base`, so that messages are small and new workers can start."""
        self._push(["--force"], [f"{base}:{self._ref('base')}", *(f":{ref}" for ref in spent)])

    def fetch_base(self, ref: str) -> None:
        """Into the checkout from which the store borrows."""
        wanted = f"+{self._ref('base')}:{ref}"
        self._run(*_FETCH, "--update-shallow", "--", self.url, wanted, git=self.store.checkout.git)

    def _with_large_files(self, message: str) -> list[str]:
        """Git LFS keeps their content apart from the commits."""
        trees = map(self.store.tree, parents_of(self.store.objects.read(message)))
        return [t.commit for t in trees if any("filter=lfs" in (t.read(p) or "") for p in t.select(_is_attributes))]

    def _send_large_files(self, message: str) -> None:
        listings = (self.store.git("lfs", "ls-files", "--long", commit) for commit in self._with_large_files(message))
        left = {row[:64] for listing in listings for row in listing.splitlines()}
        own, checkout = self.store.git, self.store.checkout
        for git, storage in ((own, own.path / "lfs"), (checkout.git, checkout.lfs_storage)):
            here = sorted(name for name in left if (storage / "objects" / name[:2] / name[2:4] / name).exists())
            left.difference_update(here)
            for start in range(0, len(here), 1000):
                self._lfs(git, "push", "--object-id", *here[start : start + 1000])

    def _lfs(self, git: Git, way: str, *args: str) -> None:
        """The server is spelled out, or a `.lfsconfig` would send a hidden check to the project's own."""
        url = server = Path(self.url).as_uri() if self.url.startswith("/") else self.url
        if url.startswith("http"):
            server = url.rstrip("/").removesuffix(".git") + ".git/info/lfs"
        settings = ("-c", f"lfs.url={server}", "-c", f"lfs.pushurl={server}", "-c", "lfs.forceprogress=true")
        self._run(*settings, "lfs", way, url, *args, git=git)

    def _ref(self, name: str) -> str:
        return f"refs/donegate/{self.project}/{name}"

    def _push(self, options: list[str], specs: list[str]) -> None:
        plain = ("--progress", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
        self._run("push", *plain, *options, "--", self.url, *specs)

    def _run(self, *args: str, git: Git | None = None) -> str:
        """A command that uses the network. It runs in the store, unless `git` names another repository."""
        git = git or self.store.git
        seen, since = 0, time.monotonic()

        def is_stalled(_: int, printed: int) -> bool:
            nonlocal seen, since
            if printed != seen:
                seen, since = printed, time.monotonic()
            return time.monotonic() - since > _SILENCE

        done = process.run(git.command_line(*_OPTIONS, *args), git.path, git.own_variables(), 86400, watch=is_stalled)
        if not done.ok:
            said = " ".join(line for line in done.output.splitlines() if not _PROGRESS.match(line))
            why = one_line(without_password(said), 400) or f"no answer in {_SILENCE:.0f} s"
            raise Unreachable(f"git cannot use {without_password(self.url)}: {why}")
        return done.output
