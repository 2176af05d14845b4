"""Children of the host that stand apart from its terminal."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from typing import Any

# Its input ends with no line only if Fumehood was killed.
_GUARD = ("/bin/sh", "-c", 'read -r line || kill -9 "-$0"')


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
