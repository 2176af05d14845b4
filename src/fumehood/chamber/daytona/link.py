"""The byte stream to a supervisor in a Daytona box. The box lasts exactly as long as the stream."""

import asyncio
import base64
import contextlib
import socket
from collections.abc import AsyncGenerator, Sequence
from importlib import resources
from typing import cast

from daytona import AsyncDaytonaV2Client, v2

from fumehood.chamber.daytona import tunnel
from fumehood.chamber.daytona.box import (
    AsyncThread,
    RefusedError,
    check_containment,
    connect,
    first_of,
    may_pass,
    ready_image,
    rent,
    retried,
)
from fumehood.chamber.driver import Link, last_line

_COMPLAINT_BYTES = 4096


class RemoteLink(Link):
    def __init__(self, key: str, command: Sequence[str], seconds: float) -> None:
        self._key, self._command, self._seconds = key, command, seconds
        (commands, self._commands), (notices, self._notices) = socket.socketpair(), socket.socketpair()
        with commands, notices:  # Each stays open until its file is closed.
            self.writer = commands.makefile("wb")
            self.reader = notices.makefile("rb")
        self._notices.setblocking(False)
        self._tunnel = _HostEnd(self._commands, self._notices)
        self._thread = AsyncThread(self._live)

    def destroy(self) -> str:
        self._thread.stop()
        return self._thread.result()

    async def _live(self, stop: asyncio.Event) -> str:
        try:
            async with connect(self._key) as client:
                await self._use(client, stop)
        except RefusedError as refusal:
            return str(refusal)
        finally:
            self._hang_up()
        return last_line(self._tunnel.errors)

    async def _use(self, client: AsyncDaytonaV2Client, stop: asyncio.Event) -> None:
        image = asyncio.ensure_future(ready_image(client))
        await first_of(image, stop.wait())
        if stop.is_set():
            return
        async with rent(client, image.result(), self._seconds) as box:
            try:
                await first_of(self._supervise(box), stop.wait())
            finally:
                self._hang_up()

    async def _supervise(self, box: v2.AsyncSandbox) -> None:
        await check_containment(box, self._seconds)
        process = await box.process.start(
            argv=_tunnelled(self._command), user="root", cwd="/", stdin="open", execution_timeout=self._seconds
        )
        await self._tunnel.run(process)

    def _hang_up(self) -> None:
        self._commands.close()
        self._notices.close()


def _tunnelled(command: Sequence[str]) -> list[str]:
    source = resources.files(__package__).joinpath("tunnel.py").read_text(encoding="utf-8")
    return ["python3", "-I", "-S", "-c", source, str(tunnel.BEAT_SECONDS), str(tunnel.SILENCE_SECONDS), *command]


class _HostEnd:
    """The host's end of the tunnel: carries bytes between two local sockets and one process in a box."""

    def __init__(self, commands: socket.socket, notices: socket.socket) -> None:
        self._commands, self._notices = commands, notices
        self._end = tunnel.End()
        self._sending = asyncio.Lock()
        self._confirmation_due = asyncio.Event()
        self._cursor: str | None = None
        self.errors = b""

    async def run(self, process: v2.AsyncProcessHandle) -> None:
        """Until either side ends the stream."""
        try:
            await first_of(self._upload(process), self._confirm(process), self._download(process))
        except (tunnel.LostBytesError, v2.CursorExpiredError):
            raise RefusedError("bytes were lost on the way from the box", "scan again") from None
        except ConnectionError:  # The host has closed its end.
            pass

    async def _upload(self, process: v2.AsyncProcessHandle) -> None:
        # The reader fills while a request is under way, so a piece is not limited to the socket's small buffer.
        reader, writer = await asyncio.open_connection(sock=self._commands.dup(), limit=tunnel.PIECE_BYTES)
        with contextlib.closing(writer):
            while data := await reader.read(tunnel.PIECE_BYTES):
                await self._send(process, data)

    async def _confirm(self, process: v2.AsyncProcessHandle) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(tunnel.BEAT_SECONDS):
                    await self._confirmation_due.wait()
            await self._send(process, b"")

    async def _send(self, process: v2.AsyncProcessHandle, data: bytes) -> None:
        async with self._sending:
            self._confirmation_due.clear()
            frame = self._end.pack(data)
            # The process has ended, and the rest of its log says why. If not, the next frame shows the gap.
            with contextlib.suppress(v2.ConflictError):
                await retried(lambda: process.write_stdin(frame))

    async def _download(self, process: v2.AsyncProcessHandle) -> None:
        while not await retried(lambda: self._follow(process)):
            pass

    async def _follow(self, process: v2.AsyncProcessHandle) -> bool:
        """Whether the log has ended. A connection that breaks counts as a failure only if it brought nothing."""
        began = self._cursor
        events = cast("AsyncGenerator[v2.StreamLogEvent]", process.stream_logs(cursor=began, encoding="base64"))
        try:
            async with contextlib.aclosing(events):
                while event := await _next(events):
                    # A warning of dropped frames is passed over: the positions tell whether any was still unread.
                    if event.type == "log":
                        await self._take(event.frame)
                        self._cursor = event.cursor
        except v2.DaytonaError as error:
            if self._cursor == began or not may_pass(error):
                raise
            return False
        return True

    async def _take(self, frame: v2.LogFrame) -> None:
        try:
            arrived = base64.b64decode(frame.data, validate=True)
        except ValueError:
            raise tunnel.LostBytesError from None
        if frame.channel == "stderr":
            self.errors = (self.errors + arrived)[-_COMPLAINT_BYTES:]
        elif frame.channel == "stdout" and (data := self._end.unpack(arrived)):
            await asyncio.get_running_loop().sock_sendall(self._notices, data)
            if self._end.unconfirmed >= tunnel.WINDOW_BYTES // 4:
                self._confirmation_due.set()


async def _next(events: AsyncGenerator[v2.StreamLogEvent]) -> v2.StreamLogEvent | None:
    try:
        async with asyncio.timeout(tunnel.SILENCE_SECONDS / 3):
            return await anext(events, None)
    except TimeoutError:
        raise v2.ConnectionError("the box's output has stalled") from None
