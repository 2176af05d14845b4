"""Moves the supervisor into namespaces of its own, as their first process."""

import contextlib
import os
import select
import signal
from pathlib import Path

from fumehood.supervisor import linux

_BELOW_NOBODY = "0 65534 1\n1 0 65534"
_ABOVE_NOBODY = "65535 65535 4294901760"
_NAMESPACES = linux.CLONE_NEWUSER | linux.CLONE_NEWNS | linux.CLONE_NEWNET | linux.CLONE_NEWPID


def enter() -> None:
    """Return in a new PID namespace, as its process 1: when that ends, the kernel ends everything in the chamber.

    Must be called before any thread starts.
    """
    host = os.pidfd_open(os.getppid())
    if os.geteuid() == 0:
        _unshare_as_root()
    else:
        uid, gid = os.geteuid(), os.getegid()
        linux.unshare(_NAMESPACES)
        for name, text in (("setgroups", "deny"), ("uid_map", f"0 {uid} 1"), ("gid_map", f"0 {gid} 1")):
            Path("/proc/self", name).write_text(text)
    # Until the keeper has its handler, the host's request to stop would end it alone, and orphan the supervisor.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    if child := os.fork():
        _keep(child, host)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    os.close(host)
    linux.prctl(linux.PR_SET_PDEATHSIG, signal.SIGKILL)
    linux.mount("none", "/", linux.MS_REC | linux.MS_PRIVATE)
    _mount_proc()


def spare_networks(count: int) -> list[int]:
    """Descriptors of new, empty network namespaces."""
    own, spares = _own("net"), []
    for _ in range(count):
        linux.unshare(linux.CLONE_NEWNET)
        spares.append(_own("net"))
    linux.setns(own)
    os.close(own)
    return spares


def fork_into(network: int) -> int:
    """Like fork. The child is process 1 of a PID namespace inside this one, with its own mounts, in that network."""
    own = _own("pid")
    linux.unshare(linux.CLONE_NEWPID)
    if child := os.fork():
        linux.setns(own)
    else:
        linux.setns(network)
        linux.unshare(linux.CLONE_NEWNS)
        _mount_proc()
    os.close(own)
    return child


def _own(kind: str) -> int:
    return os.open(f"/proc/self/ns/{kind}", os.O_RDONLY)


def _mount_proc() -> None:
    linux.mount("proc", "/proc", linux.MS_NOSUID | linux.MS_NODEV | linux.MS_NOEXEC)


def _unshare_as_root() -> None:
    """Become the host's `nobody`.

    Even with no capability, the host's root owns /dev/null and the files of /proc, and ignores the process limit.
    Other users stay mapped only so that the supervisor can go on reading its code, whoever owns that.
    """
    supervisor = str(os.getpid())
    ready, tell = os.pipe()
    if (mapper := os.fork()) == 0:
        try:
            os.close(tell)
            os.read(ready, 1)
            _map_for_root(supervisor)
        finally:
            os._exit(0)
    os.close(ready)
    with contextlib.suppress(PermissionError):
        os.setgroups([])
    try:
        linux.unshare(_NAMESPACES)
    finally:
        os.close(tell)
        os.waitpid(mapper, 0)
    os.setresgid(0, 0, 0)
    os.setresuid(0, 0, 0)
    linux.prctl(linux.PR_SET_DUMPABLE, 1)


def _map_for_root(process: str) -> None:
    folder = Path("/proc", process)
    for name in ("uid_map", "gid_map"):
        # The widest that this root may grant. In a container it has fewer ids, and may itself be the only one.
        for ranges in (f"{_BELOW_NOBODY}\n{_ABOVE_NOBODY}", _BELOW_NOBODY, "0 0 1"):
            with contextlib.suppress(OSError):
                (folder / name).write_text(ranges)
                break


def _keep(child: int, host: int) -> None:
    """Stay outside the namespace, and end it when the host dies or asks, whatever state the supervisor is in."""
    os.close(0)
    os.close(1)
    signal.signal(signal.SIGTERM, lambda *_: os.kill(child, signal.SIGKILL))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    select.select([host, os.pidfd_open(child)], [], [])
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    os._exit(0)
