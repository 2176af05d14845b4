"""Each program as the box's one ordinary user, under the launcher in launcher.c."""

import os
import shutil
import signal
from collections.abc import Callable
from pathlib import Path

from fumehood.model.messages import Open, Spawn
from fumehood.supervisor import system
from fumehood.supervisor.boxed.copies import Copies
from fumehood.supervisor.enclosure import UID, Launch

STAGE = Path("/root/run")
PYTHON, NODE = "/usr/bin/python3", "/opt/node/bin/node"
_PROGRAMS = {
    "python": PYTHON,
    "uv": "/opt/uv/uv",
    "node": NODE,
    **{name: f"/opt/node/lib/node_modules/npm/bin/{name}-cli.js" for name in ("npm", "npx")},
}
_IMAGES_ETC = "/root/etc"
_NOBODY = 65534
_NAME_BYTES = 65


class Box:
    # Programs can list each other here, so these two go by names that say nothing.
    pipes, strace = STAGE, "/root/sbin/session"

    def __init__(self, order: Open, authority: bytes) -> None:
        self.etc = Path("/etc")
        (STAGE / "copies").mkdir(parents=True)
        self.disk = Copies(order.profile.limits, order.user, STAGE / "copies")
        for path in order.profile.system_paths:
            source = _IMAGES_ETC + path.removeprefix("/etc")
            if path.startswith("/etc/") and os.path.lexists(source) and not os.path.lexists(path):
                shutil.copytree(source, path, symlinks=True) if os.path.isdir(source) else shutil.copy(source, path)
        system.write_etc(self.etc, order, authority)
        system.write_programs(Path("/usr/local/bin"), _PROGRAMS)

    def launch(self, order: Spawn, hostname: str, *, watched: bool) -> Launch:
        # With another real group, a program that nobody traces cannot be written to through /proc.
        user = (str(UID), str(UID if watched else _NOBODY))
        variables = (f"{name}={value}" for name, value in (order.env | {"PWD": order.cwd}).items())
        # To set the name would take CAP_SYS_ADMIN.
        names = b"".join(name.encode()[: _NAME_BYTES - 1].ljust(_NAME_BYTES, b"\0") for name in ("Linux", hostname))
        return Launch(["/root/sbin/init"], (*user, order.cwd, *variables), {"uname": names})

    def terminate(self, launcher: int) -> None:
        os.kill(launcher, signal.SIGTERM)

    def kill(self, launcher: int) -> None:
        os.kill(launcher, signal.SIGQUIT)

    def offer_branches(self, serve: Callable[[], None]) -> None:
        """There are none: a branch needs namespaces."""
