"""A folder that is no git repository. Its history is kept in the state folder, and nothing is added to the folder."""

from pathlib import Path

from donegate.errors import UserError
from donegate.git import litter
from donegate.git.command import NO_CONFIGURED_HOOKS, Git, refuse_another_users, stand_in
from donegate.git.history import identity
from donegate.system import disk
from donegate.system.home import home, state_folder

_MOST_FILES = 20_000
_MOST_BYTES = 2**30


def git_folder(folder: Path) -> Path:
    return state_folder(folder) / "folder.git"


def history_of(folder: Path) -> Git | None:
    """None until a run has recorded it."""
    if not (git_folder(folder) / "HEAD").exists():
        return None
    stand_in(folder, git_folder(folder))
    git = Git(folder)
    if git.commit_id("HEAD") is None:
        return None
    return git


def open_history(folder: Path) -> None:
    path = git_folder(folder)
    refuse_another_users(folder)
    if not (path / "HEAD").exists():
        path.mkdir(parents=True, exist_ok=True, mode=0o700)
        Git(path)("init", "--quiet", "--bare", "--template=", "--initial-branch=main")
    # None of the user's settings for repositories may change a byte of the files, or run a hook.
    own = {
        "core.bare": "false",
        "core.autocrlf": "false",
        "core.hooksPath": str(path / "hooks"),
        "commit.gpgSign": "no",
        **NO_CONFIGURED_HOOKS,
    }
    for key, value in own.items():
        Git.bare(path)("config", "--file", str(path / "config"), key, value)
    left_out = list(litter.ignore_patterns())
    if home().is_relative_to(folder):
        left_out.append(litter.exactly(home().relative_to(folder).as_posix()))
    disk.write(path / "info/exclude", "\n".join(left_out) + "\n")
    stand_in(folder, path)


def forget(folder: Path, commit: str) -> None:
    """Let a task's commit count as reverted. The files stay as they are."""
    git = Git(folder)
    git("commit", "--quiet", "--allow-empty", "--message", f"This reverts commit {commit}.", env=identity(git))


def record_files(folder: Path) -> None:
    """Make the files as they are now the base of what follows."""
    git = Git(folder)
    listed = litter.without_tool_folders(git.fields("ls-files", "-z", "--others", "--exclude-standard"))
    new = [name for name in listed if not name.endswith("/")]  # The others are repositories.
    if len(new) > _MOST_FILES or sum((folder / name).lstat().st_size for name in new) > _MOST_BYTES:
        raise UserError(
            f"{folder} is no git repository, and too large to work on as a whole (over {_MOST_FILES:,} files or 1 GB). "
            "Run donegate in the project's own folder, or list what to leave out in a .gitignore."
        )
    git("add", "--update")
    git.stage(new)
    # This fails before the first commit, too.
    is_recorded = git.maybe("diff-index", "--quiet", "--cached", "HEAD", "--") is not None
    if not is_recorded:
        git("commit", "--quiet", "--allow-empty", "--message", "Record the folder", env=identity(git))
