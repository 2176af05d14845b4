"""The supervisor's end of the stream, and the cap on what each sensor may report."""

import os
import sys
from collections import Counter

from fumehood.model.base import untrusted
from fumehood.model.limits import SURPLUS_BYTES, SURPLUS_MESSAGES
from fumehood.model.messages import Notice, Seen, Watch, encode
from fumehood.model.profile import Limits
from fumehood.model.sensed import DnsQuery, Exec, FileAccess, FileChange, Gap, HttpRequest, Packet, Sensed, Traffic

_EVENT_BYTES = 200


def send(notice: Notice) -> None:
    try:
        sys.stdout.buffer.write(encode(notice))
        sys.stdout.buffer.flush()
    except OSError:
        os._exit(0)  # The host is gone.


def _size(what: Sensed) -> int:
    match what:
        case HttpRequest():
            return len(what.body) + len(what.target) + sum(len(name) + len(value) for name, value in what.headers)
        case Packet():
            return len(what.data)
        case DnsQuery():
            return len(what.name) + len(what.extra)
        case Exec():
            return sum(map(len, what.argv))
        case FileChange():
            return len(what.before) + len(what.after)
    return _EVENT_BYTES


class Outbox:
    def __init__(self, limits: Limits, watch: Watch) -> None:
        self._limits = limits
        self._always = watch.always
        self._events: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()
        self._gaps: set[Gap] = set()
        self.written: set[str] = set()
        """The files that were opened for writing."""
        self.activity = 0
        """Grows whenever anything happens, so that a waiter can tell quiet."""

    def report(self, what: Sensed, spawn: int | None = None) -> None:
        self.activity += 1
        if isinstance(what, Gap):
            if what in self._gaps:
                return
            self._gaps.add(what)
        # Each kind has its own allowance, so a flood of one cannot crowd out another, or the bait's files.
        account = "watched" if isinstance(what, FileAccess) and what.path.endswith(self._always) else what.kind
        if self._has_room(account, what, self._limits.events, self._limits.traffic_bytes):
            send(Seen(spawn=spawn, what=what))
            if isinstance(what, FileAccess) and what.mode == "write" and what.ok:
                self.written.add(what.path)
        elif not isinstance(what, Gap):
            self.gap(what.kind, "more happened than can be recorded")
            # Only the host knows the bait, so it must see what is sent for a flood not to hide a theft.
            if isinstance(what, Traffic) and self._has_room(
                f"{account} surplus", what, SURPLUS_MESSAGES, SURPLUS_BYTES
            ):
                send(Seen(spawn=spawn, what=what, surplus=True))

    def gap(self, sensor: str, reason: str, spawn: int | None = None) -> None:
        self.report(Gap(sensor=sensor, reason=untrusted(reason)), spawn)

    def _has_room(self, account: str, what: Sensed, events: int, size: int) -> bool:
        self._events[account] += 1
        self._bytes[account] += _size(what)
        return self._events[account] <= events and self._bytes[account] <= size
