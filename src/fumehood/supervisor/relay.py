"""The chamber's end of the relay: hands a package manager's GET and HEAD requests to the host."""

import asyncio
import contextlib
import itertools

import h11

from fumehood.model.messages import RELAY_ADDRESS, RelayReply, RelayRequest
from fumehood.supervisor.outbox import send


class Relay:
    def __init__(self) -> None:
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[RelayReply]] = {}

    async def listen(self) -> None:
        self._server = await asyncio.start_server(self._serve, *RELAY_ADDRESS)

    def deliver(self, reply: RelayReply) -> None:
        self._waiting.pop(reply.id).set_result(reply)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        http = h11.Connection(h11.SERVER)
        with contextlib.closing(writer), contextlib.suppress(h11.ProtocolError, OSError):
            while not isinstance(event := http.next_event(), h11.ConnectionClosed):
                if event is h11.NEED_DATA:
                    http.receive_data(await reader.read(1 << 16))
                elif event is h11.PAUSED:
                    return
                elif isinstance(event, h11.Request):
                    request = event
                elif isinstance(event, h11.EndOfMessage):
                    reply = await self._ask(request)
                    headers = [("content-type", reply.content_type), ("content-length", str(len(reply.body)))]
                    writer.write(http.send(h11.Response(status_code=reply.status, headers=headers)))
                    if request.method != b"HEAD":
                        writer.write(http.send(h11.Data(data=reply.body)))
                    writer.write(http.send(h11.EndOfMessage()))
                    await writer.drain()
                    http.start_next_cycle()

    async def _ask(self, request: h11.Request) -> RelayReply:
        if request.method not in (b"GET", b"HEAD"):
            return RelayReply(id=0, status=405, content_type="text/plain", body=b"")
        number = next(self._ids)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        send(RelayRequest(id=number, path=request.target.decode("ascii", "replace")))
        return await self._waiting[number]
