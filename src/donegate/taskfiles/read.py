"""Reading a task file's items, for those who do not run them."""

from pathlib import Path

from msgspec import Struct

from donegate.core.task import Item
from donegate.errors import UserError
from donegate.taskfiles import formats
from donegate.taskfiles.graph import order_errors
from donegate.taskfiles.listing import MAX_BYTES, Document, Listing
from donegate.taskfiles.sources import open_source

__all__ = ["MAX_BYTES", "TaskFile", "checked", "parse_tasks", "read_tasks"]


class TaskFile(Struct, frozen=True):
    format: str
    items: tuple[Item, ...]
    warnings: tuple[str, ...]


def read_tasks(path: Path, name: str | None = None) -> TaskFile:
    """Errors and warnings call the file `name`."""
    name = name or str(path)
    return checked(open_source(path.absolute(), name, None)[1], name)


def parse_tasks(text: str, name: str, format: str | None = None) -> TaskFile:
    document = Document(text, name, Path(name))
    return checked((formats.named(format) if format else formats.of(document)).parse(document), name)


def checked(listing: Listing, name: str) -> TaskFile:
    """A need that cannot be met is an error in donegate's own format. In other tools', that one task waits."""
    if listing.errors:
        raise UserError("\n".join(listing.errors))
    faults = () if listing.sections is None else order_errors(listing.items, name, listing.met)
    return TaskFile(listing.format, listing.items, (*listing.warnings, *faults))
