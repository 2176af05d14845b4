"""Children of the host that stand apart from its terminal."""

import contextlib
import os
import signal
import subprocess
import sys
from typing import Any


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
        with contextlib.suppress(PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
