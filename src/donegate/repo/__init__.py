"""Git, detected commands and workspaces."""

from donegate import disk

__all__ = ["disk"]
