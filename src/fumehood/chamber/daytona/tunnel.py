"""A lossless byte stream over a process's input and log. Run as a program, this file is the far end, in the box.

Daytona gives a process's output only as a log that drops its oldest part, and takes its input in requests whose
answer can be lost. So each frame says where its bytes belong and how many have come the other way, and the far end
writes no more than a window ahead of the host. Only the standard library may be imported here.
"""

import base64
import contextlib
import os
import queue
import struct
import subprocess
import sys
import threading
import time
import zlib
from collections.abc import Callable
from typing import NoReturn

PIECE_BYTES = 512 << 10
WINDOW_BYTES = 512 << 10
# An end with nothing to say sends an empty frame, which gives away a loss at the very end of the stream.
BEAT_SECONDS = 5.0
SILENCE_SECONDS = 90.0
_READ_BYTES = 64 << 10
_POSITIONS = struct.Struct("!QQ")


class LostBytesError(Exception):
    """What arrived is not what was sent."""


class End:
    """One end's count of the stream. A frame is a line: both positions and the bytes, under zlib's checksum."""

    def __init__(self) -> None:
        self.sent = 0
        self.received = 0
        self._confirmed_there = 0
        self._confirmed_here = 0
        self._unfinished = b""

    @property
    def in_flight(self) -> int:
        return self.sent - self._confirmed_there

    @property
    def unconfirmed(self) -> int:
        """How much has arrived since the other end was last told."""
        return self.received - self._confirmed_here

    def pack(self, data: bytes) -> bytes:
        positions = _POSITIONS.pack(self.sent, self.received)
        self.sent += len(data)
        self._confirmed_here = self.received
        return base64.b64encode(zlib.compress(positions + data, 1)) + b"\n"

    def unpack(self, arrived: bytes) -> bytes:
        *lines, self._unfinished = (self._unfinished + arrived).split(b"\n")
        return b"".join(map(self._open, lines))

    def _open(self, line: bytes) -> bytes:
        try:
            inflater = zlib.decompressobj()
            frame = inflater.decompress(base64.b64decode(line, validate=True), _POSITIONS.size + PIECE_BYTES + 1)
            position, confirmed = _POSITIONS.unpack_from(frame)
        except (ValueError, zlib.error, struct.error):
            raise LostBytesError from None
        if not inflater.eof or inflater.unused_data or position > self.received:
            raise LostBytesError
        self._confirmed_there = max(self._confirmed_there, confirmed)
        # A frame that was sent twice adds nothing the second time.
        data = frame[_POSITIONS.size + self.received - position :]
        self.received += len(data)
        return data


class _FarEnd:
    def __init__(self, command: list[str], beat_seconds: float, silence_seconds: float) -> None:
        self._beat_seconds, self._silence_seconds = beat_seconds, silence_seconds
        # Daytona puts the box's own token and addresses in every process's environment.
        env = {name: value for name, value in os.environ.items() if not name.startswith(("DAYTONA_", "OTEL_"))}
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
        self._end = End()
        self._changed = threading.Condition()
        # Unbounded, since a confirmation must never wait behind input that the child is not reading.
        self._input: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._heard = time.monotonic()

    def run(self) -> NoReturn:
        assert self._child.stdout
        jobs: tuple[Callable[[], None], ...] = (self._listen, self._feed, self._beat)
        for job in jobs:
            threading.Thread(target=job, daemon=True).start()
        while data := os.read(self._child.stdout.fileno(), _READ_BYTES):
            with self._changed:
                self._changed.wait_for(lambda: self._end.in_flight + _READ_BYTES <= WINDOW_BYTES)
                self._say(data)
        code = self._child.wait()
        with self._changed:
            os._exit(code if code >= 0 else 128 - code)

    def _listen(self) -> None:
        while arrived := os.read(sys.stdin.fileno(), _READ_BYTES):
            self._heard = time.monotonic()
            with self._changed:
                try:
                    self._input.put(self._end.unpack(arrived))
                except LostBytesError:
                    self._give_up("bytes were lost on the way to the box")
                self._changed.notify()
        self._give_up("the box's input was closed")

    def _feed(self) -> None:
        assert self._child.stdin
        with contextlib.suppress(BrokenPipeError):
            while True:
                self._child.stdin.write(self._input.get())
                self._child.stdin.flush()

    def _beat(self) -> None:
        while time.monotonic() - self._heard < self._silence_seconds:
            with self._changed:
                self._say(b"")
            time.sleep(self._beat_seconds)
        self._give_up("the box heard nothing from the host")

    def _say(self, data: bytes) -> None:
        sys.stdout.buffer.write(self._end.pack(data))
        sys.stdout.buffer.flush()

    def _give_up(self, why: str) -> NoReturn:
        with self._changed:
            self._child.kill()
            print(f"\n{why}", file=sys.stderr, flush=True)
            os._exit(1)


if __name__ == "__main__":
    _FarEnd(sys.argv[3:], float(sys.argv[1]), float(sys.argv[2])).run()
