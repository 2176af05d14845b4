"""Real secrets that the user typed into --env, the server's arguments or a URL."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from fumehood.intake.secrets.in_text import Secret, inline_secrets, private_keys
from fumehood.intake.secrets.scrub import apart, secrets_in
from fumehood.intake.secrets.shapes import SCHEME, is_setting, is_wordy, looks_random, odd_words, vendor_prefix
from fumehood.model.artifact import Slot
from fumehood.model.base import Untrusted
from fumehood.model.options import Options
from fumehood.syntax.names import is_secret_name

_FLAG = re.compile(r"--[A-Za-z][A-Za-z\d_.-]{0,60}|-[A-Za-z]|-[a-z][a-z-]{1,30}")
_JOINED = re.compile(r"(?s)(--?[A-Za-z][\w.-]{0,60}|[A-Za-z_][\w.]{0,60}(?==[^=]))=(.*)")
# These also name a way to log in, or a field to sort by.
_VAGUE_NAME = re.compile(r"(?i)(?:.*[_-])?(?:auth|authorization|credentials?)|keys?")
_PORT = re.compile(r"(?:[\d.]+:)?\d{1,5}(?:[:,-]\d{1,5})*(?:/[a-z]+)?|\d\.\d+")
_USER_FLAGS = frozenset(("-u", "-U", "--user", "--username"))
_LOGIN = re.compile(r"://[^\s/:@]*:(?!\d{1,5}(?:[/?#]|$))([^\s?,]+)@([\w.-]+)")


class Pasted(NamedTuple):
    options: Options
    """With a marker in the place of each secret."""
    slots: tuple[Slot, ...]
    private: tuple[str, ...]
    """The secrets, and what stays as typed but could be one too."""


def without_real_secrets(options: Options) -> Pasted:
    slots: list[Slot] = []
    private: list[str] = []
    has_user = any(word.partition("=")[0] in _USER_FLAGS for word in options.args)

    def replaced(label: str, value: str) -> str:
        pieces, at, name = [], 0, label.lstrip("-")
        # A batch's worker gets options that were here before.
        found = () if "@@pasted-" in value else apart(value, _secrets(name, value, has_user))
        for secret in sorted(found, key=lambda secret: secret.start):
            private.append(original := value[secret.start : secret.end])
            title = label if secret.name == name else secret.name
            marker, prefix = f"@@pasted-{len(slots)}@@", vendor_prefix(original)
            slots.append(
                Slot(name=Untrusted(title), marker=marker, shape=secret.shape, prefix=prefix, host=secret.host)
            )
            pieces += [value[at : secret.start], marker]
            at = secret.end
        left = "".join((*pieces, value[at:]))
        private.extend(odd_words(left))
        if name == "p" and not ("@@pasted-" in left or _is_port_or_path(value) or " " in value):
            private.append(value)
        return left

    env = {name: replaced(name, value) for name, value in options.env.items()}
    args = tuple(start + replaced(label, value) for start, label, value in _arguments(options.args))
    return Pasted(options.model_copy(update={"env": env, "args": args}), tuple(slots), tuple(private))


def private_in_address(address: str) -> Iterator[str]:
    """A login, a query and a random step of the path: they are used on the host, and shown nowhere."""
    if found := re.match(r"[\w+]+://(?:([^/]*)@)?[^/?#]*([^?#]*)([^#]*)", address):
        user, _, password = (found[1] or "").partition(":")
        yield from (password, unquote(password), *odd_words(user), *odd_words(found[3]))
        yield from filter(looks_random, found[2].split("/"))


def _arguments(words: tuple[str, ...]) -> Iterator[tuple[str, str, str]]:
    """Of each word: what comes before its value, what that value is called, and the value."""
    for before, word in pairwise(("", *words)):
        flag = before if _FLAG.fullmatch(before) else ""
        if _FLAG.fullmatch(word) and is_wordy(word):
            yield word, "", ""
        elif flag == "-p" or is_secret_name(flag):
            yield "", flag, word
        elif joined := _JOINED.fullmatch(word):
            yield f"{joined[1]}=", joined[1], joined[2]
        elif word.startswith("-p"):
            yield "-p", "-p", word[2:]
        else:
            yield "", flag, word


def _secrets(name: str, value: str, has_user: bool) -> Iterator[Secret]:
    """Unlike a file's, a typed value is seldom a placeholder or a command, so its name alone decides."""
    if is_setting(value) and "://" not in value:
        return
    yield from (Secret(name or key.name, key.start, key.end, shape=key.shape) for key in private_keys(value))
    if _VAGUE_NAME.fullmatch(name) and re.fullmatch(r"[a-z]{1,12}(?:[_-][a-z]{1,12})?", value):
        return
    is_password = name == "p" and not _is_port_or_path(value) and (has_user or re.fullmatch(r"\S*\d\S*", value))
    if value.lstrip().startswith("{") and '":' in value:
        yield from inline_secrets(value, "")
    elif (is_secret_name(name) or is_password) and not is_setting(value):
        yield Secret(name, scheme.end() if (scheme := SCHEME.match(value)) else 0, len(value))
    for login in _LOGIN.finditer(value):
        if not is_setting(login[1]):
            yield Secret(name or "password", *login.span(1), login[2].lower())
    yield from secrets_in(value, name)


def _is_port_or_path(value: str) -> bool:
    is_path = (value.startswith(("/", ".")) or "/" in value) and is_wordy(value)
    return bool(_PORT.fullmatch(value)) or is_path or is_setting(value)
