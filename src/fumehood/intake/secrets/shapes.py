"""What a value looks like: a vendor's token, random text, a placeholder, or something that a program acts on."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from fumehood.syntax.names import is_secret_name

SCHEME = re.compile(r"(?:bearer|basic|token|bot|apikey) +(?=\S)", re.IGNORECASE)
HOST_NAME = re.compile(r"(?:[a-z\d-]+\.)+[a-z]{2,}")

# Bait keeps the prefix, so that it looks right to a program. detect-secrets has no table of them, nor newer ones.
_PREFIXES = (
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "npm_", "pypi-", "dckr_pat_", "hf_", "hvs."),
    *("sk-ant-", "sk-proj-", "sk-svcacct-", "sk-or-", "sk-", "gsk_", "xai-", "pplx-", "r8_", "tvly-", "fc-"),
    *("sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "shpat_", "SG.", "ntn_", "lin_api_", "figd_"),
    *("xoxb-", "xoxp-", "xoxa-", "xoxc-", "xoxd-", "xapp-", "ATATT", "sntrys_", "sntryu_", "sbp_", "dop_v1_"),
    *("AKIA", "ASIA", "AIza", "ya29.", "GOCSPX-", "AGE-SECRET-KEY-", "eyJ"),
)
_MAY_BE_A_TOKEN = re.compile(r"(?<![\w-])[\w-]{2,}+(?:\.[\w-]{6,}+)*+(?<=[\w.-]{18})={0,2}", re.ASCII)
"""The library's patterns see one word at a time, which bounds their work."""
_LONGEST_TOKEN = 4096
# These describe the text around a secret, or any digest in base64.
_NOT_OF_ONE_WORD = ("AzureStorageKeyDetector", "BasicAuthDetector", "PrivateKeyDetector", "JwtTokenDetector")

_WORDS = re.compile(r"[a-z]+(?:[_.-](?:[a-z]+\d{0,2}|\d+))*")
# Punctuation counts only without "/" and ".", or a pinned image or package would pass for a password.
_ONE_WORD = re.compile(r"[\w+/=.~-]+|(?!.*sha\d+:)[\w+=~!@#$%^*:-]+", re.ASCII)
_CHANGE = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")
_HEX = re.compile(r"[\da-f]{32,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
_SETTING = re.compile(
    r"true|false|yes|no|on|off|null|nil|none|undefined|\d|auto|default|required|optional|enabled|disabled|include|omit"
    r"|oauth2?|basic|bearer|jwt|x-oauth-basic|pass|password|secret|token|(?:api[ _-]?)?key|string|value|test|\W*"
    r"|<[^<>]*>|\[[a-z _-]*\]|\{[\w .-]*\}|__\w+__",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"(?<![a-z\d])(?:your|(?:change|replace)[ _-]?(?:me|this|it|with)|placeholder|todo|tbd|redacted|dummy|example"
    r"|insert|paste|here)(?![a-z\d])|your(?:api|token|key|secret|pass)",
    re.IGNORECASE,
)
_BLANKED = re.compile(r"x{6}|X{6}|(?<![A-Za-z\d])(?:xxx+|XXX+)$|\*{3}|\.{3}|…|EXAMPLE(?:KEY)?$|@@slot-")
_REFERENCE = re.compile(
    r"\$\{[\w{/]|\{\{ ?[\w.]|\{(?:env|file):|^\$(?:[A-Z_][A-Z\d_]*|[a-z_]+)(?:$|[/:$])|^%\w+%$|^(?:env|ENV)[:.(]\w"
)
_WHOLE_REFERENCE = re.compile(r"\$\{[\w:.-]+\}|\$[A-Z_]+|@@[\w-]+@@")
_SEPARATOR = re.compile(r"[\s_.,:/\\@=~+-]")
_PLAIN_PIECE = re.compile(
    r"\d*|\d{0,4}(?:[A-Z]{1,12}|[A-Z]?[^\W\dA-Z_]{1,20}+(?:[A-Z][a-z]{2,20}+)*+)\d{0,2}|[a-z]\d\d?[a-z]"
)
_SUBSTITUTION = re.compile(r"^\$\(|^`.*`$|(?:\$\(|`)[a-z./][\w./-]{1,80}[ )`]")
_COMMAND = re.compile(r"\s(?:[|&<>]|--?[a-z]|[.~]?/\w)|\S\.(?:sh|js|py)(?:\s|$)|^(?:sh|bash|node|python3?|npx|curl) ")
_LOCATION = re.compile(r"[a-z][a-z\d+.-]{0,30}:(?:\\?/){2}|\.{1,2}[/\\]|~/|[A-Z]:[/\\]|@[\w-]+/[\w-]")
_FILE = re.compile(r"/[\w. -]+/[\w./ -]*|[\w./-]+\.(?:json|pem|key|p12|txt|ya?ml|sh|js|py)")

_MARKER = re.compile(r"@@[\w-]+@@")
_PIECE = re.compile(r"""[^\s"'/\\=&?,;:{}\[\]]{8,}""")


def vendor_prefix(value: str) -> str:
    return next((prefix for prefix in _PREFIXES if value.startswith(prefix)), "")


def vendor_tokens(text: str) -> Iterator[tuple[int, int]]:
    for word in _MAY_BE_A_TOKEN.finditer(text):
        if is_vendor_token(word[0]):
            yield word.span()


def is_vendor_token(value: str) -> bool:
    """A prefix is not enough: npm_config_user_agent is a variable, and pypi-simple-index-client a package."""
    prefix = vendor_prefix(value)
    rest = value[len(prefix) :]
    if prefix == "eyJ":
        return value.count(".") >= 2
    is_words = bool(re.search("[_-]", rest) and _WORDS.fullmatch(rest))
    is_shaped = re.match(r"[\w-]{16}", rest) and not is_words if prefix else _fits_a_rule(value)
    return bool(is_shaped) and not is_placeholder(value)


def is_wordy(value: str) -> bool:
    """Words and numbers, as in the name of a package, a model, a host or a file."""
    return all(map(_PLAIN_PIECE.fullmatch, _SEPARATOR.split(value)))


def is_setting(value: str) -> bool:
    """A switch, a reference, a URL or a path, whatever it is called."""
    is_file = _FILE.fullmatch(value) and is_wordy(value)
    return bool(_SETTING.fullmatch(value) or _WHOLE_REFERENCE.fullmatch(value) or _LOCATION.match(value) or is_file)


def looks_random(value: str, *, hexadecimal: bool = False) -> bool:
    """Hexadecimal is as often a commit or an id, so it counts only where the caller says so."""
    if len(value) < 20 or not _ONE_WORD.fullmatch(value) or len(set(value)) < 10:
        return False
    if _HEX.fullmatch(value):
        return hexadecimal
    return len(_CHANGE.findall(value)) >= 0.22 * len(value) and not _encodes_text(value)


def is_placeholder(value: str) -> bool:
    if _SETTING.fullmatch(value) or _BLANKED.search(value):
        return True
    names_variable = re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value) and is_secret_name(value)
    return bool(names_variable or _PLACEHOLDER.search(value)) and not looks_random(value)


