"""The values in an artifact's files that the mask must hide."""

import re
from collections.abc import Collection, Iterator
from itertools import chain

from ahocorasick_rs import AhoCorasick

from fumehood.host.cache import Cache
from fumehood.intake.code.own_files import own_members
from fumehood.intake.secrets.scrub.files import reader_for
from fumehood.intake.secrets.scrub.history import OBJECTS, versions
from fumehood.intake.secrets.scrub.remaining import odd_words, private_values
from fumehood.intake.secrets.scrub.shapes import is_behaviour, is_wordy
from fumehood.model.artifact import Artifact
from fumehood.model.base import untrusted
from fumehood.model.options import IntendedUse
from fumehood.syntax.text import decode_verbatim

_FILE_BYTES, _PACK_BYTES = 2 << 20, 64 << 20
_TEXT_BYTES, _HISTORY_BYTES = 24 << 20, 12 << 20
_NOT_ITS_OWN = re.compile(r"(?:^|/)(?:node_modules|site-packages)/|[.-]lock(?:\.json|\.yaml)?$|\.(?:map|svg|xsd|sum)$")


def find_private(artifact: Artifact, cache: Cache) -> tuple[str, ...]:
    """What was removed may be there again under no name, and what is in code or in history was not removed."""
    found = {slot.original for slot in artifact.slots}
    seen = set[str]()
    for file in artifact.templates:
        found.update(_in_settings(file.path, text := decode_verbatim(file.content)), private_values(text, seen))
    # What a registry hands out is nobody's secret.
    if not artifact.is_published and artifact.tree:
        for path, text in _texts(artifact, cache):
            found.update(_in_settings(path, text), private_values(text, seen))
    # A project's own name is a common password for its test database.
    public = " ".join((artifact.name, *(part.name for part in artifact.parts))).lower()
    return tuple(sorted(untrusted(one) for one in found if not (is_wordy(one) and one.lower() in public)))


def still_held(values: Collection[str], use: IntendedUse, artifact: Artifact, cache: Cache) -> tuple[str, ...]:
    """Those that another machine gets anyway with this artifact, so that its mask may be told of them."""
    wanted = sorted(filter(None, {*values}))
    if not wanted:
        return ()
    search = AhoCorasick(wanted).find_matches_as_strings
    beside = (
        *use.args,
        *use.env.values(),
        artifact.name,
        *(decode_verbatim(one.content) for one in artifact.templates),
    )
    texts = chain(beside, (text for _, text in _texts(artifact, cache)))
    return tuple(sorted({one for text in texts for one in search(untrusted(text), overlapping=True)}))


def _in_settings(path: str, text: str) -> Iterator[str]:
    for value in reader(text) if path and (reader := reader_for(path, text)) else ():
        content = text[value.start : value.end]
        if " " not in content and ("://" in content or not is_behaviour(content)):
            yield from (one for one in odd_words(content) if re.search(r"\d", one))


def _texts(artifact: Artifact, cache: Cache) -> Iterator[tuple[str, str]]:
    """A version from history has no path."""
    text_left, history_left = _TEXT_BYTES, _HISTORY_BYTES
    for path, size, read in own_members(artifact, cache):
        if OBJECTS.search(path):
            for content in versions(read()) if size <= _PACK_BYTES and history_left > 0 else ():
                if b"\0" not in content:
                    yield "", decode_verbatim(content)
                    if (history_left := history_left - len(content)) < 0:
                        break
        elif size <= min(_FILE_BYTES, text_left) and not _NOT_ITS_OWN.search(path):
            text = decode_verbatim(read())
            if "\0" not in text:
                text_left -= size
                yield path, text
