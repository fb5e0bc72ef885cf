"""The demo: a small repository, and a scripted agent that plays every role in it."""
