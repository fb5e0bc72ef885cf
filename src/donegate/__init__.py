"""Land only work that is proven.

The names in `__all__` are the whole Python interface. Every submodule is private and may change in any release.
"""

__all__ = ["EvaluationResult", "ReportCheck", "UserError", "check_report", "evaluate"]

TYPE_CHECKING = False  # Type checkers know the name. Importing it from typing would slow every command's start.
if TYPE_CHECKING:
    from donegate.api import EvaluationResult, ReportCheck, UserError, check_report, evaluate
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from donegate import api

        return getattr(api, name)

    def __dir__():
        return __all__
