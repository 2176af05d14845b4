"""HTTP/2, gRPC included."""

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.exceptions import H2Error

from fumehood.supervisor.sink.http1 import Request
from fumehood.supervisor.sink.protocols import Channel, Raw


class Http2:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._http = H2Connection(H2Configuration(client_side=False, validate_inbound_headers=False))
        self._http.initiate_connection()
        self._requests: dict[int, Request] = {}

    def feed(self, data: bytes) -> bytes:
        try:
            happened = self._http.receive_data(data)
        except H2Error:
            self._channel.successor = (Raw(self._channel), data)
            happened = []
        for event in happened:
            try:
                self._take(event)
            except H2Error:
                continue  # The client reset the stream and wants no answer. What it sent is already recorded.
        return self._http.data_to_send()

    def _take(self, event: events.Event) -> None:
        if isinstance(event, events.RequestReceived):
            headers = list(event.headers)
            fields = dict(headers)
            rest = [header for header in headers if header[0] not in (b":method", b":path", b":scheme")]
            self._requests[event.stream_id] = Request("2", fields.get(b":method", b""), fields.get(b":path", b""), rest)
        elif isinstance(event, events.DataReceived):
            self._requests[event.stream_id].add_body(event.data, self._channel)
            self._http.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
        elif isinstance(event, events.TrailersReceived):
            self._requests[event.stream_id].add_trailers(event.headers)
        elif isinstance(event, events.StreamEnded):
            request = self._requests.pop(event.stream_id)
            request.record(self._channel)
            reply = request.reply(self._channel)
            grpc = ("content-type", "application/grpc") in reply.headers
            self._http.send_headers(event.stream_id, [(":status", str(reply.status)), *reply.headers])
            size = self._http.max_outbound_frame_size
            for start in range(0, len(reply.body), size):
                self._http.send_data(event.stream_id, reply.body[start : start + size])
            if grpc:
                self._http.send_headers(event.stream_id, [("grpc-status", "0")], end_stream=True)
            else:
                self._http.end_stream(event.stream_id)

    def flush(self) -> None:
        for request in self._requests.values():
            request.record(self._channel)