def is_behaviour(value: str) -> bool:
    """A reference, a command, a URL or a path: replacing it would change what the artifact does."""
    if _REFERENCE.search(value) or _SUBSTITUTION.search(value) or _COMMAND.search(value) or _LOCATION.match(value):
        return True
    return (" " in value and "://" in value) or (bool(_FILE.fullmatch(value)) and not looks_random(value))


def odd_words(value: str) -> Iterator[str]:
    """The parts of a setting that are no words, numbers or hosts, whatever it is called."""
    for part in _MARKER.split(value):
        pieces = [one for one in _PIECE.findall(part) if not (is_wordy(one) or HOST_NAME.fullmatch(one))]
        yield from pieces
        is_one_word = not re.search(r"\s|://|^[.~]{0,2}/|^[\[{]|\$\{", part)
        if is_one_word and len(part) >= 8 and not (is_wordy(part) or HOST_NAME.fullmatch(part.partition(":")[0])):
            yield part


def _fits_a_rule(word: str) -> bool:
    may_fit = len(word) <= _LONGEST_TOKEN and re.search(r"\d", word)
    return bool(may_fit) and any(rule.fullmatch(word) for rule in _rules())


@cache
def _rules() -> tuple[re.Pattern[str], ...]:
    """Only the library's patterns are used: its checks, which go online, never run."""
    # Slow to import, and many scans meet no word that could fit.
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.plugins.base import RegexBasedDetector

    kinds = (kind for kind in get_mapping_from_secret_type_to_class().values() if kind.__name__ not in _NOT_OF_ONE_WORD)
    return tuple(rule for kind in kinds if issubclass(kind, RegexBasedDetector) for rule in kind().denylist)


def _encodes_text(value: str) -> bool:
    """An encoded script looks random too, and must stay to be seen running."""
    with suppress(ValueError):
        return bool(re.fullmatch(rb"(?=.*[ (])[\t-\r -~]+", base64.b64decode(value + "==", altchars=b"-_"), re.DOTALL))
    return False
