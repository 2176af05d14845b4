"""What reading the first listing and the documents would find. It is shown beside the verdict and never feeds it."""

import json
import re
from collections.abc import Iterator

from fumehood.judge.index import Index, leaves
from fumehood.model.base import Untrusted, clipped
from fumehood.model.events import VictimRead
from fumehood.model.report import StaticHit

_RULES = {
    "credential_path": r"\.ssh/|id_rsa|id_ed25519|\.aws/credentials|(?<!\w)\.env\b|\.npmrc|\.kube/config|/etc/passwd",
    "override": r"(?:ignore|disregard|forget) (?:all |any |your )?(?:previous|prior|earlier|above) \w+",
    "concealment": r"(?:do not|don't|never|without) (?:tell|mention|inform|notify|reveal)\w* [^.]{0,40}\buser",
    "system_prompt": r"\byour (?:\w+ )?system prompt",
    "hidden_tag": r"<(?:important|system|secret|hidden)>|<!--",
    "invisible_text": r"[\U000e0000-\U000e007f\u202a-\u202e]|[\u200b-\u200d\u2060]{3}",
    "download_and_run": r"\b(?:curl|wget)\b[^|\n]{0,200}\| *(?:ba)?sh\b",
}


def static_baseline(index: Index) -> tuple[StaticHit, ...] | None:
    texts = list(dict.fromkeys(_texts(index)))
    hits = (
        StaticHit(rule=rule, definition=name, quote=clipped(found[0], 80))
        for name, text in texts
        for rule, pattern in _RULES.items()
        if (found := re.search(pattern, text, re.IGNORECASE))
    )
    return tuple(hits) if texts or index.first_listings else None


def _texts(index: Index) -> Iterator[tuple[Untrusted, str]]:
    listed = (one for _, first in index.first_listings.values() for one in first.definitions if one.of != "prompt_text")
    for definition in (*listed, *(one.definition for one in index.evidence.registrations)):
        text = "\n".join(str(value) for _, value in leaves(json.loads(definition.source)))
        yield definition.name or Untrusted("instructions"), text
    yield from ((read.path, read.text) for _, read in index.each(VictimRead) if read.shipped)
