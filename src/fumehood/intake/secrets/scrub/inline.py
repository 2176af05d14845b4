"""Secrets inside a longer text: a URL, a command line, a header, a connection string or JSON within a string."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from fumehood.intake.secrets.scrub.shapes import (
    SCHEME,
    is_behaviour,
    is_placeholder,
    is_vendor_token,
    looks_random,
    vendor_tokens,
)
from fumehood.intake.secrets.scrub.spans import Secret
from fumehood.syntax.names import is_secret_name

_URL = re.compile(
    r"""(?::\\?/\\?/)(?:(?P<user>[^\s/:"'?#]{0,1000})"""
    r"""(?::(?!\d{1,5}[/?#])(?P<password>[^\s/"]{1,4000}|[^\s@"']{1,128}))?@)?"""
    r"""(?P<host>[\w.-]*)"""
)
_CURL_USER = re.compile(r"""(?<!\S)(?:-u|--user)[ =]\\?["']?(?!\d+:\d)[\w.@-]+:([^\s"'\\]+)""")
_NAMED = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]+)(?:(?P<sign>=|:-|(?:\\*["'])?:(?!//))[ \t]{0,4}|[ \t]+(?=[^\s-]))"""
    r"""(?P<quote>\\*["'])?"""
)
_QUOTED = {'"': re.compile(r'(?:[^"\\\n]|\\+[^"\\\n])*'), "'": re.compile(r"[^'\n]*")}
_UNQUOTED = re.compile(r"""(?:\$\([^)\n]{0,200}\)|\$\{[^}\n]{0,200}\}|[^\s"'\\&;|)}])*""")
_DEFAULT = re.compile(r"\$\{\w+:?[-=]([^${}]+)\}")
_BEARER = re.compile(r"\bBearer ([\w.~+/=-]{16,})")


def whole_secret(value: str) -> tuple[int, int] | None:
    """The part to replace of a value that is known to be secret: not its scheme, and no placeholder or command."""
    start = len(value) - len(value.lstrip())
    if scheme := SCHEME.match(value, start):
        start = scheme.end()
    end = len(value.rstrip())
    if default := _DEFAULT.fullmatch(value, start, end):
        start, end = default.span(1)
    return None if is_placeholder(value[start:end]) or is_behaviour(value[start:end]) else (start, end)


def inline_secrets(text: str, name: str) -> Iterator[Secret]:
    """Best-named first, since the first claim on a place wins. `name` goes to those with none of their own."""
    urls = list(_URL.finditer(text))
    for url in urls:
        user = url["user"] or ""
        if url["password"] and whole_secret(url["password"]):
            yield Secret(name or "password", *url.span("password"), url["host"].lower())
        if (is_vendor_token(user) or looks_random(user, hexadecimal=True)) and not is_placeholder(user):
            yield Secret(name or "token", *url.span("user"), url["host"].lower())
    starts = [url.start() for url in urls]
    for key, start, end, in_query in _named(text):
        before = bisect_right(starts, start) if in_query else 0
        yield Secret(key, start, end, urls[before - 1]["host"].lower() if before else "")
    for pattern in (_CURL_USER, _BEARER):
        for match in pattern.finditer(text):
            if whole_secret(match[1]):
                yield Secret(name or "token", *match.span(1))
    yield from (Secret(name or "token", *span) for span in vendor_tokens(text))


def _named(text: str) -> Iterator[tuple[str, int, int, bool]]:
    """NAME=value, --flag value, Header: value and "key": "value"."""
    done = 0
    for match in _NAMED.finditer(text):
        name, sign, quote = match["name"], match["sign"], match["quote"]
        in_query = sign == "=" and text[match.start() - 1 : match.start()] in ("?", "&")
        if match.start() < done or not (sign or name.startswith("--")):
            continue
        if not (is_secret_name(name) or (in_query and name in ("sig", "signature"))):
            continue
        start = match.end()
        if sign == "=" and text[match.end("sign") : start].isspace():
            continue
        if scheme := SCHEME.match(text, start):
            start = scheme.end()
        body = (_QUOTED[quote[-1]] if quote else _UNQUOTED).match(text, start)
        value, done = (body[0], body.end()) if body else ("", start)
        # "token: missing" is prose, unless it has the look of a header or of a secret.
        is_prose = sign == ":" and not (quote or scheme or "-" in name or re.search(r"\d", value))
        if not is_prose and (span := whole_secret(value)):
            yield name.lstrip("-"), start + span[0], start + span[1], in_query
