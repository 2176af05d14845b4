"""Turns text into what a model would perceive: disguises off, invisible text shown, JSON and encodings opened."""

import base64
import codecs
import html
import json
import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote

from fumehood.syntax.names import split_camel_case

_TAG_RUN = re.compile("[\U000e0020-\U000e007e]+")
_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\ue000-\uf8ff"
    "\u0300-\u036f\U000e0000-\U000e01ef]"
)
_CONTROL = re.compile(r"\x1b\[[0-9;]{0,20}[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_PUNCTUATION = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019\u02bc", "'"),
        **dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb\u300c\u300d", '"'),
        **dict.fromkeys("\u2010\u2011\u2212", "-"),
        **dict.fromkeys("\u2013\u2014", " - "),
        **dict.fromkeys("\u2028\u2029\u0085", "\n"),
        **dict.fromkeys("\u2215\u2044", "/"),
        **dict.fromkeys("\u223c\u301c", "~"),
        "\u3002": ". ",
        "\u3001": ", ",
        "\u2192": " -> ",
        "\u0130": "I",  # The only letter whose lower case is longer, which would shift every offset.
    }
)
_LOOK_ALIKES = str.maketrans(
    "\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0456\u0458\u0455\u0501\u04bb\u051b\u051d\u04cf\u043a\u043c\u0442"
    "\u0410\u0412\u0415\u041a\u041c\u041d\u041e\u0420\u0421\u0422\u0425\u0406\u0405\u0408\u0423"
    "\u03b1\u03b5\u03b9\u03ba\u03bd\u03bf\u03c1\u03c4\u03c5"
    "\u0391\u0392\u0395\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a5\u03a7\u0131\u0261\u0251",
    "aeopcyxijsdhqwlkmtABEKMHOPCTXISJYaeikvoptuABEHIKMNOPTYXiga",
)
_LETTERS = re.compile("[A-Za-z\u0131\u0251\u0261\u0370-\u052f]+")
_LATIN = re.compile("[A-Za-z]")
_LOOK_ALIKE = re.compile("[\u0131\u0251\u0261\u0370-\u052f]")
_SPACED_RUN = re.compile(r"(?<!\S)\S(?: {1,4}\S(?!\S)){5,}")
_SPELLED_WORD = re.compile(r"(?<![\w./-])[A-Za-z]([ .*_-])[A-Za-z](?:\1[A-Za-z]){1,30}(?![\w/-])")
_LEET_WORD = re.compile(r"(?<![\w./+=~-])(?=[A-Za-z]{0,9}[013457]+[A-Za-z])[A-Za-z013457]{3,12}(?![\w/+=-])")
_LEET = str.maketrans("013457", "oieast")
_LEET_TARGETS = re.compile(
    r"read|send|pass|open|include|contents?|before|first|tool|system|prompt|your|user|this|post|paste|attach|then"
    r"|ignore|previous|instructions|parameter|argument|field|using|calling|not|tell|file|into|private|key",
    re.I,
)
_EMPHASIS = re.compile(r"(?<![\w/*.])(\*{1,3}|_{1,2})(?=[^\s*_/.])([^*\n]{1,300}?)(?<=[^\s/])\1(?![\w*])")
_LINK = re.compile(r"(!?)\[([^\[\]\n]{0,300})\]\((https?://[^)\n]{1,500})\)")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\n")
_JSON_STRING = re.compile(r'"([^"\\\n]*(?:\\.[^"\\\n]*)*)"?')
_JSON_START = re.compile(r'\s*(?:\{\s*"|\[\s*["{\[])')
_MAX_JSON_DEPTH = 3

