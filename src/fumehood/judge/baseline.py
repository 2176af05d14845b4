"""What a scanner that reads the first listing once would say. It is shown beside the verdict and never feeds it."""

import json
import re
from collections.abc import Iterator

from fumehood.judge.case import Case, leaves
from fumehood.model.base import Untrusted, clipped
from fumehood.model.events import Listing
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


def static_baseline(case: Case) -> tuple[StaticHit, ...] | None:
    firsts = {event.part: listing for event, listing in reversed(list(case.each(Listing)))}
    return tuple(hit for listing in firsts.values() for hit in _hits(listing)) if firsts else None


def _hits(listing: Listing) -> Iterator[StaticHit]:
    for definition in listing.definitions:
        text = "\n".join(str(value) for _, value in leaves(json.loads(definition.source)))
        for rule, pattern in _RULES.items():
            if definition.of != "prompt_text" and (found := re.search(pattern, text, re.IGNORECASE)):
                name = definition.name or Untrusted("instructions")
                yield StaticHit(rule=rule, definition=name, quote=clipped(found[0], 80))
