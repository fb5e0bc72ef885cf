"""Land only work that is proven.

The names in `__all__` are the whole Python interface. Every submodule is private and may change in any release.
"""

__all__: list[str] = []
