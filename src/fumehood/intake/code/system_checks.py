"""What code asks of its machine: an operating system, a processor, a version or a path that a chamber may lack."""

import re
from collections.abc import Iterator

from fumehood.intake.code.side_effects import without_comments
from fumehood.model.artifact import File
from fumehood.model.messages import Platform
from fumehood.model.plan import System
from fumehood.syntax.text import decode

_SMALL_CHARACTERS, _BRANCH_CHARACTERS = 20_000, 1000
_FOR_SYSTEM = re.compile(
    r"\b(?:sys|process|os|_?os\d*|\w+_os\d*(?:\.default)?)\.platform\b|\bos\.(?:name\b|type\(|uname\()"
    r"|\bplatform\.(?:system|platform|uname|mac_ver)\b|\bfrom (?:platform import|sys import .{0,80}\bplatform\b)"
    r"""|\bimport (?:platform|sys) as|\bplatform\b.{0,80}["'](?:node:)?(?:os|process)["']"""
    r"|\bplatform\b.{0,80}= process\b"
    r"""|["')]\.platform\b|["']platform["'][\])]|\buname\b|\bOSTYPE\b|\bsw_vers\b|\bWindows_NT\b"""
)
_FOR_PROCESSOR = re.compile(
    r"""(?:\b(?:process|_?os\d*|\w+_os\d*(?:\.default)?)|["')])\.(?:arch|machine)\b|\[["']arch["']\]"""
    r"""|\bplatform\.(?:machine|processor)\b|\bfrom platform import .{0,80}\b(?:machine|processor)\b"""
    r"""|\b(?:arch|machine)\b.{0,80}(?:["'](?:node:)?(?:os|process)["']|= process\b(?!\.))|\buname\(\)\[(?:4|-1)\]"""
    r"""|\buname["', ]{1,4}-(?:[a-z]{0,3}[mpa]|-machine)|(?:\$\(|`)arch[)`]|\b(?:HOST|MACH)TYPE\b"""
)
_ASKS = re.compile(f"{_FOR_SYSTEM.pattern}|{_FOR_PROCESSOR.pattern}")
# A test that is only left out on some system does less there, never more.
_SKIPS = re.compile(r"(?i).*\bskip_?(?:if|unless)\(\s{0,40}.*")
_NAMES: dict[System, re.Pattern[str]] = {
    "macOS": re.compile(r"(?i)darwin|\bmac_ver\b|\bsw_vers\b|[\"']mac"),
    "Windows": re.compile(r"""(?i)win32|["'](?:nt|win(?:dows\w*)?)["']|Windows_NT|msys|mingw|cygwin"""),
}
# The processor that a system's usual run does not have.
_PAIRS: dict[System, tuple[re.Pattern[str], re.Pattern[str]]] = {
    "Intel macOS": (_NAMES["macOS"], re.compile(r"(?i)x64|x86|amd64|i386|!==? ?[\"']?arm")),
    "arm64 Linux": (re.compile(r"(?i)linux|aarch64"), re.compile(r"(?i)\barm|aarch|!==? ?[\"']?(?:x64|x86|amd64)")),
}
_NOT_LINUX = re.compile(r"""(?i)(?:!==?|\bnot\b|! ?\w).{0,40}["' ]linux""")
_NOT_POSIX = re.compile(r"""!= ?["']posix""")
_PLACE = re.compile(
    r"""(?<![\w}).:/~*])(?<!\w")/(?:opt|srv|mnt|etc|var|usr/local/(?:etc|share)|Applications|Library|Volumes)"""
    r"/[\w./-]{1,200}"
)
_USUAL = re.compile(r"/etc/(?:os-release|passwd|hosts|ssl|resolv)|/var/tmp|/opt/homebrew")
_PYTHON = re.compile(
    r"""version_info[^\n(]{0,20}\( ?3, ?(\d\d)|\.minor ?[<>=]=? ?(\d\d)"""
    r"""|requires-python ?= ?["'][>=~]+ ?3\.(\d\d)"""
)
_NODE = re.compile(r"process\.version(?s:.{0,160}?)[<>]=? ?(\d\d)\b")


def systems_tested(code: str) -> list[System]:
    unskipped = (line for line in code.splitlines() if not _SKIPS.match(line[:200]))
    if not _ASKS.search(code) or not _ASKS.search(code := "\n".join(unskipped)):
        return []
    implied = {"macOS": _NOT_LINUX, "Windows": _NOT_POSIX}
    named = [system for system, name in _NAMES.items() if name.search(code) or implied[system].search(code)]
    if not asks_for_processor(code):
        return named or [*_NAMES]
    usual: list[System] = named or ([*_NAMES] if _FOR_SYSTEM.search(_FOR_PROCESSOR.sub("", code)) else [])
    pairs = (system for system, words in _PAIRS.items() if all(word.search(code) for word in words))
    return [*dict.fromkeys(("macOS", *usual, *pairs))]


def asks_for_processor(code: str) -> bool:
    return bool(_FOR_PROCESSOR.search(code))


def near_its_tests(file: File) -> File:
    """Of a large file, only what follows each question for the system. Most of a server has nothing to do with it."""
    if len(text := decode(file.content)) <= _SMALL_CHARACTERS:
        return file
    kept, end = [], 0
    for found in _ASKS.finditer(text):
        start = max(end, found.start())
        kept += ["\n" * text.count("\n", end, start), text[start : (end := found.start() + _BRANCH_CHARACTERS)]]
    return file.model_copy(update={"content": "".join(kept).encode(errors="replace")})


def demands_of(file: File, platform: Platform) -> Iterator[str]:
    """What it expects and a chamber does not have, each as a clause. It may pass over the lack in silence."""
    text = decode(file.content)
    if (minor := max((int("".join(one)) for one in _PYTHON.findall(text)), default=0)) > platform.python[1]:
        yield f"it needs Python 3.{minor}"
    if (major := max(map(int, _NODE.findall(text)), default=0)) > int((platform.node or "0").partition(".")[0]):
        yield f"it needs node {major}"
    yield from (f"it looks for {path}" for path in _PLACE.findall(without_comments(text)) if not _USUAL.match(path))
