"""Runs an MCP server, a skill or a repository in a chamber full of fake credentials, and reports what it did.

These names are the public interface. The modules beneath them are not.
"""

from fumehood.model.errors import CancelledError, ChamberError, FumehoodError, InputError
from fumehood.model.events import Event
from fumehood.model.report import Finding, Report
from fumehood.scan import scan

__all__ = ["CancelledError", "ChamberError", "Event", "Finding", "FumehoodError", "InputError", "Report", "scan"]
