"""A folder's subtasks, the three files that track them, and the archive."""

import contextlib
import itertools
import os
import re
from collections.abc import Callable, Collection, Mapping
from datetime import date
from functools import cache, cached_property
from pathlib import Path
from urllib.parse import quote

from donegate.errors import UserError, did_you_mean
from donegate.home import state_folder
from donegate.journal import lock
from donegate.judging.indicators.working_tree import Snapshot, snapshot
from donegate.judging.paths import is_document
from donegate.planning import document as parts
from donegate.planning import locate
from donegate.planning.ledger import Ledger
from donegate.planning.page import Page, is_blank
from donegate.planning.subtask import Subtask, harmless
from donegate.repo.git import Git, find_root
from donegate.repo.store import Store
from donegate.text import fenced

TRACKING = {"task_plan.md": "# Task plan", "progress.md": "# Progress", "findings.md": "# Findings"}
INDEX = f"{locate.ARCHIVE}/CLAUDE.md"
DEBUG_LOGS = "claude_docs/debug_log"
REFERENCE = "claude_docs/reference"
_OURS = re.compile(r"(^|/)(subtask_[^/]*|claude_docs/.*)\.md$")
_NOTES = re.compile(r"(^|/)(plan_[^/]*|task_plan|progress|findings|loop-tasks(-run)?)\.md$")


