"""Programs on the host: how they are found, started and ended."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from fumehood.host.portability import is_windows, lies_in
from fumehood.host.scratch import temporary_folder

_SYSTEM_FOLDERS = ("/usr/local/bin", "/usr/bin", "/bin")
# Of PATHEXT, only these: a batch file's arguments would be read by a shell.
_WINDOWS_ENDINGS = (".com", ".exe")
# Without these, a program on Windows finds neither the system's libraries nor the user's settings.
_WINDOWS_VARIABLES = (
    *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP", "PROGRAMDATA", "ALLUSERSPROFILE"),
    *("USERPROFILE", "HOMEDRIVE", "HOMEPATH", "APPDATA", "LOCALAPPDATA"),
)
_SECONDS = 30

# Its input ends with no line only if Fumehood was killed.
_GUARD = ("/bin/sh", "-c", 'read -r line || kill -9 "-$0"')


class Host:
    """The only way to start a program here: by absolute path, in an empty folder, never from the artifact."""

    def __init__(self, artifact_folder: Path | None = None) -> None:
        self._avoid = artifact_folder.resolve() if artifact_folder else None

    def _is_trusted(self, path: str) -> bool:
        return Path(path).is_absolute() and not (self._avoid and lies_in(Path(path).resolve(), self._avoid))

    @cached_property
    def _folders(self) -> list[str]:
        listed = os.environ.get("PATH", "").split(os.pathsep)
        listed = [one.strip('"') for one in listed] if is_windows() else [*listed, *_SYSTEM_FOLDERS]
        return list(dict.fromkeys(filter(self._is_trusted, listed)))

    @property
    def path(self) -> str:
        """A PATH with no relative folder, and none of the artifact's."""
        return os.pathsep.join(self._folders)

    def find(self, name: str) -> Path | None:
        endings = _WINDOWS_ENDINGS if is_windows() else ("",)
        paths = (os.path.join(folder, name + ending) for folder in self._folders for ending in endings)
        usable = (path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK))
        return next((Path(path) for path in usable if self._is_trusted(path)), None)

    def output(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> str | None:
        """What the program printed, or None if it failed. It gets only `env`, a safe PATH, and where the home is."""
        assert os.path.isabs(argv[0])
        system = {name: os.environ[name] for name in _WINDOWS_VARIABLES if is_windows() and name in os.environ}
        variables = {**system, **(env or {}), "PATH": self.path, "HOME": os.path.expanduser("~")}
        try:
            with temporary_folder() as empty:
                done = subprocess.run(
                    argv, cwd=empty, env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
                )
        except (OSError, subprocess.TimeoutExpired):
            return None
        return None if done.returncode else done.stdout.decode(errors="replace")

    @cached_property
    def node(self) -> Path | None:
        """The real binary, behind any version manager's shim."""
        if not (found := self.find("node")):
            return None
        # On Windows a shim is as large as a program.
        if (real := found.resolve()).name in ("node", "nodejs") and real.stat().st_size > 1 << 16:
            return real
        told = self.output([str(found), "-p", "process.execPath"])
        return Path(told.strip()) if told else None

    @cached_property
    def npm(self) -> Path | None:
        """npm's main script, which runs under `node`."""
        if not self.node:
            return None
        above = self.node.parent if is_windows() else self.node.parent.parent / "lib"
        candidates = (self.find("npm"), above / "node_modules/npm/bin/npm-cli.js")
        scripts = (path.resolve() for path in candidates if path and path.exists())
        return next((script for script in scripts if script.name == "npm-cli.js"), None)


def apart() -> dict[str, Any]:
    """Options for Popen: Ctrl-C does not reach the child, and it has no terminal on which to ask."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def kill_with_descendants(process: "subprocess.Popen[bytes]") -> None:
    """It must have been started `apart`."""
    if sys.platform == "win32":
        system = os.path.join(os.environ.get("SYSTEMROOT", "C:\\Windows"), "System32")
        argv = (os.path.join(system, "taskkill.exe"), "/F", "/T", "/PID", str(process.pid))
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(argv, cwd=system, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
        process.kill()
    else:
        # macOS answers so for a group whose members have all ended.
        with contextlib.suppress(PermissionError, ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@contextlib.contextmanager
def tied(argv: Sequence[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """A child that ends with the block, descendants and all. Except on Windows, it also ends if Fumehood is killed."""
    process, guard = subprocess.Popen(argv, **options, **apart()), None
    try:
        if sys.platform != "win32":
            quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **apart()}
            guard = subprocess.Popen((*_GUARD, str(process.pid)), stdin=subprocess.PIPE, cwd="/", env={}, **quiet)
        yield process
    finally:
        if process.returncode is None:
            kill_with_descendants(process)
        if guard:
            guard.communicate(b"\n")
