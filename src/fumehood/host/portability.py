"""Where the files of Windows and macOS differ from Linux's. Each function asks which system this is as it is called."""

import os
import re
import stat
import sys
from pathlib import Path, PurePath

# Set in the tag of whatever stands for another place: a link, a junction, a mounted volume. Not in a cloud file's.
_NAME_SURROGATE = 0x20000000
_RENAME_PAUSES = (0.02, 0.1, 0.3, 0.6)


def is_windows() -> bool:
    return sys.platform == "win32"


def with_slashes(path: str) -> str:
    """A path of the host's. Elsewhere than on Windows, a backslash is part of a name."""
    return path.replace("\\", "/") if is_windows() else path


def name_bytes(name: str) -> bytes:
    """Unlike `os.fsencode`, this agrees with `tarfile` on Windows too."""
    return name.encode(sys.getfilesystemencoding(), "surrogateescape")


def name_text(name: bytes) -> str:
    return name.decode(sys.getfilesystemencoding(), "surrogateescape")


def lies_in(path: PurePath, folder: PurePath) -> bool:
    """macOS ignores case, and keeps it as it was typed when it resolves a path."""
    if sys.platform == "darwin":
        path, folder = (type(one)(str(one).casefold()) for one in (path, folder))
    return path.is_relative_to(folder)


def is_link(status: os.stat_result) -> bool:
    return stat.S_ISLNK(status.st_mode) or bool(getattr(status, "st_reparse_tag", 0) & _NAME_SURROGATE)


def is_elsewhere(path: PurePath, *trusted: PurePath) -> bool:
    """Whether it is a device, or on a share that holds none of `trusted`. To look at one sends it the user's login."""
    if not is_windows():
        return False
    is_known = re.fullmatch("[A-Za-z]:", path.drive) or path.drive.lower() in (one.drive.lower() for one in trusted)
    return not is_known or "??" in path.parts[1:2]


def rename(source: Path, target: Path) -> None:
    """Windows refuses while either is open, as a new file is to a virus scanner."""
    if not is_windows():
        return os.replace(source, target)
    from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_chain, wait_fixed  # Slow to load.

    pauses, stop = wait_chain(*map(wait_fixed, _RENAME_PAUSES)), stop_after_attempt(len(_RENAME_PAUSES) + 1)
    retrying = Retrying(retry=retry_if_exception_type(PermissionError), wait=pauses, stop=stop, reraise=True)
    return retrying(os.replace, source, target)
