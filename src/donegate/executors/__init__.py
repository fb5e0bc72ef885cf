"""Executors run one step and return its event."""
