"""Secrets that are written into source code. Code must still run afterwards, so only plain cases count."""

import re
from collections.abc import Iterator
from dataclasses import replace

from fumehood.intake.secrets.scrub.keys import private_keys
from fumehood.intake.secrets.scrub.shapes import is_placeholder, looks_random, vendor_tokens
from fumehood.intake.secrets.scrub.spans import Secret
from fumehood.syntax.names import is_secret_name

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


def literal_secrets(text: str) -> Iterator[Secret]:
    """They may overlap. Code that names one host only is taken to hold that host's secrets."""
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
