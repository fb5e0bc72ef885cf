"""Facts, state and decisions. Nothing here does I/O."""
