"""Observations and the verdicts drawn from them."""
