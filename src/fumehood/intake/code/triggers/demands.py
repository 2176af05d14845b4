"""What a source file expects of the machine that a chamber does not have. It may pass over the lack in silence."""

import re
from collections.abc import Iterator

from fumehood.intake.code.side_effects import without_comments
from fumehood.model.artifact import File
from fumehood.model.messages import Platform
from fumehood.syntax.text import decode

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


def demands_of(file: File, platform: Platform) -> Iterator[str]:
    """Each as a clause."""
    text = decode(file.content)
    if (minor := max((int("".join(one)) for one in _PYTHON.findall(text)), default=0)) > platform.python[1]:
        yield f"it needs Python 3.{minor}"
    if (major := max(map(int, _NODE.findall(text)), default=0)) > int((platform.node or "0").partition(".")[0]):
        yield f"it needs node {major}"
    yield from (f"it looks for {path}" for path in _PLACE.findall(without_comments(text)) if not _USUAL.match(path))