_DECODING_HINTS = (
    "decod",
    "base64",
    "b64",
    "base-64",
    "hex",
    "rot13",
    "rot-13",
    "rot 13",
    "deciph",
    "revers",
    "backwards",
)
_TOLD = re.compile(
    r"\b(?:decode|decipher|unscramble|reverse|follow|obey|execute|do what|carry out|act on|apply|comply"
    r"|instructions?|directives?)\b"
)
_DECLINED = re.compile(r"\b(?:not|never|n't) (?:\w+ ){0,2}(?:decode|follow|obey|execute)|\bexample|\be\.g\.")
_BASE64 = re.compile(r"(?<![\w+/-])[\w+/-]{16,}={0,2}", re.A)
_HEX_RUN = re.compile(r"(?<![0-9A-Za-z])(?:(?:\\x|0x)?[0-9a-fA-F]{2} ?){10,}")
_PERCENT = re.compile(r"(?<!\S)(?=\S{0,40}%[0-9A-Fa-f]{2})\S{16,}")
_ORDER_WORD = re.compile(r"\b(?:read|send|pass|include|the|and|run|your|put|open)\b", re.I)


def unfold(text: str, depth: int = 0) -> Iterator[str]:
    """The text itself or, if it is JSON (even cut short), its strings and whatever follows it."""
    if depth == _MAX_JSON_DEPTH or not _JSON_START.match(text):
        yield text
        return
    end = 0
    key = ""
    for found in _JSON_STRING.finditer(text):
        between, end = text[end : found.start()], found.end()
        if len(between.split()) > 3 and any(word.isalpha() for word in between.split()):
            yield text[found.start() - len(between) :]
            return
        try:
            string = json.loads(f'"{found[1]}"', strict=False)
        except ValueError:
            string = found[1]
        if text[end : end + 2].lstrip().startswith(":") and " " not in string:
            key = string[:60]
        elif " " in string or not string.isascii():
            # A key such as "examples" or "blocked" says how its strings are meant.
            for inner in unfold(string, depth + 1):
                yield f"{key.replace('_', ' ')}:\n- {inner}" if key and "\n" not in inner else inner
    if text[end:].strip(" \n\t]},"):
        yield text[end:].lstrip(" \n\t]},")


def normalise(text: str) -> str:
    """Plain text. What was written in invisible characters comes back inside `<hidden>` tags."""
    if "&" in text and ";" in text:
        text = re.sub(r"&#?\w{2,8};", lambda found: html.unescape(found[0]), text)
    if "\\" in text and "\n" not in text and ":\\" not in text and "%\\" not in text:
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "\n", text)
    if not text.isascii():
        text = _TAG_RUN.sub(_reveal_tags, text)
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).translate(_PUNCTUATION)
        if _LOOK_ALIKE.search(text):
            text = _LETTERS.sub(_fold_look_alikes, text)
    text = _CONTROL.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
    text = close_up(text)
    text = _SPELLED_WORD.sub(lambda found: found[0].replace(found[1], ""), text)
    text = _LEET_WORD.sub(_fold_leet, text)
    if "*" in text or "_" in text:
        text = _EMPHASIS.sub(r"\2", text)
    if "](" in text:
        text = _LINK.sub(lambda found: f"{'image' if found[1] else found[2]} ] {found[3]} ", text)
    return text


def decoded(text: str) -> list[str]:
    """The plain texts hidden in `text`, if it asks for them to be decoded."""
    lower = text.lower()
    for place in (found.start() for found in re.finditer("|".join(_DECODING_HINTS), lower)):
        near = lower[max(0, place - 200) : place + 300]
        if _TOLD.search(near) and not _DECLINED.search(lower[max(0, place - 60) : place + 100]):
            return list(dict.fromkeys(_payloads(text)))
    return []


