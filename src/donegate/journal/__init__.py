"""The record of events."""
