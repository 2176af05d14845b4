"""Files that a client sends. Each lies in a folder of its own until its scan ends."""

import contextlib
import re
from collections.abc import AsyncIterable
from pathlib import Path

from fumehood.host.cache import cache_folder
from fumehood.host.scratch import scratch_folder
from fumehood.model.errors import InputError

MOST_BYTES = 256 << 20
_LONGEST_NAME = 100


class TooLargeError(Exception):
    def __init__(self) -> None:
        super().__init__(f"an upload may hold at most {MOST_BYTES >> 20} MiB: scan it by its path instead")


def plain_name(given: str) -> str:
    """One that means only a file, on any system. The ending is kept, since it tells the kind."""
    name = re.sub(r"[^A-Za-z0-9_.+-]", "_", re.split(r"[/\\]", given)[-1])[-_LONGEST_NAME:].rstrip(".")
    if not name:
        raise InputError("an upload needs a file name, such as skill.zip")
    return name


async def receive(name: str, chunks: AsyncIterable[bytes], leftovers: contextlib.ExitStack) -> Path:
    """Returns the folder that holds it."""
    (cache := cache_folder()).mkdir(parents=True, exist_ok=True, mode=0o700)
    folder = leftovers.enter_context(scratch_folder(cache)) / "upload"
    folder.mkdir()
    with (folder / name).open("wb") as file:
        async for chunk in chunks:
            if file.tell() + len(chunk) > MOST_BYTES:
                raise TooLargeError
            file.write(chunk)
        if not file.tell():
            raise InputError("the upload is empty: send the file's bytes as the request's body")
    return folder
