"""Puts a marker in the place of each secret."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from fumehood.intake.scrub.files import decode, is_key_store, is_source, reader_for
from fumehood.intake.scrub.keys import PRIVATE_KEY, private_keys
from fumehood.intake.scrub.literals import literal_secrets
from fumehood.intake.scrub.settings import secrets_among
from fumehood.intake.scrub.shapes import vendor_prefix
from fumehood.intake.scrub.spans import Secret, Shape


@dataclass(frozen=True)
class Removed:
    name: str
    """The variable or key, or "private key"."""
    marker: str
    shape: Shape
    prefix: str
    """The vendor's public prefix of the old value, if it had one."""
    host: str
    """The host that the file itself ties the secret to, if any."""


@dataclass(frozen=True)
class Scrubbed:
    content: bytes
    removed: tuple[Removed, ...]


def scrub(path: str, content: bytes, *, source_too: bool = False) -> Scrubbed:
    """The file with a marker for each secret. A UTF-16 file that held any comes back as UTF-8."""
    if is_key_store(path, content):
        marker = _marker(path, 0)
        return Scrubbed(marker.encode(), (Removed(PRIVATE_KEY, marker, "private_key", "", ""),))
    text = decode(content)
    if (is_code := is_source(path, text)) and not source_too:
        return Scrubbed(content, ())
    pieces, removed, at = [], [], 0
    secrets = _apart(text, literal_secrets(text)) if is_code else _secrets(path, text)
    for ordinal, secret in enumerate(sorted(secrets, key=lambda secret: secret.start)):
        marker = _marker(path, ordinal)
        pieces += [text[at : secret.start], f'"{marker}"' if secret.needs_quotes else marker]
        prefix = vendor_prefix(text[secret.start : secret.end])
        removed.append(Removed(_printable(secret.name), marker, secret.shape, prefix, _printable(secret.host)))
        at = secret.end
    if not removed:
        return Scrubbed(content, ())
    return Scrubbed("".join([*pieces, text[at:]]).encode("utf-8", "surrogateescape"), tuple(removed))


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
    yield from _apart(text, (*keys, *secrets_among(text, values)))


def _apart(text: str, secrets: Iterable[Secret]) -> Iterator[Secret]:
    """Secrets that do not overlap: the first claim on a place wins."""
    taken = bytearray(len(text))
    for secret in secrets:
        if secret.start < secret.end and taken.find(1, secret.start, secret.end) < 0:
            taken[secret.start : secret.end] = b"\1" * (secret.end - secret.start)
            yield secret


def _marker(path: str, ordinal: int) -> str:
    digest = hashlib.sha256(f"{path}\0{ordinal}".encode(errors="backslashreplace")).hexdigest()
    return f"@@slot-{digest[:12]}@@"


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text[:255]))
