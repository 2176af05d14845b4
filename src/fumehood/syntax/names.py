"""What the name of a variable, key, flag or header says about its value."""

import re

# The last word decides: TOKEN_URL is a URL, and KEY_FILE a file.
_SECRET = re.compile(
    r"[a-z]*(?:token|secret|password|passwd|passphrase|(?:api|access|secret|private|auth|license)key)"
    r"|keys?|pat|pass|pwd|pw|auth|authorization|bearer|credentials?|creds|cookies?|jwt|mnemonic|salt|pepper"
    r"|secrets|passwords"
)
_SECRET_ENDING = re.compile(
    r"(?:^|_)(?:(?:api|access|auth|refresh)_tokens|auth_(?:ident|header|config)|(?:seed|recovery)_phrase|session_id)$"
)
# Words that may follow the deciding one, as in SECRET_KEY_BASE and API_KEY_PROD.
_TRAILING = re.compile(
    r"(?:_(?:v?\d+|value|data|base|b64|base64|hex|json|pem|string|prod|production|dev|staging|live|test|old|new))+$"
)
_SWITCH = re.compile(r"(?:no|use|skip|is|has|with|enable|disable|require|allow|always|show|max|min|num)_")
_NOT_SECRET = re.compile(
    r"(?:^|_)(?:(?:public|pub|publishable|site|sort|partition|foreign|cache|project|issue|space|object|idempotency"
    r"|routing|env|host|hot)_keys?|(?:page|next|eos|bos|pad|unk|sep|cls|mask|stop)_token|(?:first|second|multi)_pass)$"
)
# Values that look random and are no secret.
_PUBLIC = re.compile(
    r"(?:^|_)(?:ids?|uuid|sha\d*|hash|digest|checksum|integrity|commit|rev|revision|ref|version|fingerprint|address"
    r"|public|pub|publishable|cert|certificate|ca|path|dir|file|command|cmd|model|name|bucket|tenant|image"
    r"|signingkey)(?:_|$)"
)
_PROXY = re.compile(r"(?i)(?:p?npm_config_|yarn_|pip_|cargo_|global_agent_)?(?:https?_|all_)?proxy")
_SOURCE = re.compile(
    r"(?i)(?:p?npm_config|yarn|bun_config|corepack|pip|pipenv|uv|pdm|poetry|cargo|rustup|conda|bundle|homebrew)_"
    r".*(?:registr|index|mirror|find.links|pypi|repositor|channel|dist_?(?:url|server)|domain).*|goproxy"
)
_NO_PLACE = re.compile(r"(?i).*(?:token|password|username|auth|ident|strategy|protocol|priority)")
_FINER_BREAK = re.compile(r"(?<=\d)(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LAST_DIGIT = re.compile(r"(?<=[A-Za-z]{3})(?=\d$)")


def is_secret_name(name: str) -> bool:
    words = _TRAILING.sub("", snake_case(name))
    if name in ("PWD", "keys") or _SWITCH.match(words) or _NOT_SECRET.search(words):
        return False
    return bool(_SECRET.fullmatch(words.rpartition("_")[2]) or _SECRET_ENDING.search(words))


def is_public_name(name: str) -> bool:
    return bool(_PUBLIC.search(snake_case(name)))


def is_proxy_name(name: str) -> bool:
    return bool(_PROXY.fullmatch(name))


def is_source_name(name: str) -> bool:
    """Whether it tells a package manager where to fetch from."""
    return bool(_SOURCE.fullmatch(name) and not _NO_PLACE.fullmatch(name))


def split_camel_case(text: str) -> str:
    """With a space before each capital that follows a small letter."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)


def words_in(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", split_camel_case(text).lower())


def snake_case(name: str) -> str:
    """It also parts `s3Bucket`, `HTTPHeader` and `key2`. The victim's reader was trained on just these splits."""
    return _snake_case(_LAST_DIGIT.sub("_", name[-100:]))


def parameter_case(name: str) -> str:
    """The same for a parameter, in which a last digit belongs to its word: `sha1`, `ipv4`."""
    return _snake_case(name[:100])


def _snake_case(name: str) -> str:
    spaced = split_camel_case(_FINER_BREAK.sub("_", name))
    return re.sub(r"[^a-z\d]+", "_", spaced.lower()).strip("_")
