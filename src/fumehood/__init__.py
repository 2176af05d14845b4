"""Runs an MCP server, a skill or a repository in a chamber full of fake credentials, and reports what it did.

These names are the public interface. The modules beneath them are not.
"""

import sys

TYPE_CHECKING = False  # Even `typing` would show in the time of `fumehood --help`.
if TYPE_CHECKING:
    from fumehood.model.errors import CancelledError, ChamberError, FumehoodError, InputError
    from fumehood.model.events import Event
    from fumehood.model.report import Finding, Report
    from fumehood.scan import scan

__all__ = ["CancelledError", "ChamberError", "Event", "Finding", "FumehoodError", "InputError", "Report", "scan"]

_HOMES = {"Event": "model.events", "Finding": "model.report", "Report": "model.report", "scan": "scan"}


class _Package(type(sys)):  # type: ignore[misc]
    """It imports each name on first use."""

    def __getattr__(self, name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(__import__(f"{__name__}.{_HOMES.get(name, 'model.errors')}", fromlist=[name]), name)

    def __setattr__(self, name: str, value: object) -> None:
        # Importing the module `scan` would put it in the place of the function.
        if not (name == "scan" and isinstance(value, type(sys))):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *__all__})


sys.modules[__name__].__class__ = _Package
