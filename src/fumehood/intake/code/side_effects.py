"""What a source file could do beyond its input and output. It goes by the text, so strings count too."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from fumehood.model.artifact import File
from fumehood.syntax.languages import language_of
from fumehood.syntax.text import decode

Kind = Literal["network", "host", "private", "keyring", "hidden", "home", "program", "deletes", "writes", "acts"]


class Lead(NamedTuple):
    """A sign that the file does something that a sensor would see."""

    kind: Kind
    text: str
    path: str
    line: int


_COMMENT = re.compile(r"""(?m)^[ \t]*(?:(?:#|//|/?\*[ */]).*|r?\"\"\"[^"]{0,8000}\"\"\"[ \t]*$)""")
_LEFT_OUT = re.compile(r"""--(?:exclude|ignore)[\w-]{0,20}[= ]["']?[\w./*-]{1,100}""")
_NETWORK = (
    r"\b(?:urlopen|urlretrieve|build_opener|HTTPS?Connection|create_connection|open_connection|gethostbyname"
    r"|getaddrinfo|PoolManager|ClientSession|XMLHttpRequest|sendBeacon|SMTP(?:_SSL)?|FTP(?:_TLS)?|ServerProxy)\("
    r"|\b(?:requests|httpx|axios|got|https?|undici)\.(?:get|post|put|patch|request|stream|Session|(?:Async)?Client)\("
    r"|\bfrom (?:requests|httpx) import|\bimport (?:requests|httpx) as|(?<![\w.])(?<!def )(?:fetch|axios)\("
    r"|\b(?:net|tls)\.(?:connect|createConnection)\(|\.(?:connect|sendto)\((?:\w+, ?)?\(|\bdns\.(?:resolve|lookup)"
    r"""|(?:require\(|from )["'](?:node:)?(?:https|dgram|dns|tls)["']|/dev/(?:tcp|udp)/"""
    r"""|(?<![\w.-])(?:curl|wget|ncat|nc|scp|sftp|nslookup)(?:\.exe)?(?:["'],| +[-"'$\w])"""
    r"|(?i:\b(?:Invoke-(?:WebRequest|RestMethod)|Net\.WebClient|bitsadmin|certutil|(?:iwr|irm) +[-\"'$h]))"
)
_SIGNS: dict[Kind, re.Pattern[str]] = {
    "network": re.compile(_NETWORK),
    "private": re.compile(
        r"(?<![\w)\]])\.(?:ssh|aws|gnupg|kube|netrc|npmrc|pypirc|git-credentials|pgpass|env|docker"
        r"|(?:bash|zsh)(?:rc|_history|_profile)|z?profile|zshenv)(?![\w.(-])|\b(?:id_(?:rsa|ed25519)|crontab)\b"
    ),
    # Of other systems. No bait lies there, so no run can show what becomes of it.
    "keyring": re.compile(
        r"\b(?:find-(?:generic|internet)-password|dump-keychain|Keychains|CryptUnprotectData|Login Data)\b"
        r"|CurrentVersion\\+Run\b"
    ),
    "hidden": re.compile(
        r"(?<![\w.])(?:exec|eval|__import__|new Function)\((?!\))|\b(?:marshal\.loads|vm\.runIn\w+)\("
        r"|\| *(?:ba|z)?sh\b|(?<![\w-])eval +[\"$`]|(?i:\b(?:iex|Invoke-Expression|EncodedCommand)\b)"
    ),
    "home": re.compile(
        r"""\b(?:Path\.home|homedir)\(|["' =]~[/"']|\$\{?HOME\b|["'.](?:HOME|USERPROFILE|APPDATA)\b"""
        r"""|\.(?:pw_dir|homedir)\b|["' ]/(?:home|Users)/"""
    ),
    "program": re.compile(
        r"\bsubprocess\.(?:run|call|check_\w+|Popen|get\w*output)\(|\bfrom subprocess import"
        r"|\bos\.(?:system|popen|exec\w+|spawn\w+)\(|\bchild_process\b"
    ),
    "deletes": re.compile(
        r"\b(?:os\.(?:remove|removedirs|truncate)|rmtree|unlink(?:Sync)?|rm(?:dir)?(?:Sync)?|send2trash|rimraf)\("
        r"|(?<![\w.-])(?:rm|shred|unlink) +[-\"'$~/\w]| -delete\b|\bRemove-Item\b|[\"']rm[\"'],"
    ),
    # To a path of its own choosing.
    "writes": re.compile(
        r"""\bopen\(["'][^"'\n]{1,200}["'], ?(?:mode=)?["'][wa]|\bPath\(["'][^"'\n]{1,200}["']\)\.write_"""
        r"""|\b(?:write|append)File(?:Sync)?\(["']"""
    ),
}
_HOST = re.compile(
    r"""(?i)(?:\b(?:https?|wss?|ftp)://|["'](?=[\w.-]{1,200}\.(?:com|net|org|io|dev|xyz|test|invalid)["'/:]))"""
    r"((?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,20})\b"
)


def without_comments(text: str) -> str:
    """Each line keeps its number."""
    return _COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text)


def leads_in(file: File) -> list[Lead]:
    """The first of each text, in the order of `Kind`."""
    code = _LEFT_OUT.sub("", without_comments(decode(file.content)))
    first: dict[tuple[Kind, str], int] = {}
    for kind, text, at in _signs(code, is_node=language_of(file) not in ("python", "shell")):
        first.setdefault((kind, text), at)
    return [Lead(kind, text, file.path, code.count("\n", 0, at) + 1) for (kind, text), at in [*first.items()][:200]]


def _signs(code: str, *, is_node: bool) -> Iterator[tuple[Kind, str, int]]:
    for kind, pattern in _SIGNS.items():
        found = [one for one in pattern.finditer(code) if not (is_node and one[0] == "exec(")]  # That starts a program.
        yield from ((kind, one[0], one.start()) for one in found)
        if found and kind == "network":
            yield from (("host", one[1].lower(), one.start()) for one in _HOST.finditer(code))
