"""Which configs of a copy are the user's own, and not a stranger's.

A copy can hold any name and content, but only intake gives the reason for leaving something out. So that tells.
"""

from fumehood.intake.files import Files
from fumehood.intake.sources.entries import Entry, left_out

_REASON = "your own settings"


def users_own(path: str) -> Entry:
    """Goes with the excerpt of a config that lies at one of the user's clients' places."""
    return left_out(f"{path}, but for what runs or is loaded", _REASON)


def is_users_own(files: Files, path: str) -> bool:
    return f"{users_own(path).path} ({_REASON})" in files.left_out
