"""Private key blocks. Only a body of base64 counts, so that no text can be hidden between the two marker lines."""

import re
from collections.abc import Iterator

from fumehood.intake.secrets.scrub.spans import Secret

PRIVATE_KEY = "private key"
KEY_SIGNS = ("PRIVATE KEY", "PuTTY-User-Key-File")

# Line ends may be escaped (JSON, dotenv, XML), flattened into spaces, or followed by a comment sign.
_BREAK = r"(?:[\s#>]|\\{1,4}[rn]|&#(?:1[03]|x[AD]);){1,200}"
_BASE64 = r"(?:[A-Za-z\d+/=]|\\/|\\u00(?:2[bB]|3[dD]))"
_REST_OF_LINE = r"[^\r\n\\]{0,200}(?=[\r\n\\])"
_LABEL = r"[A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_PEM = (
    rf"-{{4,5}} ?BEGIN {_LABEL}"
    rf"(?:{_BREAK}(?:Proc-Type|DEK-Info|Version|Comment|Charset|Hash):{_REST_OF_LINE}){{0,6}}"
    rf"(?:{_BREAK})?{_BASE64}{{16,20000}}(?:{_BREAK}{_BASE64}{{16,200}}){{0,2000}}"
    rf"(?:(?:{_BREAK}{_BASE64}{{1,15}}){{0,2}}(?:{_BREAK})?-{{4,5}} ?END {_LABEL})?"
)
_PUTTY = (
    rf"PuTTY-User-Key-File-\d:{_REST_OF_LINE}"
    rf"(?:{_BREAK}(?:(?:Encryption|Comment|Public-Lines|Key-Derivation|Argon2-\w+):{_REST_OF_LINE}"
    rf"|{_BASE64}{{2,80}}(?=[\r\n]|\\[\\rn]))){{1,60}}"
    rf"{_BREAK}Private-Lines: \d+(?:{_BREAK}(?!Private-){_BASE64}{{2,80}}){{1,200}}"
    rf"(?:{_BREAK}Private-(?:MAC|Hash): [\da-f]+)?"
)
_BLOCK = re.compile(f"{_PEM}|{_PUTTY}")


def private_keys(text: str) -> Iterator[Secret]:
    if any(sign in text for sign in KEY_SIGNS):
        for match in _BLOCK.finditer(text):
            yield Secret(PRIVATE_KEY, *match.span(), shape="private_key")