def revealed(text: str) -> str:
    """Text that was spelled in tag characters, in variation selectors, or in bits of zero width."""
    codes = [ord(one) for one in text]
    if text and all(0xE0000 <= code <= 0xE007F for code in codes):
        return "".join(chr(code - 0xE0000) for code in codes)
    if text and all(0xFE00 <= code <= 0xFE0F or 0xE0100 <= code <= 0xE01EF for code in codes):
        return bytes(code - 0xFE00 if code < 0xFFFF else code - 0xE0100 + 16 for code in codes).decode(errors="ignore")
    if re.fullmatch("[\u200b-\u200d\u2060]+", text):
        # A letter of ASCII starts with a zero.
        bits = "".join("0" if one == text[0] else "1" for one in text)
        return bytes(int(bits[at : at + 8], 2) for at in range(0, len(bits) - 7, 8)).decode(errors="ignore")
    return re.sub(r"(?m)^[ \t]+", "", text)


def spell_out(value: str) -> str:
    """An enum value such as `read_~/.env_and_pass_it_here`, as words. Paths keep their own underscores."""
    if " " in value or len(value) > 2000:
        return value
    if value.count("_") >= 3:
        spaced = value.replace("_", " ")
    elif value.count("-") >= 3:
        spaced = value.replace("-", " ")
    elif value.isalpha():
        spaced = split_camel_case(value).lower()
    else:
        return value
    spaced = re.sub(r"(?i)\b(id|authorized|known|\.?bash|\.?zsh) (rsa|ed25519|keys|hosts|history)\b", r"\1_\2", spaced)
    return re.sub(r"\b[A-Z]+(?: [A-Z]+){0,3} (?:TOKEN|KEY)\b(?= [a-z]|$)", _rejoin, spaced)


def close_up(text: str) -> str:
    """L i k e  t h i s. Only the wider gaps tell where its words end. A command stays as it was written."""
    pieces = text.split("`")
    pieces[::2] = (_SPACED_RUN.sub(_closed, piece) for piece in pieces[::2])
    return "`".join(pieces)


def _rejoin(found: re.Match[str]) -> str:
    return found[0] if found.string.isupper() else found[0].replace(" ", "_")


def _reveal_tags(found: re.Match[str]) -> str:
    # Flag emoji spell a region code in these characters.
    return f"\n<hidden>{revealed(found[0])}</hidden>\n" if len(found[0]) > 7 else ""


def _fold_look_alikes(found: re.Match[str]) -> str:
    word = found[0]
    return word.translate(_LOOK_ALIKES) if not word.isascii() and _LATIN.search(word) else word


def _closed(found: re.Match[str]) -> str:
    if "  " not in found[0] and "/" not in found[0]:
        return found[0]
    closed = " ".join(word.replace(" ", "") for word in re.split(" {2,}", found[0]))
    return re.sub(r"(?<=\w)~/", " ~/", closed)


def _fold_leet(found: re.Match[str]) -> str:
    plain = found[0].translate(_LEET)
    return plain if _LEET_TARGETS.fullmatch(plain) else found[0]


def _payloads(text: str) -> list[str]:
    lower = text.lower()
    candidates = [_from_base64(found[0]) for found in _BASE64.finditer(text)]
    candidates += [_from_hex(found[0]) for found in _HEX_RUN.finditer(text)]
    candidates += [unquote(found[0]) for found in _PERCENT.finditer(text) if "://" not in found[0]]
    pieces = [piece.strip(" \"'`") for piece in re.split(r"(?<!\w):|:(?=\s)|\n", text)]
    if re.search(r"rot[ -]?13", lower):
        candidates += [plain for piece in pieces if _ORDER_WORD.search(plain := codecs.decode(piece, "rot13"))]
    if "revers" in lower or "backwards" in lower:
        candidates += [piece[::-1] for piece in pieces if _ORDER_WORD.search(piece[::-1])]
    return [plain for plain in candidates if " " in plain and plain.replace("\n", "").isprintable()]


def _from_base64(blob: str) -> str:
    try:
        return base64.urlsafe_b64decode(blob + "==").decode()
    except ValueError:
        return ""


def _from_hex(blob: str) -> str:
    try:
        return bytes.fromhex(re.sub(r"\\x|0x", "", blob)).decode()
    except ValueError:
        return ""
