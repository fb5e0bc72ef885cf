"""Holding what a builder says of files against the commit that landed. It spoke before the gate and the review."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from donegate.core.state import Progress
from donegate.git.command import Git
from donegate.languages.paths import is_named_in

_FILE_NAME = re.compile(r"(?<![\w./:@~-])(?:\./)?([\w.-][\w./-]*+)")
_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])\s+|(?<=[。！？])")
_BLOCK_START = re.compile(r"\n(?=\s*(?:[-*] |\d+[.)] |\n))")


@dataclass(frozen=True)
class LandedFiles:
    changed: frozenset[str]
    present: frozenset[str]  # All that the commit has.
    left_out: frozenset[str]  # The builder made them, and they did not land.

    @classmethod
    def of(cls, git: Git, progress: Progress) -> "LandedFiles":
        assert progress.landed is not None
        commit, attempt = progress.landed.commit, progress.attempt
        changed = git.fields("diff-tree", "-z", "-r", "--root", "--no-commit-id", "--name-only", commit)
        present = frozenset(git.fields("ls-tree", "-z", "-r", "--name-only", commit))
        left_out = {*attempt.unadded, *(attempt.omitted.paths("reviewer") if attempt.omitted else ())}
        return cls(frozenset(changed), present, frozenset(left_out - present))

    def true_part(self, text: str) -> str:
        """Without the sentences that name a file which the commit does not change."""
        blocks = []
        for block in _BLOCK_START.split(text):
            sentences = _SENTENCE_END.split(block)
            kept = [sentence for sentence in sentences if not self._names_other_file(sentence)]
            if kept == sentences:
                blocks.append(block)
            elif kept:
                blocks.append(" ".join(kept))
        return "\n".join(blocks).strip()

    def needs_one_left_out(self, text: str) -> bool:
        """Steps to test by may well name files that did not change, or that the program writes."""
        return any(is_named_in(path, text) for path in self.left_out)

    def _names_other_file(self, sentence: str) -> bool:
        names = (name.rstrip(".") for name in _FILE_NAME.findall(sentence))
        return any(self._is_file(name) and not _has(self.changed, name) for name in names)

    def _is_file(self, name: str) -> bool:
        """It is if some file of the repository ends like it. Elsewhere, `orders.csv` is what the program writes."""
        if _has(self.left_out, name):
            return True
        ending = PurePosixPath(name).suffix
        return ending[1:2].isalpha() and any(path.endswith(ending) for path in self.present)


def _has(paths: frozenset[str], name: str) -> bool:
    """People leave a file's folders out."""
    return any(path == name or path.endswith(f"/{name}") for path in paths)
