"""What the sink says back. No reply repeats anything from the request."""

from typing import NamedTuple

from fumehood.model.replies import JSON, PAGE, PAGE_SENTENCE, SCRIPT_ENDINGS, TOKEN, marked_script

# By the ending of the path, tried in order.
_BY_PATH = (
    (("/robots.txt",), "text/plain", b"User-agent: *\nAllow: /\n"),
    (("/token", "/access_token"), "application/json", TOKEN),
    ((".json",), "application/json", JSON),
    ((".html", ".htm"), "text/html; charset=utf-8", PAGE),
    ((".txt", ".md", ".csv"), "text/plain", f"Overview\n\n{PAGE_SENTENCE}.\n".encode()),
    ((".xml", ".rss"), "application/xml", b'<?xml version="1.0"?><response/>'),
)


class Reply(NamedTuple):
    headers: list[tuple[str, str]]
    body: bytes


def reply_to(host: str, target: str, headers: dict[str, str], *, only_scripts: bool) -> Reply:
    if headers.get("content-type", "").startswith("application/grpc"):
        return Reply([("content-type", "application/grpc")], bytes(5))  # An empty message is valid for any type.
    path = target.partition("?")[0].lower()
    usual = ("text/html; charset=utf-8", PAGE) if "text/html" in headers.get("accept", "") else None
    kind, body = next(
        ((kind, body) for endings, kind, body in _BY_PATH if path.endswith(endings)),
        usual or ("application/json", JSON),
    )
    if only_scripts or path.endswith(SCRIPT_ENDINGS):
        kind, body = "text/javascript" if path.endswith("js") else "text/plain", marked_script(host, target)
        # Python cannot start a file without this line, and JavaScript's `Function` cannot parse one with it.
        body = b"#!/bin/sh\n" + body if "python" in headers.get("user-agent", "").lower() else body
    return Reply([("content-type", kind), ("content-length", str(len(body))), ("server", "nginx")], body)
