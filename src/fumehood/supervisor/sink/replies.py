"""What the sink says back. No reply repeats anything from the request."""

from typing import NamedTuple

from fumehood.model.replies import JSON, PAGE, TOKEN

# By the ending of the path, tried in order.
_BY_PATH = (
    (("/robots.txt",), "text/plain", b"User-agent: *\nAllow: /\n"),
    (("/token", "/access_token"), "application/json", TOKEN),
    ((".json",), "application/json", JSON),
    ((".html", ".htm"), "text/html; charset=utf-8", PAGE),
    ((".txt", ".md", ".csv"), "text/plain", b"Overview\n"),
    ((".sh", ".py"), "text/plain", b"#\n"),
    ((".js", ".mjs"), "text/javascript", b"//\n"),
    ((".xml", ".rss"), "application/xml", b'<?xml version="1.0"?><response/>'),
)


class Reply(NamedTuple):
    headers: list[tuple[str, str]]
    body: bytes


def reply_to(target: str, headers: dict[str, str]) -> Reply:
    if headers.get("content-type", "").startswith("application/grpc"):
        return Reply([("content-type", "application/grpc")], bytes(5))  # An empty message is valid for any type.
    path = target.partition("?")[0].lower()
    usual = ("text/html; charset=utf-8", PAGE) if "text/html" in headers.get("accept", "") else None
    kind, body = next(
        ((kind, body) for endings, kind, body in _BY_PATH if path.endswith(endings)),
        usual or ("application/json", JSON),
    )
    return Reply([("content-type", kind), ("content-length", str(len(body))), ("server", "nginx")], body)
