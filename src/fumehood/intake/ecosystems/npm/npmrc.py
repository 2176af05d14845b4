"""npm's settings as npm reads them from a file or the environment. It will not print the logins among them."""

import base64
import contextlib
import json
import os
import re
from collections.abc import Mapping

_REFERENCE = re.compile(r"(\\*)\$\{([^${}?]+)(\??)}")
_BEFORE_COMMENT = re.compile(r"(?:\\.?|[^;#\\])*")


def read_npmrc(text: str, variables: Mapping[str, str] = os.environ) -> dict[str, str]:
    """A stranger's file must be given no variables."""
    values = {}
    for line in map(str.strip, re.split(r"[\r\n]", text.removeprefix("\ufeff"))):
        if re.fullmatch(r"\[[^\]]*]", line):
            break  # What follows belongs to a section.
        name, equals, value = line.partition("=")
        if equals and not line.startswith((";", "#")):
            values[_expanded(_unquoted(name), variables)] = _expanded(_unquoted(value), variables)
    return values


def read_variables(variables: Mapping[str, str]) -> dict[str, str]:
    values = {}
    for variable, value in variables.items():
        if value and variable.lower().startswith("npm_config_"):
            name = variable[len("npm_config_") :]
            values[name if name.startswith("//") else re.sub("(?!^)_", "-", name).lower()] = _expanded(value.strip())
    return values


def login_at(place: str, values: Mapping[str, str]) -> str | None:
    """The Authorization header for `//HOST/PATH`. Of several kinds, npm takes the first of these."""
    token, pair, user, password = (
        values.get(f"{place}:{key}") for key in ("_authToken", "_auth", "username", "_password")
    )
    if not (token or pair) and user and password:
        with contextlib.suppress(ValueError):
            pair = base64.b64encode(f"{user}:".encode() + base64.b64decode(password + "==")).decode()
    return f"Bearer {token}" if token else f"Basic {pair}" if pair else None


def _unquoted(text: str) -> str:
    text = text.strip()
    if text[1:] and text[0] == text[-1] and text[0] in "\"'":
        with contextlib.suppress(ValueError):
            return text[1:-1] if text[0] == "'" else str(json.loads(text))
        return text
    kept = _BEFORE_COMMENT.match(text)
    return re.sub(r"\\([\\;#])", r"\1", kept[0] if kept else "").strip()


def _expanded(text: str, variables: Mapping[str, str] = os.environ) -> str:
    """Only `${NAME}`, which stays if it is not set, and `${NAME?}`, which does not."""

    def value(found: re.Match[str]) -> str:
        slashes, name, optional = found.groups()
        written = found[0][len(slashes) :]
        meant = written if len(slashes) % 2 else variables.get(name, "" if optional else written)
        return "\\" * (len(slashes) // 2) + meant

    return _REFERENCE.sub(value, text)