class Desk:
    def __init__(self, start: Path) -> None:
        self.folder = Path(locate.folder_for(str(start)))

    @cached_property
    def root(self) -> Path | None:
        return find_root(self.folder)

    @cached_property
    def store(self) -> Store | None:
        if self.root is None:
            return None
        state_folder(self.root).mkdir(parents=True, exist_ok=True, mode=0o700)
        return Store.open(self.root, state_folder(self.root))

    @property
    def head(self) -> str | None:
        return Git(self.folder).commit_id("HEAD") if self.root else None

    @property
    def is_running(self) -> bool:
        """Whether a `donegate run` holds the repository."""
        try:
            with lock.held(self.store.checkout.git_dir) if self.store else contextlib.nullcontext():
                return False
        except UserError:
            return True

    def subtask(self, name: str) -> Subtask:
        archived = self.folder / locate.ARCHIVE / name
        return Subtask(
            self.folder, archived if archived.exists() and not (self.folder / name).exists() else self.folder / name
        )

    def subtasks(self, *, archived: bool = False) -> list[Subtask]:
        folder = self.folder / locate.ARCHIVE if archived else self.folder
        return [Subtask(self.folder, folder / name) for name in locate.subtask_names(str(folder))]

    def active(self) -> list[Subtask]:
        """Those that say so, and those that were seen active and that nobody has paused since."""
        statuses = {name: locate.status_in(str(self.folder), name) for name in locate.subtask_names(str(self.folder))}
        watched = locate.watched_names(str(self.folder))
        held = (n for n, status in statuses.items() if status == "active" or (n in watched and status != "paused"))
        return [self.subtask(name) for name in held]

    @classmethod
    def find(cls, file: Path | None) -> tuple["Desk", Subtask]:
        """The named subtask; else the active one, or the only one, or the last that was archived."""
        if file:
            folder = Path(str(file.absolute().parent).removesuffix(f"/{locate.ARCHIVE}"))
            desk = cls(folder)
            subtask = Subtask(desk.folder, file.absolute()) if file.exists() else desk.subtask(file.name)
            if not subtask.path.exists():
                advice = did_you_mean(file.name, [s.name for s in desk.subtasks()]) or " Name a subtask_*.md."
                raise UserError(f"{file}: there is no such file.{advice}")
            return desk, subtask
        desk = cls(Path.cwd())
        active = desk.active()
        declared = [subtask for subtask in active if subtask.read().status == "active"]
        found = declared or active or desk.subtasks() or desk.subtasks(archived=True)[-1:]
        if not found:
            raise UserError(
                f"There is no subtask_*.md in {desk.folder}. Start one from a plan: donegate checkpoint --plan FILE"
            )
        if len(found) > 1:
            listed = ", ".join(f"{subtask.name} ({subtask.read().status})" for subtask in found)
            problem = "More than one subtask is active" if active else "No subtask is active"
            raise UserError(f"{problem}: {listed}. Name one, or leave `status: active` in just one.")
        return desk, found[0]

    def snapshot(self) -> Snapshot:
        return snapshot(self.root or self.folder, self.store)

    def tree(self, subtask: Subtask) -> Callable[[], str]:
        """The working tree's identity, worked out when it is first asked for."""
        return cache(lambda: identity(self.snapshot().files, subtask.ledger))

    def create(self, title: str, text: str, ledger: Ledger) -> Subtask:
        """A new active subtask. Any other is paused, or archived if its gate has passed."""
        names = [name for folder in ("", locate.ARCHIVE) for name in _listed(self.folder / folder)]
        numbers = (int(found[1]) for name in names if (found := re.match(r"(?:subtask_)?(\d{1,5})[_.](?!\d\d_)", name)))
        subtask = self.subtask(f"subtask_{max(numbers, default=0) + 1:03}_{slug(title)}_{date.today():%Y%m%d}.md")
        subtask.ledger = ledger
        subtask.release()
        subtask.save()
        Page(text).write(subtask.path)
        self.activate(subtask)
        self._append("task_plan.md", f"- [ ] {_link(title, subtask.name)}", under="Subtasks")
        self.progress(subtask, "started")
        return subtask

    def activate(self, subtask: Subtask) -> None:
        active = [other.name for other in self.active()]
        for other in (other for other in self.subtasks() if other.name != subtask.name):
            if other.is_completed:
                self.archive(other)
            elif other.name in active:
                other.set_status("paused")
                other.release()
                self.progress(other, f"paused for {subtask.name}")
        subtask.set_status("active")
        subtask.watch(self.head)

    def complete(self, subtask: Subtask, how: str) -> None:
        subtask.set_status("completed")
        self.progress(subtask, how)
        path = self.folder / "task_plan.md"
        if path.exists():
            page, phase = Page.read(path), re.search(r"(?i)phase \d+", subtask.read().text_of(parts.POSITIONING))
            boxes = {n: line for n, line in enumerate(page.prose) if re.match(r" *[-*+] +\[ \]", line)}
            own = [n for n, line in boxes.items() if quote(subtask.name) in line]
            named = [n for n, line in boxes.items() if phase and re.search(rf"(?i)\] \W*{phase[0]}(?!\.?\d)", line)]
            page.ticked(dict.fromkeys(own + (named if len(named) == 1 else []), True)).write(path)

    def archive(self, subtask: Subtask) -> None:
        old, new = subtask.path, self.folder / locate.ARCHIVE / subtask.name
        if old.parent == self.folder and not new.exists():
            self._append(INDEX, f"- {_link(subtask.read().title or subtask.name, subtask.name)}")
            subtask.path = old.rename(new)
            for path in (self.folder / name for name in TRACKING if (self.folder / name).exists()):
                link = quote(subtask.name)
                Page(Page.read(path).text.replace(f"]({link})", f"]({locate.ARCHIVE}/{link})")).write(path)
        subtask.release()

    def progress(self, subtask: Subtask, text: str) -> None:
        self._append("progress.md", f"- {date.today()} {self._named(subtask)}: {harmless(text)}")
        self._append("findings.md", "")

    def finding(self, subtask: Subtask, text: str) -> None:
        self._append("findings.md", f"- {date.today()} {self._named(subtask)}: {harmless(text)}")

    def debug_log(self, subtask: Subtask, failures: Collection[str]) -> None:
        """What the user needs, once a subtask has become theirs to decide."""
        self._append(f"{DEBUG_LOGS}/{subtask.name.removeprefix('subtask_')}", "\n\n".join(map(fenced, failures)))

    def rewrite(self, path: Path, page: Page) -> str | None:
        """If that drops a line which has words, the old text is kept, in the file whose name is the result."""
        old, new = Page.read(path), {line.strip() for line in page.lines}
        name = None
        if any(line.strip() not in new and not is_blank(line) for line in old.lines):
            names = (f"{REFERENCE}/{path.stem}.before-{number}.md" for number in itertools.count(1))
            name = next(name for name in names if not (self.folder / name).exists())
            old.write(self.folder / name)
        page.write(path)
        return name

    def _named(self, subtask: Subtask) -> str:
        return _link(subtask.path.stem, os.path.relpath(subtask.path, self.folder))

    def _append(self, name: str, text: str, under: str = "") -> None:
        path = self.folder / name
        heading = TRACKING.get(name) or ("# Finished subtasks" if name == INDEX else "# Failed gates")
        page = Page.read(path) if path.exists() else Page(heading + "\n")
        if text and not page.text.rstrip().endswith(text):
            page = page.added_under(f"^{under}$", f"## {under}", text) if under else page.added(text)
        page.write(path)


def code_files(files: Mapping[str, str], ledger: Ledger) -> dict[str, str]:
    """Without the papers, so that a tick voids no evidence."""
    others = {*ledger.litter, ledger.plan}
    return {path: entry for path, entry in files.items() if path not in others and not _is_paper(path)}


def identity(files: Mapping[str, str], ledger: Ledger) -> str:
    return Snapshot(code_files(files, ledger)).identity


def files_of(store: Store, commit: str) -> dict[str, str]:
    return {path: " ".join(entry) for path, entry in store.tree(commit).entries.items()}


def slug(title: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", title.lower())[:6])[:40].strip("-") or "untitled"


def _is_paper(path: str) -> bool:
    """A prompt that happens to have such a name is source."""
    return path.endswith(".md") and bool(_OURS.search(path) or (_NOTES.search(path) and is_document(path)))


def _link(text: str, target: str) -> str:
    return f"[{re.sub(r'[][]', '', harmless(text))}]({quote(target)})"


def _listed(folder: Path) -> list[str]:
    names = [path.name for path in folder.glob("*.md")]
    return names if folder.match(locate.ARCHIVE) else [name for name in names if name.startswith("subtask_")]
