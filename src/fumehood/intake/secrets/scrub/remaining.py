"""What may be private in text that enters the chamber as it is: code, documents, a repository's history."""

import re
from collections.abc import Iterator

from fumehood.intake.secrets.scrub.inline import inline_secrets
from fumehood.intake.secrets.scrub.keys import private_keys
from fumehood.intake.secrets.scrub.literals import is_plainly_secret, literal_secrets
from fumehood.intake.secrets.scrub.shapes import is_behaviour, is_wordy, looks_random, vendor_tokens

_SIGN = re.compile(r"pass|pwd|secret|token|key|auth|cred|bearer|mnemonic|cookie|salt|://[^\s/@]{0,100}:[^\s/]{1,200}@")
_LONG_WORD = re.compile(r"[\w+/=.~-]{18,}+", re.ASCII)
_AROUND, _LONGEST = 300, 500
_UNQUOTED = re.compile(
    r"""(?<![\w.-])([\w.-]{2,80}+)["']?[ \t]{0,8}[=:][ \t]{0,8}([^\s"'`]{6,200}+)[ \t\r]*(?:#.*)?$"""
)
_CODE = re.compile(r"[A-Za-z_][A-Za-z_.]*\d?[,;:)\]}]*|.*\w[(\[].*[(\[{)\]][,;:)]*|[\w.]+[(\[].*")
_MARKER = re.compile(r"@@[\w-]+@@")
_PIECE = re.compile(r"""[^\s"'/\\=&?,;:{}\[\]]{8,}""")
_HOST = re.compile(r"(?:[a-z\d-]+\.)+[a-z]{2,}")


def odd_words(value: str) -> Iterator[str]:
    """The parts of a setting that are no words, numbers or hosts, whatever it is called."""
    for part in _MARKER.split(value):
        pieces = [one for one in _PIECE.findall(part) if not (is_wordy(one) or _HOST.fullmatch(one))]
        yield from pieces
        is_one_word = not re.search(r"\s|://|^[.~]{0,2}/|^[\[{]|\$\{", part)
        if is_one_word and len(part) >= 8 and not (is_wordy(part) or _HOST.fullmatch(part.partition(":")[0])):
            yield part


def private_values(text: str, seen: set[str]) -> Iterator[str]:
    """`seen` holds the lines that were searched already: versions of a file share most of theirs."""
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
            yield from (one for one in _named_in(line) if not (is_behaviour(one) or _HOST.fullmatch(one)))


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
