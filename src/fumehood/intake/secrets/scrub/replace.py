"""Puts a marker in the place of each secret."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from fumehood.intake.secrets.scrub.files import is_general_config, is_key_store, is_source, reader_for
from fumehood.intake.secrets.scrub.keys import PRIVATE_KEY, private_keys
from fumehood.intake.secrets.scrub.literals import is_plainly_secret, literal_secrets
from fumehood.intake.secrets.scrub.settings import secrets_among
from fumehood.intake.secrets.scrub.shapes import is_vendor_token
from fumehood.intake.secrets.scrub.spans import Secret, Shape
from fumehood.intake.secrets.scrub.vendors import vendor_prefix
from fumehood.model.base import untrusted
from fumehood.syntax.text import decode_verbatim, encode_verbatim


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
    original: str = field(default="", repr=False)


@dataclass(frozen=True)
class Scrubbed:
    content: bytes
    removed: tuple[Removed, ...]


def scrub(path: str, content: bytes, *, source_too: bool = False) -> Scrubbed:
    """The file with a marker for each secret. A UTF-16 file that held any comes back as UTF-8."""
    if is_key_store(path, content):
        marker = _marker(path, 0)
        return Scrubbed(marker.encode(), (Removed(PRIVATE_KEY, marker, "private_key", "", ""),))
    text = decode_verbatim(content)
    if (is_code := is_source(path, text)) and not source_too:
        return Scrubbed(content, ())
    pieces, removed, at = [], [], 0
    secrets = apart(text, literal_secrets(text)) if is_code else _secrets(path, text)
    for ordinal, secret in enumerate(sorted(secrets, key=lambda secret: secret.start)):
        marker = _marker(path, ordinal)
        pieces += [text[at : secret.start], f'"{marker}"' if secret.needs_quotes else marker]
        original, name = untrusted(text[secret.start : secret.end]), _printable(secret.name)
        removed.append(Removed(name, marker, secret.shape, vendor_prefix(original), _printable(secret.host), original))
        at = secret.end
    if not removed:
        return Scrubbed(content, ())
    return Scrubbed(encode_verbatim("".join([*pieces, text[at:]])), tuple(removed))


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
    found = secrets_among(text, values)
    if is_general_config(path, text):
        found = (one for one in found if _is_beyond_doubt(one, text))
    yield from apart(text, (*keys, *found))


def _is_beyond_doubt(secret: Secret, text: str) -> bool:
    """A program's own settings hold keys of maps and random ids, which it needs as they are."""
    value = text[secret.start : secret.end]
    in_a_login = text[secret.end : secret.end + 1] == "@" or secret.name == "p"
    return in_a_login or is_vendor_token(value) or is_plainly_secret(secret.name, value)


def apart(text: str, secrets: Iterable[Secret]) -> Iterator[Secret]:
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
