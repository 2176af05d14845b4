"""A folder of an artifact, seen as if it were the whole."""

from collections.abc import Mapping
from typing import TypeVar

from fumehood.intake.files import Files

_Value = TypeVar("_Value")


def subfolder(files: Files, folder: str) -> Files:
    if folder == ".":
        return files
    prefix = f"{folder}/"

    def within(paths: Mapping[str, _Value]) -> dict[str, _Value]:
        return {path.removeprefix(prefix): value for path, value in paths.items() if path.startswith(prefix)}

    inner = Files(f"{files.label}/{folder}")
    inner.contents, inner.readers = within(files.contents), within(files.readers)
    inner.names = set(within(dict.fromkeys(files.names)))
    inner.executable = set(within(dict.fromkeys(files.executable)))
    inner.unread, inner.left_out, inner.withheld = files.unread, files.left_out, files.withheld
    return inner


def at_and_above(folder: str) -> list[str]:
    names = [] if folder in ("", ".") else folder.split("/")
    return ["/".join(names[:depth]) or "." for depth in range(len(names), -1, -1)]
