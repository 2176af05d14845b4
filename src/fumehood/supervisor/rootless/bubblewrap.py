"""Each program under a bubblewrap of its own, in a machine assembled from the host's system folders."""

import glob
import os
import resource
import signal
from collections.abc import Callable, Sequence
from pathlib import Path

from fumehood.model.base import Frozen
from fumehood.model.messages import Open, Spawn
from fumehood.model.profile import WRITABLE
from fumehood.supervisor import linux
from fumehood.supervisor.backend import ARGUMENTS_FD, FILTER_FD, STATUS_FD, UID, Launch
from fumehood.supervisor.etc import write_etc
from fumehood.supervisor.rootless import overlay
from fumehood.supervisor.rootless.namespaces import Branches
from fumehood.supervisor.stand_ins import write_programs

_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
    *("--cap-drop", "ALL", "--new-session", "--clearenv", "--uid", str(UID), "--gid", str(UID)),
    *("--seccomp", str(FILTER_FD), "--json-status-fd", str(STATUS_FD)),
)


class Share(Frozen):
    """A host folder, or one file of it, that belongs to an interpreter or an installer."""

    source: str
    target: str
    only: str = ""


class Toolchains(Frozen):
    python: tuple[int, int, int]
    node: str | None
    shares: tuple[Share, ...]
    hidden: tuple[str, ...]
    programs: dict[str, str]
    """Names to put on the PATH, and the paths in the chamber that they stand for."""
    library_path: str = ""


class Settings(Frozen):
    """What the driver found on this machine."""

    bwrap: str
    bwrap_options: tuple[str, ...]
    strace: str
    toolchains: Toolchains
    requests: int
    """The socket on which the host asks for branches."""
    networks: tuple[int, ...]
    """A namespace for each branch that may live at once."""


class BubblewrapBackend:
    stage = overlay.PIPES
    local = overlay.STAGE / "local"

    def __init__(self, settings: Settings, order: Open, authority: bytes) -> None:
        self._settings = settings
        self.tracer: Sequence[str] = (settings.strace, "--pidns-translation")
        self.etc = overlay.STAGE / "etc"
        self.disk = overlay.Overlay(order.profile.limits, order.user)
        self.root = self.disk.merged
        # It counts up to three branches too. A container has no use for it: there it counts a user of the host as well.
        linux.limit(resource.RLIMIT_NPROC, order.profile.limits.tasks * 5)
        write_etc(self.etc, order, authority)
        self._arguments = (*_ISOLATION, *settings.bwrap_options, *self._mounts(order, settings.toolchains))
        # The chamber's process 1 is bubblewrap, and goes by the name that started it.
        (overlay.STAGE / "init").symlink_to(settings.bwrap)

    def pipe(self) -> tuple[int, int]:
        return os.pipe()

    def launch(self, order: Spawn, hostname: str, *, watched: bool) -> Launch:
        settings = [word for name, value in order.env.items() for word in ("--setenv", name, value)]
        arguments = (*self._arguments, "--hostname", hostname, *settings, "--chdir", order.cwd)
        return Launch(("./init", "--args", str(ARGUMENTS_FD), "--"), arguments)

    def terminate(self, first: int) -> None:
        for program in Path(f"/proc/{first}/task/{first}/children").read_text().split()[:1]:
            os.kill(int(program), signal.SIGTERM)

    def kill(self, first: int, outermost: int) -> None:
        os.kill(first, signal.SIGKILL)

    def offer_branches(self, serve: Callable[[], None]) -> None:
        Branches(self._settings.requests, self._settings.networks, self.disk, serve)

    def _mounts(self, order: Open, toolchains: Toolchains) -> list[str]:
        arguments = ["--ro-bind", str(self.etc), "/etc"]
        for pattern in order.profile.system_paths:
            for path in sorted(glob.glob(pattern)):
                arguments += _system_path(path, self.etc)
        for path in order.profile.hidden_paths:
            if os.path.isdir(path) and not os.path.islink(path):
                arguments += ["--tmpfs", path, "--remount-ro", path]

        write_programs(self.local / "bin", toolchains.programs)
        arguments += ["--ro-bind", str(self.local), "/usr/local"]
        for number, share in enumerate(toolchains.shares):
            arguments += ["--ro-bind", str(overlay.mirror(share.source, f"t{number}") / share.only), share.target]
        for path in toolchains.hidden:
            arguments += ["--tmpfs", path, "--remount-ro", path]
        if toolchains.library_path:
            arguments += ["--setenv", "LD_LIBRARY_PATH", toolchains.library_path]

        arguments += ["--proc", "/proc", "--dev", "/dev"]
        for folder in WRITABLE:
            arguments += ["--bind", str(self.root / folder), f"/{folder}"]
        return [*arguments, "--remount-ro", "/dev", "--remount-ro", "/"]


def _system_path(path: str, etc: Path) -> list[str]:
    if not path.startswith("/etc/"):
        return ["--symlink", os.readlink(path), path] if os.path.islink(path) else ["--ro-bind", path, path]
    if not os.path.exists(path):
        return []
    place = etc / os.path.relpath(path, "/etc")
    if os.path.isfile(path):  # Copied, because every mount adds to every spawn.
        place.write_bytes(Path(path).read_bytes())
        return []
    place.mkdir()
    return ["--ro-bind", path, path]
