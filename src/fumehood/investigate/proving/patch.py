"""The removal of what was proven, as a unified diff."""

import difflib
import io
import re
from collections.abc import Collection, Mapping

from fumehood.intake.code.units import Unit, without
from fumehood.intake.secrets.in_text import literal_secrets
from fumehood.model.artifact import File
from fumehood.model.base import Untrusted, untrusted

_WARNING = "This removes the lines that were proven to cause a finding. What remains is not thereby safe.\n"
_BY_HAND = "Edit {} by hand: near the cut it holds a secret that was taken out, or bytes that are no UTF-8.\n"
_NOT_AS_WRITTEN = re.compile("@@slot-[0-9a-f]+@@|[\udc80-\udcff]")
_NEEDS_ESCAPE = re.compile(r'[\x00-\x1f\x7f"\\]')


def patch_for(cut: Collection[Unit], files: Mapping[str, File]) -> Untrusted:
    diffs = {path: _diff(files[path], cut) for path in sorted({unit.path for unit in cut})}
    notes = (_BY_HAND.format(_quoted(path)) for path, diff in diffs.items() if _NOT_AS_WRITTEN.search(diff))
    patch = "".join((_WARNING, *notes, "\n", *diffs.values())) if diffs else ""
    return untrusted(patch.encode(errors="surrogateescape"))


def _diff(file: File, cut: Collection[Unit]) -> str:
    """With less context, where that keeps out a secret or a line that would not match the user's file."""
    text = file.content.decode(errors="surrogateescape")
    before, after = _lines(file), _lines(without(file, cut))
    secrets = {line for one in literal_secrets(text) for line in text[one.start : one.end].split() if len(line) > 7}
    names = [_quoted(f"{side}/{file.path}") + "\t" * (" " in file.path) for side in "ab"]
    # git takes a hunk without any context to be at the file's end.
    for context in (3, 2, 1):
        lines = difflib.unified_diff(before, after, names[0], names[1], n=context)
        diff = "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
        if not (_NOT_AS_WRITTEN.search(diff) or any(one in diff for one in secrets)):
            break
    return diff


def _lines(file: File) -> list[str]:
    """As git counts them: a lone carriage return ends none."""
    return [line.decode(errors="surrogateescape") for line in io.BytesIO(file.content)]


def _quoted(path: str) -> str:
    """As git would, so that a name cannot add lines to the patch."""
    escaped = _NEEDS_ESCAPE.sub(lambda found: f"\\{ord(found[0]):03o}", path)
    return path if escaped == path else f'"{escaped}"'
