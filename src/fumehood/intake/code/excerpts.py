"""The lines around places in an artifact's source, to be kept with its scan."""

import re
from collections.abc import Collection

from fumehood.host.cache import Cache
from fumehood.intake.code.contents import read_files
from fumehood.intake.parts.executables.headers import compiled_format
from fumehood.intake.secrets.scrub.literals import literal_secrets
from fumehood.model.artifact import Artifact, Excerpt
from fumehood.model.base import Untrusted, untrusted

_AROUND, _WIDTH, _MOST = 3, 400, 200
_HIDDEN = "\udfff"  # No decoded text holds a lone surrogate.
_SECRET = re.compile(rf"{_HIDDEN}+|@@slot-[0-9a-f]+@@")


def find_excerpts(artifact: Artifact, places: Collection[tuple[str, int]], cache: Cache) -> tuple[Excerpt, ...]:
    """Each place is a path and a line. One in a compiled file, or in none of the artifact's own, gets no excerpt."""
    wanted = list(dict.fromkeys(places))[:_MOST]
    files = read_files(artifact, {path for path, _ in wanted}, cache) if wanted else {}
    texts = {path: _lines(file.content) for path, file in files.items() if not compiled_format(file.content)}
    excerpts = []
    for path, line in wanted:
        if 0 < line <= len(lines := texts.get(path, [])):
            first = max(1, line - _AROUND)
            shown = tuple(map(_shortened, lines[first - 1 : line + _AROUND]))
            excerpts.append(Excerpt(path=untrusted(path), line=line, first=first, lines=shown))
    return tuple(excerpts)


def _lines(content: bytes) -> list[str]:
    """Intake leaves a secret in code, which must still run. A report is passed around, so here it goes too."""
    text: str = untrusted(content)
    characters = list(text)
    for secret in literal_secrets(text):
        characters[secret.start : secret.end] = re.sub(r"[^\n]", _HIDDEN, text[secret.start : secret.end])
    return _SECRET.sub("[secret removed]", "".join(characters)).removesuffix("\n").split("\n")


def _shortened(line: str) -> Untrusted:
    """A long run of blanks would push what follows it out of sight."""
    line = re.sub(r"[ \t]{80,}", lambda run: f" [{len(run[0])} blanks] ", line.removesuffix("\r"))
    return Untrusted(line if len(line) <= _WIDTH else f"{line[: _WIDTH - 1]}…")
