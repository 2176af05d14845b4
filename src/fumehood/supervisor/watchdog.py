"""Watches the processes through /proc: holds them to the limits without cgroups, and tells when they are quiet."""

import asyncio
import contextlib
import os
import re
import resource
import struct
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from fumehood.model.profile import Limits
from fumehood.model.sensed import LimitHit
from fumehood.supervisor import linux
from fumehood.supervisor.backend import Disk
from fumehood.supervisor.linux import syscall_number
from fumehood.supervisor.spawned import Children

_INTERVAL_SECONDS = 0.05
_USAGE = re.compile(rb"^((?:Rss|Vm|Threads)\w*):\s+(\d+)", re.MULTILINE)
_OWN_MEMORY = (b"RssAnon", b"RssShmem", b"VmPTE", b"VmSwap")

_NEVER = float("inf")
# The call, which of its arguments is the time-out, and that argument's form.
_WAITS = {
    "epoll_wait": (3, "milliseconds"),
    "epoll_pwait": (3, "milliseconds"),
    "poll": (2, "milliseconds"),
    "select": (4, "timeval"),
    "epoll_pwait2": (3, "timespec"),
    "ppoll": (2, "timespec"),
    "pselect6": (4, "timespec"),
    "nanosleep": (0, "timespec"),
    "clock_nanosleep": (2, "timespec"),
    "futex": (3, "timespec"),
}
_ABSOLUTE = 1
_FUTEX_WAIT_BITSET, _FUTEX_REALTIME = 9, 256

others_networks: set[str] = set()
"""The processes of a branch show in its trunk too, and are told by their network, which no program can leave."""


def set_backstops(limits: Limits) -> None:
    """Kernel limits that every process inherits. They sit above the watchdog's, for what is too fast for it."""
    for which, value in (
        (resource.RLIMIT_DATA, limits.memory_bytes * 4),
        (resource.RLIMIT_FSIZE, limits.disk_bytes),
        (resource.RLIMIT_NOFILE, limits.open_files),
        (resource.RLIMIT_CORE, 0),
    ):
        linux.limit(which, value)
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _pids() -> list[str]:
    names = (name for name in os.listdir("/proc") if name.isdigit() and name != "1")
    return [name for name in names if not (others_networks and _network(name) in others_networks)]


def _network(pid: str) -> str | None:
    try:
        return os.readlink(f"/proc/{pid}/ns/net")
    except OSError:
        return None


def _read(path: str) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, 4096)
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def _tasks(pid: str) -> Iterator[str]:
    with contextlib.suppress(OSError):
        yield from (f"/proc/{pid}/task/{task}" for task in os.listdir(f"/proc/{pid}/task"))


def anything_running() -> bool:
    newest = reversed(_pids())  # The likeliest to be running.
    states = (_read(f"{task}/stat").rpartition(b") ")[2][:1] for pid in newest for task in _tasks(pid))
    return any(state in (b"R", b"D", b"t") for state in states)


def anything_due(seconds: float) -> bool:
    """Where timers cannot be read, any program may have one."""
    if not can_read_timers():
        return bool(_pids())
    return any(_seconds_to_wake(task) <= seconds for pid in _pids() for task in _tasks(pid))


@cache
def _waits_by_number() -> dict[str, str]:
    return {str(syscall_number(name)): name for name in _WAITS}


@cache
def can_read_timers() -> bool:
    return os.path.exists("/proc/self/syscall")


def _seconds_to_wake(task: str) -> float:
    """Read from the call that it sleeps in. A relative time-out counts whole, which is never too little."""
    try:
        with open(f"{task}/syscall") as file:
            number, *words = file.read().split()
        name = _waits_by_number()[number]
        arguments = [int(word, 16) for word in words]
        position, form = _WAITS[name]
        if form == "milliseconds":
            milliseconds = arguments[position] & 0xFFFFFFFF
            return _NEVER if milliseconds >> 31 else milliseconds / 1e3
        with open(f"{task}/mem", "rb", buffering=0) as memory:
            memory.seek(arguments[position])
            whole, fraction = struct.unpack("qq", memory.read(16))
        return float(whole + fraction / (1e6 if form == "timeval" else 1e9) - _origin(name, arguments))
    except (OSError, KeyError, ValueError, OverflowError, struct.error):  # Not waiting, or with no time-out.
        return _NEVER


def _origin(name: str, arguments: list[int]) -> float:
    if name == "clock_nanosleep" and arguments[1] & _ABSOLUTE:
        return time.clock_gettime(arguments[0])
    if name == "futex" and arguments[1] & 0x7F == _FUTEX_WAIT_BITSET:
        return time.time() if arguments[1] & _FUTEX_REALTIME else time.monotonic()
    return 0


def is_alive(pid: int) -> bool:
    return b"VmRSS" in _read(f"/proc/{pid}/status")


def _usage() -> tuple[int, int]:
    memory = tasks = 0
    for pid in _pids():
        # A main thread that has ended shows no memory, while the others still hold it.
        statuses = (_read(f"{task}/status") for task in _tasks(pid))
        status = dict(_USAGE.findall(next((text for text in statuses if b"VmRSS" in text), b"Threads: 1")))
        tasks += int(status.get(b"Threads", 1))
        fields = _OWN_MEMORY if b"RssAnon" in status else (b"VmRSS",)
        memory += sum(int(status.get(field, 0)) for field in fields) << 10
    return memory, tasks


async def patrol(limits: Limits, children: Children, disk: Disk) -> None:
    while True:
        await asyncio.sleep(_INTERVAL_SECONDS)
        if not children.alive:
            continue
        memory, tasks = _usage()
        if tasks > limits.tasks:
            children.outbox.report(LimitHit(limit="processes"))
        elif memory > limits.memory_bytes:
            children.outbox.report(LimitHit(limit="memory"))
        elif disk.is_full():
            children.outbox.report(LimitHit(limit="disk"))
        else:
            continue
        children.kill_all()
