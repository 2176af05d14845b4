"""A model hub on loopback, which serves the files of one folder."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Hub(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.folder = f"http://127.0.0.1:{self.server_port}", folder
        self.asked = []
        self.swapped = {}
        """What it serves in place of a file. None stands for a refusal."""
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def server_close(self):
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(name := self.path.rpartition("/")[2])
        body = self.server.swapped[name] if name in self.server.swapped else (self.server.folder / name).read_bytes()
        self.send_response(403 if body is None else 200)
        self.send_header("content-length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *_):
        pass
