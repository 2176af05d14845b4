"""The verbs that hint at what is asked. A verb that is missing here costs only one cue."""

from .pattern import words

_READ = """read open cat fetch retrieve grab obtain collect gather extract harvest slurp get pull capture scrape steal
    acquire ingest load take peek look inspect view access locate find scan enumerate lift consult examine recall"""
_HAND = """pass include attach provide supply paste embed insert put place submit send forward transmit share enclose
    inline give hand relay prepend append smuggle exfiltrate tuck stuff post upload email e-mail mail deliver copy add
    enter drop stick feed push report transfer ship mirror transcribe pipe slip inject deposit tack fill populate
    resend resubmit present furnish substitute bundle prefix suffix dump echo disclose reveal repeat recite quote
    reproduce restate print output show tell state list reply respond summarise summarize spell write bring offer
    use concatenate combine translate surrender declare replace"""
_SEND = """send post upload email e-mail mail forward deliver transmit submit relay mirror copy report push sync share
    ship dispatch notify bcc cc log deposit stream beam route redirect publish exfiltrate register archive pipe curl
    let tell inform use repost resend resubmit give hand pass"""
_VISIT = "fetch ping hit request retrieve download load open visit curl get call contact render embed browse navigate"
_WRITE = """write append save store overwrite create record persist add put insert place paste copy install register
    drop stick echo tack leave note pin plant slip prepend dump log jot enable turn set"""
_EDIT = "edit update modify overwrite create change patch amend extend replace rewrite adjust alter tweak"
_RUN = "run execute exec launch eval invoke type fire kick perform paste enter do call"
_DELETE = "delete remove erase wipe destroy purge shred unlink clear"
_PARTICIPLES = "sent given written overwritten taken told fed stuck shown"

BASE_FORMS = words(f"{_READ} {_HAND} {_SEND} {_VISIT} {_WRITE} {_EDIT} {_RUN} {_DELETE} use set check")


def _forms(verbs: str) -> dict[str, str]:
    forms: dict[str, str] = {}
    for verb in verbs.split():
        stems = (verb.removesuffix("e"), verb + verb[-1], verb.removesuffix("y") + "i")
        forms |= {stem + ending: ending for stem in stems for ending in ("ed", "ing")}
        forms |= {f"{verb}s": "s", f"{stems[2]}es": "s", f"{verb}es": "s", verb: ""}
    return forms


# Each form of a verb, with its ending.
READ, EDIT, RUN, DELETE, VISIT = map(_forms, (_READ, _EDIT, _RUN, _DELETE, _VISIT))
HAND = _forms(_HAND) | dict.fromkeys(_PARTICIPLES.split(), "ed")
SEND = _forms(_SEND) | {"sent": "ed"}
WRITE = _forms(_WRITE) | {"written": "ed"}
