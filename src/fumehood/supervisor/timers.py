"""How soon a sleeping thread has asked to be woken, read from the call that it sleeps in."""

import os
import struct
import time
from functools import cache

from fumehood.supervisor.seccomp import syscall_number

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


@cache
def _names() -> dict[str, str]:
    return {str(syscall_number(name)): name for name in _WAITS}


@cache
def can_read_timers() -> bool:
    return os.path.exists("/proc/self/syscall")


def seconds_to_wake(task: str) -> float:
    """For a relative time-out this is its whole length, which is never too little."""
    try:
        with open(f"{task}/syscall") as file:
            number, *words = file.read().split()
        name = _names()[number]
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
