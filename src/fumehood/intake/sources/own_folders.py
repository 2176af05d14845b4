"""Which of the host's folders may be taken as an artifact's, and which hold the user's other things."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path

import platformdirs

from fumehood.host.portability import lies_in

_PROJECT_MANIFESTS = (".mcp.json", "package.json", "pyproject.toml", "manifest.json", "plugin.json")
_CATCH_ALL = re.compile(r"(?i)downloads?|desktop|documents|dropbox|onedrive.*|public|shared|te?mp|\.config")

_roots: ContextVar[Sequence[Path] | None] = ContextVar("roots", default=None)


def holds_home(folder: Path) -> bool:
    return lies_in(Path("/", os.path.expanduser("~")).resolve(), folder)


def is_shared(folder: Path) -> bool:
    """Whether unrelated things gather there."""
    is_a_home = folder.parent in (Path(folder.anchor, "home"), Path(folder.anchor, "Users"))
    is_a_drive = folder == Path(folder.anchor) and bool(folder.drive)
    if holds_home(folder) or _CATCH_ALL.fullmatch(folder.name) or is_a_home or is_a_drive:
        return True
    named = (platformdirs.user_downloads_dir(), platformdirs.user_desktop_dir(), platformdirs.user_documents_dir())
    return any(folder == Path(one).resolve() for one in (*named, tempfile.gettempdir()))


def project_of(file: Path) -> Path | None:
    """The folder that a manifest describes."""
    in_plugin_folder = file.parent.name.startswith(".") and file.parent.name.endswith("-plugin")
    folder = file.parent.parent if in_plugin_folder else file.parent
    is_manifest = file.name in _PROJECT_MANIFESTS or (in_plugin_folder and file.suffix == ".json")
    return folder if is_manifest and not is_shared(folder) else None


@contextlib.contextmanager
def confined_to(roots: Sequence[Path]) -> Iterator[None]:
    """For this thread, when the target was named by somebody other than the user."""
    before = _roots.set([root.resolve() for root in roots])
    try:
        yield
    finally:
        _roots.reset(before)


def is_in_reach(path: Path) -> bool:
    return (roots := _roots.get()) is None or any(Path(os.path.realpath(path)).is_relative_to(one) for one in roots)
