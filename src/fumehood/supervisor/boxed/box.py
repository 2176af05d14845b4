"""Each program as the box's one ordinary user, under the launcher in launcher.c."""

import contextlib
import os
import re
import shutil
import signal
from collections.abc import Callable, Sequence
from pathlib import Path

from fumehood.model.messages import Open, Spawn
from fumehood.supervisor.backend import UID, USERS_GROUP, Launch
from fumehood.supervisor.boxed.copies import Copies
from fumehood.supervisor.etc import write_etc
from fumehood.supervisor.stand_ins import write_programs

STAGE = Path("/root/run")
PYTHON, NODE = "/usr/bin/python3", "/opt/node/bin/node"
_PROGRAMS = {
    "python": PYTHON,
    "uv": "/opt/uv/uv",
    "node": NODE,
    **{name: f"/opt/node/lib/node_modules/npm/bin/{name}-cli.js" for name in ("npm", "npx")},
}
_IMAGES_ETC = "/root/etc"
_NAME_BYTES = 65


class BoxBackend:
    # Programs can list each other here, so the tracer and the launcher go by names that say nothing.
    stage = STAGE
    etc, local, root = Path("/etc"), Path("/usr/local"), Path("/")
    tracer: Sequence[str] = ("/root/sbin/session",)

    def __init__(self, order: Open, authority: bytes) -> None:
        (STAGE / "copies").mkdir(parents=True)
        self.disk = Copies(order.profile.limits, order.user, STAGE / "copies")
        for path in order.profile.system_paths:
            source = _IMAGES_ETC + path.removeprefix("/etc")
            if path.startswith("/etc/") and os.path.lexists(source) and not os.path.lexists(path):
                shutil.copytree(source, path, symlinks=True) if os.path.isdir(source) else shutil.copy(source, path)
        write_etc(self.etc, order, authority)
        write_programs(self.local / "bin", _PROGRAMS)

    def pipe(self) -> tuple[int, int]:
        """Only its owner can open it again, as /dev/stdout."""
        os.seteuid(UID)
        try:
            return os.pipe()
        finally:
            os.seteuid(0)

    def launch(self, order: Spawn, hostname: str, *, watched: bool) -> Launch:
        # In another group, a program that nobody traces cannot be written to through /proc.
        user = (str(UID), str(UID if watched else USERS_GROUP))
        variables = (f"{name}={value}" for name, value in (order.env | {"PWD": order.cwd}).items())
        # To set the name would take CAP_SYS_ADMIN.
        names = b"".join(name.encode()[: _NAME_BYTES - 1].ljust(_NAME_BYTES, b"\0") for name in ("Linux", hostname))
        return Launch(["/root/sbin/init"], (*user, order.cwd, *variables), {"uname": names})

    def terminate(self, first: int) -> None:
        os.kill(first, signal.SIGTERM)

    def kill(self, first: int, outermost: int) -> None:
        """A program cannot leave its tracer, and cannot start another while that is stopped."""
        mark = f"(?:TracerPid|PPid):\t{outermost}"
        try:
            os.kill(outermost, signal.SIGSTOP)
        except ProcessLookupError:  # The tracer died, and what it traced can no longer be told from the rest.
            mark = f"Uid:\t{UID}"
        killed: set[int] = set()
        while left := _marked(mark) - killed:
            killed |= left
            for pid in left:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        os.kill(outermost, signal.SIGCONT)

    def offer_branches(self, serve: Callable[[], None]) -> None:
        """There are none: a branch needs namespaces."""


def _marked(mark: str) -> set[int]:
    """The processes with such a line in their status."""
    found = set()
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            if re.search(rf"(?m)^{mark}\b".encode(), Path(f"/proc/{name}/status").read_bytes()):
                found.add(int(name))
    return found
