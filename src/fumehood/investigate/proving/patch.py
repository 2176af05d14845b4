"""The removal of what was proven, as a unified diff."""

import difflib
from collections.abc import Collection, Mapping

from fumehood.intake.units import Unit, without
from fumehood.model.artifact import File
from fumehood.model.base import Untrusted, untrusted

_WARNING = "This removes the lines that were proven to cause a finding. What remains is not thereby safe.\n\n"


def patch_for(cut: Collection[Unit], files: Mapping[str, File]) -> Untrusted:
    lines: list[bytes] = []
    for path in sorted({unit.path for unit in cut}):
        before, after = (one.content.splitlines(keepends=True) for one in (files[path], without(files[path], cut)))
        lines += difflib.diff_bytes(difflib.unified_diff, before, after, f"a/{path}".encode(), f"b/{path}".encode())
    ended = (line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
    return untrusted(_WARNING.encode() + b"".join(ended) if lines else "")
