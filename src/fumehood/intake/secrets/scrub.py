"""Puts a marker in the place of each real secret in a file, before anything is stored or enters a chamber."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from fumehood.intake.secrets.file_kinds import is_general_config, is_key_store, is_source, reader_for
from fumehood.intake.secrets.in_text import (
    PRIVATE_KEY,
    Secret,
    inline_secrets,
    is_plainly_secret,
    literal_secrets,
    private_keys,
    whole_secret,
)
from fumehood.intake.secrets.shapes import is_vendor_token, is_wordy, looks_random, vendor_prefix
from fumehood.intake.secrets.values import Scope, Value
from fumehood.model.artifact import Slot
from fumehood.model.base import Untrusted, untrusted
from fumehood.syntax.hosts import host_of_address
from fumehood.syntax.names import is_public_name, is_secret_name, snake_case
from fumehood.syntax.text import decode_verbatim, encode_verbatim

_ADDRESS_NAMES = ("url", "uri", "serverUrl", "httpUrl", "repository", "registry", "npmRegistryServer")
_HEADERS = ("headers", "http_headers")
_PLAIN_HEADER = re.compile(
    r"(?i)^(?:accept|content|cache|user-agent|origin|referer|host|name|description|type|format|value|default|is[A-Z_])"
    r"|version|region|toolsets?$|read-?only|^headers$"
)
_INHERITS_HOST = (*_HEADERS, "auth", "oauth")
_ARGUMENT_NAMES = ("args", "arguments", "")
_URL_NAME = re.compile(r"(?:^|_)(?:url|uri|webhook|endpoint)$")
_SENTENCE = re.compile(r"(?: [A-Za-z',]{1,15}){4}")
_PHRASE_NAME = re.compile(r"pass|pwd|phrase|mnemonic")
# No shell reads a lone argument, so punctuation does not end its value.
_ONE_ARGUMENT = re.compile(r"(--[\w-]+|\w+(?==[^;&|]*$))=(\S+)")
_PACKAGE = re.compile(r"[a-z\d@/._-]+(?:\[[a-z,-]+\])?(?:(?:@[~^]?|[<>=~]=?)v?\d[\w.*-]*|@latest)|[<>=~]=?[\d.]+")
_PATH_STEP = re.compile(r"(?<=[^/]/)[\w=-]+(?=$|[/?])")


class Scrubbed(NamedTuple):
    content: bytes
    removed: tuple[Slot, ...] = ()


def scrub(path: str, content: bytes, *, source_too: bool = False) -> Scrubbed:
    """The file with a marker for each secret. A UTF-16 file that held any comes back as UTF-8."""
    if is_key_store(path, content):
        marker = _marker(path, 0)
        return Scrubbed(marker.encode(), (Slot(name=Untrusted(PRIVATE_KEY), marker=marker, shape="private_key"),))
    text = decode_verbatim(content)
    if (is_code := is_source(path, text)) and not source_too:
        return Scrubbed(content)
    pieces, removed, at = [], [], 0
    secrets = apart(text, literal_secrets(text)) if is_code else _secrets(path, text)
    for ordinal, secret in enumerate(sorted(secrets, key=lambda secret: secret.start)):
        marker = _marker(path, ordinal)
        pieces += [text[at : secret.start], f'"{marker}"' if secret.needs_quotes else marker]
        removed.append(_slot(secret, marker, untrusted(text[secret.start : secret.end])))
        at = secret.end
    if not removed:
        return Scrubbed(content)
    return Scrubbed(encode_verbatim("".join([*pieces, text[at:]])), tuple(removed))


def _slot(secret: Secret, marker: str, original: str) -> Slot:
    name, host, prefix = untrusted(_printable(secret.name)), _printable(secret.host), vendor_prefix(original)
    return Slot(name=name, marker=marker, shape=secret.shape, prefix=prefix, host=host, original=original)


def _marker(path: str, ordinal: int) -> str:
    digest = hashlib.sha256(f"{path}\0{ordinal}".encode(errors="backslashreplace")).hexdigest()
    return f"@@slot-{digest[:12]}@@"


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text[:255]))


def apart(text: str, secrets: Iterable[Secret]) -> Iterator[Secret]:
    """Secrets that do not overlap: the first claim on a place wins."""
    taken = bytearray(len(text))
    for secret in secrets:
        if secret.start < secret.end and taken.find(1, secret.start, secret.end) < 0:
            taken[secret.start : secret.end] = b"\1" * (secret.end - secret.start)
            yield secret


def _secrets(path: str, text: str) -> Iterator[Secret]:
    keys = list(private_keys(text))
    if (reader := reader_for(path, text)) is None:
        yield from keys if keys and "\0" not in text else ()
        return
    values = list(reader(text))
    holders = {value.start: value for value in values}
    for index, key in enumerate(keys):
        if holder := holders.get(key.start):
            keys[index] = replace(key, name=holder.name or key.name, needs_quotes=holder.bare)
    found = _secrets_among(text, values)
    if is_general_config(path, text):
        found = (one for one in found if _is_beyond_doubt(one, text))
    yield from apart(text, (*keys, *found))


def _is_beyond_doubt(secret: Secret, text: str) -> bool:
    """A program's own settings hold keys of maps and random ids, which it needs as they are."""
    value = text[secret.start : secret.end]
    in_a_login = text[secret.end : secret.end + 1] == "@" or secret.name == "p"
    return in_a_login or is_vendor_token(value) or is_plainly_secret(secret.name, value)


