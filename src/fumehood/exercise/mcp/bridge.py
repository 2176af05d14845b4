"""Makes HTTP requests on the chamber's loopback. Its source is run there, so it imports only the standard library.

Each line of input is a request. The lines of output hold a response's head, the pieces of its body, and its end.
"""

import json
import sys
import threading
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import Any
from urllib.parse import urljoin, urlsplit

_REDIRECTS = 3
_speaking = threading.Lock()


def _say(**fields: object) -> None:
    with _speaking:
        sys.stdout.buffer.write(json.dumps(fields, ensure_ascii=False).encode() + b"\n")
        sys.stdout.buffer.flush()


def _respond(request: dict[str, Any]) -> tuple[str, HTTPResponse]:
    path = request["path"]
    for _ in range(1 + _REDIRECTS):
        connection = HTTPConnection(request["address"], request["port"])
        connection.request(request["method"], path, request["body"].encode() or None, request["headers"])
        response = connection.getresponse()
        if response.status not in (301, 302, 307, 308):
            break
        # Only the path is followed, so a redirect cannot lead away from the port.
        path = urlsplit(urljoin(path, response.getheader("location", "")))._replace(scheme="", netloc="").geturl()
    return path, response


def _exchange(request: dict[str, Any]) -> None:
    try:
        path, response = _respond(request)
        headers = {name.lower(): value for name, value in response.getheaders()}
        _say(id=request["id"], path=path, status=response.status, headers=headers)
        while data := response.read1(1 << 16):
            _say(id=request["id"], data=data.decode("latin-1"))
    except (OSError, HTTPException, ValueError):
        pass
    _say(id=request["id"])


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        threading.Thread(target=_exchange, args=(json.loads(line),), daemon=True).start()
