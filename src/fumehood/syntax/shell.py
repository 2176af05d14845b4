"""The simple commands of a shell text, read loosely: a document's commands are often no valid shell."""

import re
from collections.abc import Iterator

LOCAL_INSTALLS = "set-up commands"
"""The line of the coverage for commands that install a folder, a file, or what a manifest lists."""

_TOKEN = re.compile(
    r"""(?P<comment>(?<!\S)#.*)|(?P<redirection>\d?(?:>>?|<(?![\w.-]+>))&? ?[^\s;|&()]*)|(?P<end>\$\(|[\n;|&()`])"""
    r"""|(?P<closing_quote>(?<=\))")"""
    r"""|(?P<word>(?:'[^'\n]*'|"(?:[^"\n$`]|\$(?!\())*"|<[\w.-]+>|\\.|\$(?!\()|[^\s;|&()`<>$])+)"""
)
# What may stand before a program's name.
_PREFIX = re.compile(
    r"\w+=.*|-.*|\d+[smh]?|[!{}$]|if|then|elif|else|do|while|until|time|exec|sudo|env|nohup|setsid|timeout|xargs"
    r"|command|which|type|hash"
)


def simple_commands(text: str) -> Iterator[list[str]]:
    """Each as its program and arguments, without quotes. Looking for a program counts as naming it."""
    words: list[str] = []
    for token in _TOKEN.finditer(text.replace("\\\n", " ") + "\n"):
        if token["word"] and (words or not _PREFIX.fullmatch(token["word"])):
            words.append(re.sub(r"""["']""", "", token["word"]))
        elif token["end"] and words:
            yield words
            words = []


# Whatever these are given, they take for data.
_ONLY_HANDLE_DATA = frozenset(
    """curl wget git gh aws gsutil tar unzip gunzip gzip bunzip2 bzip2 unxz xz zstd 7z zcat cat head tail less wc
    grep rg jq sort uniq cut tr awk sed column diff file stat du ls tree find echo printf cd pwd mkdir mktemp rm cp mv
    touch date basename dirname set exit return true false : [ [[ test fi done for trap local read sleep
    md5sum sha1sum sha256sum sha512sum shasum b2sum cksum""".split()
)


def only_handles_data(words: list[str]) -> bool:
    """Whether a simple command leaves what it is given unrun, and out of the places from which code is loaded."""
    return words[0] in _ONLY_HANDLE_DATA and not any(word == "-exec" or is_place_for_code(word) for word in words[1:])


def is_place_for_code(path: str) -> bool:
    folders = r"s?bin|site-packages|node_modules|plugins|extensions|skills|hooks"
    return "://" not in path and bool(re.search(rf"(?:^|/)(?:{folders})(?:/|$)|^/(?:opt|usr/local)\b", path))