def _secrets_among(text: str, values: list[Value]) -> Iterator[Secret]:
    """Which of a file's values are secret, and which host each belongs to."""
    for value in values:
        if value.name in _ADDRESS_NAMES and "://" in (address := text[value.start : value.end]):
            value.scope.host = value.scope.host or host_of_address(address)
    at, label, holder = 0, "", None
    for value in values:
        content = text[value.start : value.end]
        name = _meant_name(value, label if holder is value.scope else "")
        if value.name in ("name", "id"):
            label, holder = content[:100], value.scope
        yield from _shifted(inline_secrets(text[at : value.start], ""), at)
        for secret in _shifted(secrets_in(content, name, is_login=_is_login(value)), value.start):
            if value.bare and secret.start == value.start:
                secret = replace(secret, end=value.end, needs_quotes=True)
            yield replace(secret, host=secret.host or _host(value.scope))
        at = value.end
    yield from _shifted(inline_secrets(text[at:], ""), at)


def _meant_name(value: Value, label: str) -> str:
    """A setting may be described by an object, which is under its name or holds it, as in a kubeconfig."""
    if value.name not in ("value", "default"):
        return value.name.lstrip("-")
    return label.lstrip("-") or (value.scope.name if is_secret_name(value.scope.name) else value.name)


def _is_login(value: Value) -> bool:
    """A service may call its login header anything."""
    return value.scope.name in _HEADERS and not _PLAIN_HEADER.search(value.name)


def secrets_in(content: str, name: str, *, is_login: bool = False) -> Iterator[Secret]:
    is_random = looks_random(content, hexadecimal=name not in _ARGUMENT_NAMES) and not is_public_name(name)
    # NAME=value is judged by its own name, below.
    is_random = is_random and not re.match(r"[\w-]+=[^=]", content)
    is_document = content.lstrip().startswith(("{", "[")) and '":' in content
    # A sentence may be an instruction to the victim, which must stay to be judged.
    is_prose = _SENTENCE.search(content) and not _PHRASE_NAME.search(snake_case(name))
    if (
        (is_random or is_login or is_secret_name(name) or (name == "p" and _is_password(content)))
        and not (is_document or is_prose)
        and (span := whole_secret(content))
    ):
        yield Secret(name or "token", *span, shape="private_key" if name == "client-key-data" else "token")
        return
    if (
        name in ("u", "user")
        and (login := re.fullmatch(r"(?!\d+:\d)[\w.@-]+:(\S+)", content))
        and whole_secret(login[1])
    ):
        yield Secret("password", *login.span(1))
    if (
        (pair := _ONE_ARGUMENT.fullmatch(content))
        and is_secret_name(pair[1])
        and whole_secret(pair[2]) == (0, len(pair[2]))
    ):
        yield Secret(pair[1].lstrip("-"), *pair.span(2))
    yield from inline_secrets(content, "" if name in _ARGUMENT_NAMES else name)
    if not is_public_name(name) or _URL_NAME.search(snake_case(name)):
        yield from _in_path(content, name)


def _is_password(content: str) -> bool:
    """`-p` also gives a port, a package, a profile or a prompt."""
    return not (is_wordy(content) or _PACKAGE.fullmatch(content) or " " in content)


def _in_path(content: str, name: str) -> Iterator[Secret]:
    if re.fullmatch(r"https?://\S+", content):
        # Webhooks and some hosted servers carry their secret in the path.
        for step in _PATH_STEP.finditer(content):
            if looks_random(step[0], hexadecimal=name in (*_ADDRESS_NAMES, *_ARGUMENT_NAMES)):
                yield Secret("token" if name in _ARGUMENT_NAMES else name, *step.span(), host_of_address(content))


def _host(scope: Scope) -> str:
    return scope.host or (scope.parent.host if scope.parent and scope.name in _INHERITS_HOST else "")


def _shifted(secrets: Iterator[Secret], offset: int) -> Iterator[Secret]:
    return (replace(secret, start=secret.start + offset, end=secret.end + offset) for secret in secrets)
