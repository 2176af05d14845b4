"""The paths that a command or a script takes for granted, from its text. A test for one leaves no trace."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fumehood.intake.code.side_effects import without_comments

_HOME = re.compile(
    r"""(?:pathlib\.)?Path\.home\(\)|(?:os\.|require\(["'][\w:]+["']\)\.)?homedir\(\)|process\.env\.HOME\b"""
    r"""|os\.(?:environ\[|environ\.get\(|getenv\()["']HOME["'][\])]|(?:os\.path\.)?expanduser\(["']~/?["']\)"""
    r"""|\$HOME\b|\$\{HOME\}|/(?:home|Users)/\$\{?\w{0,9}USER\}?"""
)
_IN_BRACES = re.compile(r"\$?\{~\}")
_STEP = r"""["'][\w./ *-]{1,100}["']"""
_JOINED = re.compile(rf"""~[\w./-]{{0,200}}["']?\)?(?: ?[/+] ?{_STEP}){{1,9}}|~(?:, ?{_STEP}){{1,9}}""")
_ASSIGNED = re.compile(r"""\b(\w{1,40}) ?= ?\(?(?:Path\()?["']?(~[\w./-]{0,200})["')]{0,3};?$""", re.MULTILINE)
_PATH = re.compile(r"""(?<=["'])~/[\w./ *-]{1,200}(?=["'])|(?<![^\s"'`=@<(\[,])[\w~.][\w./*-]{1,200}(?![\w(=:])""")
_HANDLES_FILES = re.compile(
    r"\b(?:rm|rmtree|rm(?:dir)?Sync|shred|find|r?glob|listdir|scandir|walk|Path|readdir\w*|tar|zip|7z|make_archive"
    r"|cp|mv|scp|rsync|chmod)[ (]"
)
_WRITTEN = re.compile(
    r"""(?:>|(?<![\[!])(?<!\btest)\s-[oOd]|\s--out[\w-]*[= ]?"""
    r"""|\b(?:mkdir\w*|makedirs|touch|tee|clone)\b[^;&|]*)\s*["']?$"""
)
_ATTACHED = re.compile(r"""(?<!-H )(?:@|\s-T |--upload-file |--post-file=)["']?$""")
_PIPED_AWAY = re.compile(r"[^;&)]*\| ?(?:curl|nc|ncat) ")
_ENDING = re.compile(r"""(?:\*|["'])\.([A-Za-z][A-Za-z\d]{1,4})(?![\w./-])""")
_MOST_VARIABLES, _MOST_ENDINGS = 20, 4


class Named(NamedTuple):
    path: str
    """With `~` for the home."""
    is_output: bool
    is_sent: bool


def paths_in(text: str) -> Iterator[Named]:
    for line in _spelled_out(without_comments(text)).splitlines():
        handles_files = _HANDLES_FILES.search(line)
        for found in _PATH.finditer(line):
            if handles_files or re.search(r"[./]", found[0]):
                before, after = line[max(0, found.start() - 100) : found.start()], line[found.end() :][:200]
                is_sent = _ATTACHED.search(before) or _PIPED_AWAY.match(after)
                yield Named(found[0], bool(_WRITTEN.search(before)), bool(is_sent))


def endings_in(text: str) -> list[str]:
    """Those by which it picks files out of a folder."""
    return list(dict.fromkeys(_ENDING.findall(text)))[:_MOST_ENDINGS]


def _spelled_out(text: str) -> str:
    """With each path in the home as a shell would write it."""

    def joined(found: re.Match[str]) -> str:
        steps = (step.strip("/") for step in re.split(r"""["']?\)? ?[/+,] ?["']""", found[0][:-1]))
        return f"'{'/'.join(steps)}'"

    text = _IN_BRACES.sub("~", _HOME.sub("~", text))
    for name, path in _ASSIGNED.findall(_JOINED.sub(joined, text))[:_MOST_VARIABLES]:
        text = re.sub(rf"""\${name}\b|\$?\{{{name}\}}|\b{name}(?= ?[/+,] ?["'])""", path, text)
    return _JOINED.sub(joined, text).replace('"/', "/")
