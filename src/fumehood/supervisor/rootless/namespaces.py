"""Moves the supervisor, and each of its branches, into namespaces of its own, as their first process."""

import asyncio
import contextlib
import gc
import os
import select
import signal
import socket
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

from fumehood.supervisor import linux, watchdog
from fumehood.supervisor.rootless.overlay import Overlay, separate_stage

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


def spare_networks(count: int) -> list[int]:
    """Descriptors of new, empty network namespaces."""
    own, spares = _own("net"), []
    for _ in range(count):
        linux.unshare(linux.CLONE_NEWNET)
        spares.append(_own("net"))
    linux.setns(own)
    os.close(own)
    return spares


class Branches:
    """Copies of the supervisor, so that runs can go side by side.

    A branch shares the snapshots and the disk's size with the trunk. Its processes, files, network, clock and sensors
    are its own, and so is its byte stream. It ends with that stream, or with the trunk.
    """

    def __init__(self, requests: int, networks: Sequence[int], disk: Overlay, serve: Callable[[], None]) -> None:
        """Each request carries the input and the output on which a new branch will `serve`."""
        self._requests = socket.socket(fileno=requests)
        self._free = list(networks)
        watchdog.others_networks.update(os.readlink(f"/proc/self/fd/{network}") for network in networks)
        self._disk = disk
        self._serve = serve
        self._loop = asyncio.get_running_loop()
        self._listen()

    def _listen(self) -> None:
        """With no network free, a request waits."""
        if self._free:
            self._loop.add_reader(self._requests, self._branch)
        else:
            self._loop.remove_reader(self._requests)

    def _branch(self) -> None:
        if not (streams := socket.recv_fds(self._requests, 1, 2)[1]):
            os._exit(0)  # The host is gone.
        network = self._free.pop()
        gc.freeze()  # Or a collection would copy every page that the two share.
        if not (child := _fork_into(network)):
            self._become(streams, network)
        for stream in streams:
            os.close(stream)
        ended = os.pidfd_open(child)
        self._loop.add_reader(ended, self._ended, ended, network)
        self._listen()

    def _become(self, streams: Sequence[int], network: int) -> None:
        try:
            signal.set_wakeup_fd(-1)
            asyncio._set_running_loop(None)  # It tells a fork by the process number, which is 1 again.
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            # What owns them is still referred to by the frames below, and so never closes a number that was reused.
            os.closerange(3, os.sysconf("SC_OPEN_MAX"))
            self._disk.branch(network)
            separate_stage()
            watchdog.others_networks.clear()
            self._serve()
        except BaseException:
            traceback.print_exc()
        os._exit(1)

    def _ended(self, ended: int, network: int) -> None:
        self._loop.remove_reader(ended)
        os.close(ended)
        self._disk.clear_branch(network)
        self._free.append(network)
        self._listen()


def _fork_into(network: int) -> int:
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
