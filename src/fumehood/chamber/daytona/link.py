"""The byte stream to a supervisor in a Daytona box. The box lasts exactly as long as the stream."""

import asyncio
import socket
from collections.abc import Sequence
from typing import IO, NoReturn

from daytona import AsyncDaytonaV2Client, v2

from fumehood.chamber.daytona.box import inspect, rent
from fumehood.chamber.daytona.errand import Errand, first_of
from fumehood.chamber.daytona.image import ready_image
from fumehood.chamber.daytona.pump import Pump, tunnelled
from fumehood.chamber.daytona.service import RefusedError, connect
from fumehood.model.errors import ChamberError


class RemoteLink:
    branches = 0

    def __init__(self, key: str, command: Sequence[str], seconds: float) -> None:
        self._key, self._command, self._seconds = key, command, seconds
        (commands, self._commands), (notices, self._notices) = socket.socketpair(), socket.socketpair()
        with commands, notices:  # Each stays open until its file is closed.
            self.writer: IO[bytes] = commands.makefile("wb")
            self.reader: IO[bytes] = notices.makefile("rb")
        self._notices.setblocking(False)
        self._pump = Pump(self._commands, self._notices)
        self._errand = Errand(self._live)

    def branch(self) -> NoReturn:
        raise ChamberError("a Daytona chamber has no branches")

    def destroy(self) -> str:
        self._errand.stop()
        return self._errand.result()

    async def _live(self, stop: asyncio.Event) -> str:
        try:
            async with connect(self._key) as client:
                await self._use(client, stop)
        except RefusedError as refusal:
            return str(refusal)
        finally:
            self._hang_up()
        return self._pump.complaint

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
        await inspect(box, self._seconds)
        process = await box.process.start(
            argv=tunnelled(self._command), user="root", cwd="/", stdin="open", execution_timeout=self._seconds
        )
        await self._pump.run(process)

    def _hang_up(self) -> None:
        self._commands.close()
        self._notices.close()
