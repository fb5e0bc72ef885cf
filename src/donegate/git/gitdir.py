"""Git folders that borrow the checkout's objects and settings.

They are not made by `git init` or `git clone`, so that no template, hook or remote of the user's comes along.
"""

import contextlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from donegate.git.command import NO_CONFIGURED_HOOKS, Git
from donegate.system import disk

Setting = tuple[str, str]

FALLBACK_IDENTITY = {"name": "donegate", "email": "donegate@localhost"}
FOLDERS = ("refs/heads", "refs/tags", "objects/pack", "hooks")
COPIED = ("shallow", "info/exclude", "info/attributes", "git-crypt/keys/default")
# Settings that describe the checkout's own folders, or its ties to other repositories.
_NOT_INHERITED = re.compile(
    r"(extensions|remote|branch|submodule|include|includeif|index|feature|gc|maintenance|safe)\.|lfs\.(storage|url)"
    r"|core\.(?!(autocrlf|eol|ignorecase|precomposeunicode|excludesfile|attributesfile|whitespace|commentchar)$)"
)
_FOR_FETCHING = ("promisor", "partialclonefilter", "uploadpack", "proxy", "proxyauthmethod")
_OVERRIDES = {
    "core.filemode": "true",
    "core.trustctime": "true",
    "core.checkstat": "default",
    "gc.auto": "0",
    **dict.fromkeys(("core.fsmonitor", "core.untrackedcache", "core.splitindex", "core.sparsecheckout"), "false"),
    **dict.fromkeys(("core.ignorestat", "core.safecrlf", "submodule.recurse", "maintenance.auto"), "false"),
    **dict.fromkeys(("commit.gpgsign", "tag.gpgsign"), "false"),
    **NO_CONFIGURED_HOOKS,
}


@dataclass(frozen=True)
class Checkout:
    """The user's repository, and where its parts are."""

    git: Git
    git_dir: Path
    common_dir: Path  # Differs from `git_dir` in a linked worktree.
    object_format: str
    settings: tuple[Setting, ...]

    @classmethod
    def at(cls, root: Path) -> "Checkout":
        return cls.of(Git(root.resolve()))

    @classmethod
    def of(cls, git: Git) -> "Checkout":
        settings = tuple(map(_setting, git.fields("config", "--list", "-z")))
        return cls(git, git.git_dir, git.common_dir, git.object_format, settings)

    @property
    def root(self) -> Path:
        return self.git.path

    @property
    def identity(self) -> dict[str, str]:
        settings = dict(self.settings)
        return {key: settings.get(f"user.{key}") or fallback for key, fallback in FALLBACK_IDENTITY.items()}

    @property
    def lfs_storage(self) -> Path:
        return self.common_dir / dict(self.settings).get("lfs.storage", "lfs")

    def folders(self) -> list[Path]:
        """Where the repository lives, and the repositories from which it borrows objects in turn."""
        found = [self.root, self.git_dir, self.common_dir]
        alternates = self.common_dir / "objects/info/alternates"
        if alternates.is_file():
            lines = os.fsdecode(alternates.read_bytes()).splitlines()
            found += [(self.common_dir / "objects" / line).resolve() for line in lines if line and line[0] != "#"]
        return found

    def promisors(self) -> list[Setting]:
        """The remotes from which a partial clone gets the objects that it left out."""
        remotes = tuple(key.removesuffix("promisor") for key, _ in self.settings if key.endswith(".promisor"))
        return [(key, value) for key, value in self.settings if key.startswith(remotes) and not key.endswith(".fetch")]

    def promisors_for_agents(self) -> list[Setting]:
        """The same under other names, with no branches to fetch and no way to push: they only complete the history."""
        known, settings = dict(self.settings), []
        remotes = [key.removesuffix("promisor") for key in known if key.endswith(".promisor")]
        for number, remote in enumerate(remotes, 1):
            url = known.get(f"{remote}url", "")
            if url and os.path.exists(self.root / url):  # A relative path counts from the checkout.
                url = os.path.normpath(self.root / url)
            values = {key.removeprefix(remote): value for key, value in known.items() if key.startswith(remote)}
            own = {name: value for name, value in values.items() if name in _FOR_FETCHING}
            own |= {"url": url, "pushurl": os.devnull, "skipfetchall": "true"}
            settings += [(f"remote.history-{number}.{name}", value) for name, value in own.items()]
        return settings

    @cached_property
    def hooks(self) -> Path:
        return self.root / self.git("rev-parse", "--git-path", "hooks")

    @cached_property
    def _config(self) -> str:
        inherited = [setting for setting in self.settings if not _NOT_INHERITED.match(setting[0])]
        own = {
            "core.repositoryformatversion": "1",
            "extensions.objectformat": self.object_format,
            **{f"user.{key}": value for key, value in self.identity.items()},
            **_OVERRIDES,
        }
        return "".join(map(_config_entry, (*inherited, *own.items())))

    def borrowing_files(self, folder: Path, head: str, settings: Iterable[Setting]) -> dict[str, bytes]:
        """The files that, with FOLDERS, make `folder` a git folder that sees the checkout's objects."""
        config = self._config + "".join(map(_config_entry, (("core.hookspath", f"{folder}/hooks"), *settings)))
        texts = {"objects/info/alternates": f"{self.common_dir}/objects\n", "config": config, "HEAD": f"{head}\n"}
        files = {}
        for name in COPIED:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                files[name] = disk.read(f"{self.common_dir}/{name}")
        return files | {name: os.fsencode(text) for name, text in texts.items()}


def _setting(row: str) -> Setting:
    """From a row of `git config --list -z`. A key without a value is switched on."""
    key, has_value, value = row.partition("\n")
    if not has_value:
        return key, "true"
    return key, value


def _config_entry(setting: Setting) -> str:
    section, _, rest = setting[0].partition(".")
    subsection, dot, name = rest.rpartition(".")
    header = f"{section} {_quoted(subsection)}" if dot else section
    return f"[{header}]\n\t{name} = {_quoted(setting[1])}\n"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
