"""The journals of a run's repositories as one. Each holds its own tasks, and stands by itself."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from donegate.core import events as e
from donegate.core.state import apply, merged
from donegate.journal import inbox
from donegate.journal.database import Journal


class Journals:
    def __init__(
        self,
        parts: Mapping[str, tuple[Journal, Path]],
        tasks: Sequence[e.Task],
        wants: Callable[[inbox.Letter], bool],
    ) -> None:
        """`parts` has each repository's journal and state folder. `wants`: whether this run takes up that task."""
        self._parts, self._wants = parts, wants
        self.state = merged([journal.state for journal, _ in parts.values()], tasks)

    def record(self, event: e.Event) -> e.Event:
        assert isinstance(event, e.TaskFact)
        task = event.task if isinstance(event, e.Joined) else self.state.tasks[event.key].task
        journal, _ = self._parts[task.repo]
        event = journal.record(event)
        self.state = apply(self.state, event)
        return event

    def take_decisions(self) -> None:
        """Those that the user has posted, each as soon as its task is at rest."""
        for repo, (journal, folder) in self._parts.items():
            for path, letter in inbox.letters(folder):
                key, progress = letter.task.key, journal.state.tasks.get(letter.task.key)
                is_ours = self.state.run is not None and key in self.state.run.selected
                if is_ours and progress and (progress.running or (progress.outcome and not progress.ticked)):
                    continue
                if letter.applies_to(progress) and letter.task.repo == repo:
                    if progress:  # It may be of another task file.
                        self.state.tasks.setdefault(key, progress)
                    self.record(e.Joined(key, letter.task, works=self._wants(letter)))
                    self.record(letter.event)
                path.unlink()
