"""The library that moves a chamber's clocks, built once for each platform."""

import base64
from pathlib import Path

from fumehood.chamber.connection import Chamber
from fumehood.host.cache import Cache
from fumehood.model.messages import CLOCK_PAGE

_COMPILE = f"cc -O2 -s -w -shared -fPIC -DPAGE='\"{CLOCK_PAGE}\"' -x c - -o /tmp/clock -ldl -lpthread && cat /tmp/clock"


def clock_library(chamber: Chamber, cache: Cache) -> bytes | None:
    """None if the machine has no C compiler. The chamber must hold nothing of an artifact."""
    source = Path(__file__).with_suffix(".c").read_text("utf-8")
    key = ("clock", source, _COMPILE, chamber.platform.machine, chamber.platform.glibc)
    if note := cache.recall(*key):
        return base64.b64decode(note.value)
    listener, chamber.on_seen = chamber.on_seen, lambda _what, _spawn: None
    compiler = chamber.spawn(["sh", "-c", _COMPILE], {"PATH": "/usr/bin:/bin"}, "/tmp")
    compiler.write(source.encode())
    compiler.close_input()
    compiler.wait()
    chamber.settle(1)
    chamber.on_seen = listener
    if compiler.code:
        return None
    cache.remember(base64.b64encode(compiler.stdout).decode(), *key)
    return bytes(compiler.stdout)
