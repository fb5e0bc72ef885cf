"""Reading a task file's items, for those who do not run them."""

from dataclasses import replace
from pathlib import Path

from donegate.errors import UserError
from donegate.taskfiles import formats
from donegate.taskfiles.contents import MAX_BYTES, Contents, Document
from donegate.taskfiles.graph import order_errors
from donegate.taskfiles.sources import open_source

__all__ = ["MAX_BYTES", "checked", "parse_tasks", "read_tasks"]


def read_tasks(path: Path, name: str | None = None) -> Contents:
    """Errors and warnings call the file `name`."""
    name = name or str(path)
    return checked(open_source(path.absolute(), name, None)[1], name)


def parse_tasks(text: str, name: str, format: str | None = None) -> Contents:
    document = Document(text, name, Path(name))
    return checked((formats.named(format) if format else formats.of(document)).parse(document), name)


def checked(contents: Contents, name: str) -> Contents:
    """A need that cannot be met is an error in donegate's own format. In other tools', that one task waits."""
    if contents.errors:
        raise UserError("\n".join(contents.errors))
    faults = () if contents.sections is None else order_errors(contents.items, name, contents.met)
    return replace(contents, warnings=(*contents.warnings, *faults))
