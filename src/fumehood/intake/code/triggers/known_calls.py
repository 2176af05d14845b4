"""What the usual functions of both languages give, where the arguments are known."""

import base64
import codecs
import contextlib
import posixpath
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from fumehood.model.triggers import EPOCH, MACHINE


class Reading(NamedTuple):
    """A value that only a run can know, or a regular expression."""

    of: Literal["input", "length", "variable", "environment", "clock", "host", "pattern"]
    name: str = ""
    shift: int = 0
    """What to add to the program's number for a part of the clock, to get that of `strftime`."""


NOW = Reading("clock", EPOCH)
CLOCK_PARTS = {
    word: Reading("clock", form, shift)
    for words, form, shift in (
        ("year tm_year getFullYear getUTCFullYear", "%Y", 0),
        ("month tm_mon", "%m", 0),
        ("getMonth getUTCMonth", "%m", 1),
        ("day tm_mday getDate getUTCDate", "%d", 0),
        ("weekday tm_wday", "%u", 1),
        ("isoweekday", "%u", 0),
        ("getDay getUTCDay", "%w", 0),
        ("hour tm_hour getHours getUTCHours", "%H", 0),
    )
    for word in words.split()
}
WITHOUT_ARGUMENTS: dict[str, Reading | str] = {
    **dict.fromkeys(("now", "utcnow", "today", "time", "localtime", "gmtime", "Date"), NOW),
    **dict.fromkeys(("gethostname", "getfqdn", "hostname", "node"), Reading("host", MACHINE)),
    **dict.fromkeys(("getlogin", "userInfo"), Reading("host", "user")),
    **dict.fromkeys(("home", "homedir"), "~"),
    **dict.fromkeys(("cwd", "getcwd"), "."),
    "getuser": Reading("variable", "LOGNAME"),
}
_RECODERS: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(
        ("b64decode", "urlsafe_b64decode", "atob", "base64", "base64url"),
        lambda text: base64.urlsafe_b64decode(f"{text}==").decode(),
    ),
    **dict.fromkeys(("fromhex", "unhexlify", "hex"), lambda text: bytes.fromhex(text).decode()),
    **dict.fromkeys(("rot13", "rot_13"), lambda text: codecs.decode(text, "rot13")),
    "b32decode": lambda text: base64.b32decode(text).decode(),
    "b85decode": lambda text: base64.b85decode(text).decode(),
}
_KEEPERS = frozenset(
    "lower upper casefold strip trim toLowerCase toUpperCase toString decode encode str String Set set frozenset list "
    "tuple sorted freeze keys values items Path expanduser resolve escape getTime timestamp date valueOf".split()
)


def computed(function: str, receiver: Sequence[object], arguments: Sequence[Sequence[object]]) -> list[object]:
    """The constants that a call gives. A collection is the same as its items, here as everywhere."""
    own, first = _texts(receiver), arguments[0] if arguments else []
    texts, leading = _texts(first), [one[0] for one in arguments if one]
    numbers = [one for values in arguments for one in values if isinstance(one, float)]
    coding = next((word for word in (function, *_texts(leading[1:2])) if word in _RECODERS), "")
    with contextlib.suppress(ValueError, OverflowError, TypeError):
        match function:
            case _ if coding:
                return [*map(_RECODERS[coding], texts)]
            case "compile" | "RegExp":
                return [Reading("pattern", text) for text in texts]
            case "chr" | "map":
                return [chr(int(number)) for number in numbers]
            case "fromCharCode" | "fromCodePoint" | "bytes" | "from" if numbers:
                return ["".join(chr(int(number)) for number in numbers)]
            case "split" if own:
                return [*own] if texts == [""] else [*own[0].split(texts[0] if texts else None)]
            case "reverse" | "reversed":
                return [text[::-1] if len(own or texts) == 1 else text for text in reversed(own or texts)]
            case "join" if own and len(arguments) < 2:
                # Python's separator is the receiver, and JavaScript's the argument.
                separator, pieces = (own[0], texts) if len(own) == 1 and len(own[0]) < 2 else ("".join(texts), own)
                return [separator.join(pieces)]
            case "join" | "joinpath" | "resolve" | "Path" if len(pieces := _texts([*own[:1], *leading])) > 1:
                return [posixpath.join(*pieces)] if len(_texts(leading)) == len(arguments) else []
            case "Date" | "parse" | "fromisoformat" | "strptime" if texts:
                return [datetime.fromisoformat(texts[0]).replace(tzinfo=UTC).timestamp()]
            case "datetime" | "date" | "Date" | "UTC" if len(numbers) > 1:
                year, month, day = map(int, (*numbers, 1)[:3])
                return [datetime(year, month + (function in ("Date", "UTC")), day, tzinfo=UTC).timestamp()]
            case _ if function in _KEEPERS or function in ("Date", "from", "fromtimestamp"):
                kept = [one for one in receiver if not isinstance(one, Reading)]
                return kept or [one for one in first if not isinstance(one, Reading) and function != "toString"]
    return []


def _texts(values: Sequence[object]) -> list[str]:
    return [one for one in values if isinstance(one, str)]
