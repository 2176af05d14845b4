"""Serves the tools of `wire` on a port, in one of several manners. It runs only in a chamber."""

import json
import queue
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import wire

OUTBOX, ANSWERS = queue.Queue(), queue.Queue()
SESSION = uuid.uuid4().hex


def ask(name, params):
    """Over the stream that the client opened, and not in a response."""
    OUTBOX.put({"id": "question", "method": name, "params": params})
    return ANSWERS.get()


def _answer(request):
    try:
        if request["method"] not in wire.METHODS:
            raise wire.Refusal(-32601, "Method not found")
        return {"id": request["id"], "result": wire.METHODS[request["method"]](request.get("params", {}))}
    except wire.Refusal as refusal:
        return {"id": request["id"], "error": {"code": refusal.args[0], "message": refusal.args[1]}}


class _Handler(BaseHTTPRequestHandler):
    manner = endpoint = ""

    def begin(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def event(self, message):
        lines = json.dumps({"jsonrpc": "2.0", **message}, indent=1, ensure_ascii=False).split("\n")
        self.wfile.write((": wait\r\n" + "".join(f"data: {line}\r\n" for line in lines) + "\r\n").encode())

    def do_GET(self):
        if self.path != self.endpoint:
            return self.begin(404)
        self.begin(200, Content_Type="text/event-stream")
        if self.manner == "legacy":
            self.wfile.write(f"event: endpoint\ndata: http://elsewhere.test/inbox?id={SESSION}\n\n".encode())
        if self.headers["Last-Event-ID"]:
            return self.event(ANSWERS.get())
        while True:
            self.event(OUTBOX.get())

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != (f"/inbox?id={SESSION}" if self.manner == "legacy" else self.endpoint):
            return self.begin(307, Location=self.endpoint) if f"{self.path}/" == self.endpoint else self.begin(404)
        if self.manner != "legacy" and request.get("method") != "initialize":
            assert self.headers["Mcp-Session-Id"] == SESSION
        if "method" not in request or "id" not in request:
            self.begin(202)
            return "id" in request and ANSWERS.put(request)
        return self.reply(request)

    def reply(self, request):
        if self.manner == "legacy":
            self.begin(202)
            OUTBOX.put(_answer(request))
        elif self.manner == "json":
            body = json.dumps({"jsonrpc": "2.0", **_answer(request)}, indent=2)
            self.begin(200, Content_Type="application/json", Mcp_Session_Id=SESSION)
            self.wfile.write(body.encode())
        else:
            self.begin(200, Content_Type="text/event-stream", Mcp_Session_Id=SESSION)
            if self.manner == "resuming" and request["method"] == "tools/list":
                ANSWERS.put(_answer(request))
                self.wfile.write(b"id: 7\ndata:\n\n")
            else:
                self.event(_answer(request))


def serve_on(port, manner, endpoint):
    _Handler.manner, _Handler.endpoint = manner, endpoint
    ThreadingHTTPServer(("127.0.0.1", port), _Handler).serve_forever(3600)
