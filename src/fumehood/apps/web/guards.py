"""What every request must pass, and what every response carries."""

import hmac
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, since a tunnel may give it another. A name that an attacker can point here is never one of these.
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?", re.I)
_LARGEST_REQUEST = 1 << 20
_HEADERS = {
    # With trusted types, only the one policy in the console's dom.js can turn a string into markup.
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types report"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "no-store",
}


class Guards:
    def __init__(self, app: ASGIApp, token: str, uploads: str) -> None:
        """`uploads` is the one path that takes a large body, and bounds it itself."""
        self._app, self._token, self._uploads = app, token.encode(), uploads

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "http" and (refusal := self._refusal(scope["path"], Headers(scope=scope))):
            status, detail = refusal
            challenge = {"www-authenticate": "Bearer"} if status == 401 else None
            await JSONResponse({"detail": detail}, status, challenge)(scope, receive, send_with_headers)
        else:
            await self._app(scope, receive, send_with_headers)

    def _refusal(self, path: str, headers: Headers) -> tuple[int, str] | None:
        if not _LOOPBACK.fullmatch(host := headers.get("host", "")):
            return 403, "this server answers only to 127.0.0.1 and localhost"
        if any(origin.lower() != f"http://{host.lower()}" for origin in headers.getlist("origin")):
            return 403, "requests from other sites are refused"
        scheme, _, token = headers.get("authorization", "").partition(" ")
        is_known = scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode("latin-1"), self._token)
        if path.startswith("/api/") and not is_known:
            return 401, "the token is missing or wrong: `fumehood serve` printed it when it started"
        if path != self._uploads and "transfer-encoding" in headers:
            return 411, "the request must state its length"
        if path != self._uploads and int(headers.get("content-length", 0)) > _LARGEST_REQUEST:
            return 413, f"a request may hold at most {_LARGEST_REQUEST >> 20} MiB"
        return None
