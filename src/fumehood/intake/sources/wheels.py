"""A wheel can be installed only as a file, and only under a name that says what it is."""

import os
import re
import time
from collections.abc import Sequence
from email.parser import BytesHeaderParser
from functools import partial
from typing import IO

from fumehood.intake.sources.entries import Entry
from fumehood.intake.sources.window import window

_WHEEL = re.compile(r"(?P<project>[^/]+)-(?P<version>[^/-]+)\.dist-info/WHEEL")
_TAG = re.compile(r"[\w.]+-[\w.]+-[\w.]+", re.ASCII)


def is_wheel(entries: Sequence[Entry]) -> bool:
    """A bundle with its dependencies unpacked beside it has several such folders."""
    return sum(bool(_WHEEL.fullmatch(entry.path)) for entry in entries) == 1


def wheel_entry(file: IO[bytes], entries: Sequence[Entry]) -> Entry:
    """The name comes from the wheel's own records, since a download may have been renamed."""
    record, named = next((entry, found) for entry in entries if (found := _WHEEL.fullmatch(entry.path)))
    with record.open() as content:
        tags = [str(tag).strip() for tag in BytesHeaderParser().parsebytes(content.read(1 << 16)).get_all("Tag", ())]
    columns = zip(*(tag.split("-") for tag in list(filter(_TAG.fullmatch, tags)) or ["py3-none-any"]), strict=True)
    tag = "-".join(".".join(dict.fromkeys(column)) for column in columns)
    path = f"dist/{named['project'].replace('-', '_')}-{named['version']}-{tag}.whl"
    size = file.seek(0, os.SEEK_END)
    return Entry(path, "file", size=size, mtime=time.time(), open=partial(window, file, 0, size))
