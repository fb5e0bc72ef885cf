"""What a format hands back. A format is a function from a file's text and name to a `Listing`."""

from dataclasses import dataclass

from donegate.core.task import Item


@dataclass(frozen=True)
class Listing:
    """Errors are listed and not raised, since a tick has to work in a file that is broken somewhere else."""

    format: str
    items: tuple[Item, ...]
    boxes: dict[int, int]  # By an item's line: where in the text the character between its brackets is.
    warnings: tuple[str, ...]
    errors: tuple[str, ...]
