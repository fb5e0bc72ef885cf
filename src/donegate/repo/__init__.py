"""Git, detected commands and workspaces."""
