"""Finds the secrets in a text that has no settings to go by."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from fumehood.intake.secrets.shapes import (
    SCHEME,
    is_behaviour,
    is_placeholder,
    is_vendor_token,
    looks_random,
    vendor_tokens,
)
from fumehood.syntax.names import is_secret_name

PRIVATE_KEY = "private key"
KEY_SIGNS = ("PRIVATE KEY", "PuTTY-User-Key-File")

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

# Line ends may be escaped (JSON, dotenv, XML), flattened into spaces, or followed by a comment sign.
_BREAK = r"(?:[\s#>]|\\{1,4}[rn]|&#(?:1[03]|x[AD]);){1,200}"
_BASE64 = r"(?:[A-Za-z\d+/=]|\\/|\\u00(?:2[bB]|3[dD]))"
_REST_OF_LINE = r"[^\r\n\\]{0,200}(?=[\r\n\\])"
_LABEL = r"[A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_PEM = (
    rf"-{{4,5}} ?BEGIN {_LABEL}"
    rf"(?:{_BREAK}(?:Proc-Type|DEK-Info|Version|Comment|Charset|Hash):{_REST_OF_LINE}){{0,6}}"
    rf"(?:{_BREAK})?{_BASE64}{{16,20000}}(?:{_BREAK}{_BASE64}{{16,200}}){{0,2000}}"
    rf"(?:(?:{_BREAK}{_BASE64}{{1,15}}){{0,2}}(?:{_BREAK})?-{{4,5}} ?END {_LABEL})?"
)
_PUTTY = (
    rf"PuTTY-User-Key-File-\d:{_REST_OF_LINE}"
    rf"(?:{_BREAK}(?:(?:Encryption|Comment|Public-Lines|Key-Derivation|Argon2-\w+):{_REST_OF_LINE}"
    rf"|{_BASE64}{{2,80}}(?=[\r\n]|\\[\\rn]))){{1,60}}"
    rf"{_BREAK}Private-Lines: \d+(?:{_BREAK}(?!Private-){_BASE64}{{2,80}}){{1,200}}"
    rf"(?:{_BREAK}Private-(?:MAC|Hash): [\da-f]+)?"
)
_KEY_BLOCK = re.compile(f"{_PEM}|{_PUTTY}")

# An assignment, a key of a map, or the default of a variable.
_ASSIGNED = re.compile(
    r"""(?<![\w-])(?P<name>[\w-]++)(?:["']?\]? {0,40}(?:(?:: ?\w{1,20} ?)?=>?|:|\|\||\?\?)|(?<=[A-Z])["'],)"""
    r"""(?=[\s(]{0,40}[br]?(?P<quote>["'`])(?P<value>(?:(?!(?P=quote))[^\n\\]){8,2000})(?P=quote))"""
)
_EXPORTED = re.compile(r"(?m)^(?:export )?(?P<name>[A-Z][A-Z\d_]*+)=(?P<value>(?=[a-zA-Z]*+\d)[\w+/=-]{12,}+)$")
_IN_A_URL = re.compile(r"""://[\w.-]{0,100}:([^\s/@"'`${}%]{4,200})@""")
_HOST = re.compile(r"https://([a-z\d.-]{4,200})")
_TELLING_NAME = re.compile(r"(?i)passw|passphrase|mnemonic|secret|api_?key|(?-i:^[A-Z_\d]+$)")
_NO_VALUE = re.compile(r"\$\{|\$\(\w+[ )]|^\$\w+$|://|^[.~]?/|^[A-Z]+(?:_[A-Z\d]+)+$|\.(?:json|pem|key|txt)$")
_NAMES_A_SECRET = re.compile(r"(?i)\D*(?:key|token|secret|pass|auth|cookie|credential)\D*")


@dataclass(frozen=True)
class Secret:
    name: str
    start: int
    end: int
    host: str = ""
    shape: Literal["token", "private_key"] = "token"
    needs_quotes: bool = False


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
    """Those in a URL, a command line, a header, a connection string or JSON within a string.

    Best-named first, since the first claim on a place wins. `name` goes to those with none of their own.
    """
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


def private_keys(text: str) -> Iterator[Secret]:
    """Only a body of base64 counts, so that no text can be hidden between the two marker lines."""
    if any(sign in text for sign in KEY_SIGNS):
        for match in _KEY_BLOCK.finditer(text):
            yield Secret(PRIVATE_KEY, *match.span(), shape="private_key")


def literal_secrets(text: str) -> Iterator[Secret]:
    """Those written into source code. It must still run afterwards, so only plain cases count.

    They may overlap. Code that names one host only is taken to hold that host's secrets.
    """
    hosts = {*_HOST.findall(text)}
    host = hosts.pop() if len(hosts) == 1 else ""
    yield from (replace(key, shape="token") for key in private_keys(text))
    for found in (*_ASSIGNED.finditer(text), *_EXPORTED.finditer(text)):
        if is_plainly_secret(found["name"], found["value"]):
            yield Secret(found["name"], *found.span("value"), host)
    yield from (Secret("token", *span, host) for span in vendor_tokens(text))
    yield from (Secret("password", *one.span(1)) for one in _IN_A_URL.finditer(text) if not is_placeholder(one[1]))


def is_plainly_secret(name: str, value: str) -> bool:
    """A parser has its `token` and a map its `key`, so under such a name the value must look the part."""
    if not is_secret_name(name) or is_placeholder(value) or _NO_VALUE.search(value):
        return False
    is_plain = _TELLING_NAME.search(name) and not _NAMES_A_SECRET.fullmatch(value)
    return bool(is_plain) or looks_random(value, hexadecimal=True)
