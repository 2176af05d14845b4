"""The values in an artifact's files that the mask must hide."""

import re
from collections.abc import Collection, Iterator
from itertools import chain

from ahocorasick_rs import AhoCorasick

from fumehood.host.cache import Cache
from fumehood.intake.code.own_files import own_members
from fumehood.intake.secrets.file_kinds import reader_for
from fumehood.intake.secrets.history import OBJECTS, versions
from fumehood.intake.secrets.in_text import inline_secrets, is_plainly_secret, literal_secrets, private_keys
from fumehood.intake.secrets.shapes import HOST_NAME, is_behaviour, is_wordy, looks_random, odd_words, vendor_tokens
from fumehood.model.artifact import Artifact
from fumehood.model.base import untrusted
from fumehood.model.options import IntendedUse
from fumehood.syntax.text import decode_verbatim

_FILE_BYTES, _PACK_BYTES = 2 << 20, 64 << 20
_TEXT_BYTES, _HISTORY_BYTES = 24 << 20, 12 << 20
_NOT_ITS_OWN = re.compile(r"(?:^|/)(?:node_modules|site-packages)/|[.-]lock(?:\.json|\.yaml)?$|\.(?:map|svg|xsd|sum)$")

_SIGN = re.compile(r"pass|pwd|secret|token|key|auth|cred|bearer|mnemonic|cookie|salt|://[^\s/@]{0,100}:[^\s/]{1,200}@")
_LONG_WORD = re.compile(r"[\w+/=.~-]{18,}+", re.ASCII)
_AROUND, _LONGEST = 300, 500
_UNQUOTED = re.compile(
    r"""(?<![\w.-])([\w.-]{2,80}+)["']?[ \t]{0,8}[=:][ \t]{0,8}([^\s"'`]{6,200}+)[ \t\r]*(?:#.*)?$"""
)
_CODE = re.compile(r"[A-Za-z_][A-Za-z_.]*\d?[,;:)\]}]*|.*\w[(\[].*[(\[{)\]][,;:)]*|[\w.]+[(\[].*")


def find_private(artifact: Artifact, cache: Cache) -> tuple[str, ...]:
    """What was removed may be there again under no name, and what is in code or in history was not removed."""
    found = {slot.original for slot in artifact.slots}
    seen = set[str]()
    for file in artifact.templates:
        found.update(_in_settings(file.path, text := decode_verbatim(file.content)), _private_values(text, seen))
    # What a registry hands out is nobody's secret.
    if not artifact.is_published and artifact.tree:
        for path, text in _texts(artifact, cache):
            found.update(_in_settings(path, text), _private_values(text, seen))
    # A project's own name is a common password for its test database.
    public = " ".join((artifact.name, *(part.name for part in artifact.parts))).lower()
    return tuple(sorted(untrusted(one) for one in found if not (is_wordy(one) and one.lower() in public)))


def still_held(values: Collection[str], use: IntendedUse, artifact: Artifact, cache: Cache) -> tuple[str, ...]:
    """Those that another machine gets anyway with this artifact, so that its mask may be told of them."""
    wanted = sorted(filter(None, {*values}))
    if not wanted:
        return ()
    search = AhoCorasick(wanted).find_matches_as_strings
    beside = (
        *use.args,
        *use.env.values(),
        artifact.name,
        *(decode_verbatim(one.content) for one in artifact.templates),
    )
    texts = chain(beside, (text for _, text in _texts(artifact, cache)))
    return tuple(sorted({one for text in texts for one in search(untrusted(text), overlapping=True)}))


def _in_settings(path: str, text: str) -> Iterator[str]:
    for value in reader(text) if path and (reader := reader_for(path, text)) else ():
        content = text[value.start : value.end]
        if " " not in content and ("://" in content or not is_behaviour(content)):
            yield from (one for one in odd_words(content) if re.search(r"\d", one))


def _texts(artifact: Artifact, cache: Cache) -> Iterator[tuple[str, str]]:
    """A version from history has no path."""
    text_left, history_left = _TEXT_BYTES, _HISTORY_BYTES
    for path, size, read in own_members(artifact, cache):
        if OBJECTS.search(path):
            for content in versions(read()) if size <= _PACK_BYTES and history_left > 0 else ():
                if b"\0" not in content:
                    yield "", decode_verbatim(content)
                    if (history_left := history_left - len(content)) < 0:
                        break
        elif size <= min(_FILE_BYTES, text_left) and not _NOT_ITS_OWN.search(path):
            text = decode_verbatim(read())
            if "\0" not in text:
                text_left -= size
                yield path, text


def _private_values(text: str, seen: set[str]) -> Iterator[str]:
    """What may be private in text that enters the chamber as it is: code, documents, a repository's history.

    `seen` holds the lines that were searched already: versions of a file share most of theirs.
    """
    for key in private_keys(text):
        yield from _LONG_WORD.findall(text[key.start : key.end].replace("\\n", "\n"))
    for word in {*_LONG_WORD.findall(text)}:
        if len(word) <= 4 * _LONGEST and re.search(r"\d", word):
            yield from (word[start:end] for start, end in vendor_tokens(word))
            value = word.rstrip("=").rpartition("=")[2]
            if len(value) <= _LONGEST and looks_random(value) and not (is_wordy(value) or value.startswith("sha")):
                yield value
    for line in _telling_lines(text):
        if line not in seen:
            seen.add(line)
            yield from (one for one in _named_in(line) if not (is_behaviour(one) or HOST_NAME.fullmatch(one)))


def _telling_lines(text: str) -> Iterator[str]:
    """Of a very long line, the stretch around each sign."""
    lowered, at = text.encode("ascii", "replace").lower().decode(), 0
    while sign := _SIGN.search(lowered, at):
        earliest, latest = max(0, sign.start() - _AROUND), sign.end() + _AROUND
        start, end = text.rfind("\n", earliest, sign.start()) + 1, text.find("\n", sign.end(), latest)
        at = end if end >= 0 else sign.end() + _AROUND // 2
        yield text[start or earliest : end if end >= 0 else latest]


def _named_in(line: str) -> Iterator[str]:
    yield from (line[one.start : one.end] for one in literal_secrets(line))
    # With no quotes around it, a value is as often an expression.
    found = [(one.name, line[one.start : one.end]) for one in inline_secrets(line, "")]
    for name, value in (*found, *_UNQUOTED.findall(line)):
        is_variable = name.isupper() and f"{name}={value}" in line and value.isalnum()
        is_yaml = "passw" in name.lower() and line.strip() == f"{name}: {value}" and value.isalnum() and value[7:]
        if is_plainly_secret(name, value) and (is_variable or is_yaml or not _is_code(value)):
            yield value


def _is_code(value: str) -> bool:
    first = re.split(r"[(\[,;)]", value)[0]
    is_name = is_wordy(first) or (first.isalpha() and len(first) < 8)
    return value.startswith(("{", "=")) or bool(_CODE.fullmatch(value) and is_name)
