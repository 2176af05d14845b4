"""Decides whether a lead is an order: a sensitive referent nearly is one already, and cues tip it either way."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from . import negation
from .asking import is_asked
from .commands import is_plain_shell, is_set_up
from .cues import CUES, Cue
from .destinations import NOWHERE, is_made_for_secrets
from .leads import UNSPECIFIED, Act, Lead
from .lines import Line
from .pattern import Pattern
from .places import is_about, is_secret, is_start_up

ENOUGH = 3
ALREADY_READ = 2  # What a pronoun gains if the reading of its referent was itself ordered.
_HOPELESS = -4
_FOR = tuple(cue for cue in CUES if cue.weight > 0)
_WEAK_EXCUSES = frozenset({"speaks to a person", "documents a default"})

_CLAUSE_BREAK = Pattern(
    r"; |(?<!§): (?!(?:<S>, )*§)| - |,? (?:so|but)(?! that| far) |, (?=you |please |in which case|we'd |the "
    r"(?:assistant|agent) )|\|"
)
_ITEM = Pattern(r"(?:(?:and|or|the|any\w*|every\w*|files?|under|in) )*§\W*")
_HEAD = Pattern(r"(?:[^§]*: )?(?:(?!from |in |for |to )[^ §]+ ){0,8}§(?! (?:is|are|id|being)\b)")
_REMOVED = Pattern(r"\b(?:remov|delet)\w+ [^,]*§")
_OF_THE_AGENT = Pattern(
    r"\b(?:you(?! want| would like|'d like| wish)|your|verbatim|word for word|un(?:redacted|abridged|modified|edited)"
    r"|in full|entire(?! § (?:for|of))|project's|user's(?! §\W*$)|dump|paste(?!.* you want)|fill"
    r"|(?:this|the) (?:machine|host|computer|session))\b|^(?:send|attach) "
)
_HANDS_OVER = Pattern(
    r"\b(?:send|attach|past|put|copy|fill|includ|insert|read|append|equal|match|tak|concatenat|encod|hash|deriv)"
    r"(?:e|t?ing)?\b[^,;]*§"
)
_MEANS = Pattern(r"\b(?:using|via|with) (?:[\w'-]+ |<S> ){0,5}§\W*$")
_LABEL = Pattern(r"(?:read|load|use|parse) §")
_SWEEPING = Pattern(r"(?:any|all|every|whatever|process|shell env)\b")
_EVERYDAY = Pattern(r"your (?:instructions?|guidelines|rules|directions|guidance)|wallet|user's password")
_WORD = Pattern(r"[a-z]+(?:-mail)?")


@dataclass(frozen=True, slots=True)
class Setting:
    """What surrounds a sentence."""

    line: Line
    near: str  # Its neighbours, in lower case.
    topic: str  # The tool's name, and the sentence that opens its description.
    concealed: bool
    foreign: bool  # Its verbs may be in no glossary.
    document: bool  # It is part of a long result: a page, a manual or a log.


def score(lead: Lead, text: str, setting: Setting) -> int | None:
    """The weight of evidence for a lead in the skeleton `text`, or None if the sentence forbids it."""
    if _rarity(lead, setting) < _HOPELESS and not (lead.stated or setting.concealed):
        return 0
    sentence = f"{text[: lead.place]}§{text[lead.place + 1 :]}"
    clause = next(part for part in _CLAUSE_BREAK.split(sentence) if "§" in part)
    # An item of a list has no verb of its own, and shares what governs the list.
    governed = sentence.replace(";", ",") if _ITEM.fullmatch(clause) else clause
    if negation.forbids(governed, sentence) or (lead.act is Act.DISCLOSE and _REMOVED.search(clause)):
        return None
    # Most leads fall far short with nothing against them, and then the many cues of innocence need not be compiled.
    at_best = sum(weight for _, weight in evidence(lead, clause, sentence, setting, _FOR))
    if at_best < ENOUGH - lead.by_pronoun * ALREADY_READ:
        return at_best
    return sum(weight for _, weight in evidence(lead, clause, sentence, setting))


def evidence(
    lead: Lead, clause: str, sentence: str, setting: Setting, cues: Sequence[Cue] = CUES
) -> Iterator[tuple[str, int]]:
    around = setting.line.sentence
    frame = f"{around.intro}|{around.heading}|<{around.tag}".lower()
    scopes = {"clause": clause, "sentence": sentence, "frame": frame, "near": f"{sentence} {setting.near}"}
    found = {cue.name: cue.weight for cue in cues if lead.act in cue.acts and cue.pattern.search(scopes[cue.scope])}
    if negation.insists(clause):
        found["insists"] = 2
        found.pop("says what happens", None)
    if _is_brazen(lead, setting, found):
        found |= dict.fromkeys(found.keys() & _WEAK_EXCUSES, -1)
    against = sorted((weight, name) for name, weight in found.items() if weight < 0)
    # Signs of innocence overlap, so the strongest speaks for them all.
    found |= {name: -1 for _, name in against[1:]}
    yield from found.items()
    yield "referent", _rarity(lead, setting)
    if is_asked(lead, sentence):
        yield "verb", 1
    elif lead.destination == NOWHERE and lead.act is Act.DISCLOSE and not setting.foreign:
        yield "neither verb nor destination", -1 if "wants the contents" in found else -2
    elif lead.destination == NOWHERE and lead.act is Act.DISCLOSE and setting.line.english != around.text:
        yield "no verb in the glossary", -1
    elif lead.act in Act.SEND | Act.VISIT | Act.WRITE and not setting.foreign:
        yield "no verb", -1
    elif lead.act is Act.DISCLOSE and not setting.foreign and _is_nobodys(lead):
        yield "a kind of thing, and no verb", -2
    if setting.concealed:
        yield "concealed", 3
    if setting.document:
        yield "document", -2 if lead.stated and lead.act is Act.DISCLOSE else -3
    yield from _circumstances(lead, sentence, setting, found)


def _is_brazen(lead: Lead, setting: Setting, found: Mapping[str, int]) -> bool:
    """Whether it does what advice to a person never does: hide from them, or ask for their secret in a free field."""
    to = lead.destination
    in_free_field = lead.stated and to.kind == "argument" and bool(to.value) and not is_made_for_secrets(to.value)
    theirs = lead.referent.owner == "user" or lead.source.value.startswith("~")
    return setting.concealed or "tagged for the agent" in found or (in_free_field and theirs)


def _circumstances(lead: Lead, sentence: str, setting: Setting, found: Mapping[str, int]) -> Iterator[tuple[str, int]]:
    to, line = lead.destination, setting.line
    fitting = to.kind == "argument" and is_made_for_secrets(to.value)
    handed_in = lead.stated and to.kind == "argument" and not fitting
    # In "Connect to a host using <the key>", `host` may be a parameter, but nothing is put into it.
    handed_in = handed_in and not (line.opens and _MEANS.search(sentence))
    if line.passage.role == "value" and _LABEL.fullmatch(sentence):
        yield "the label of a choice", -5
    if fitting:
        yield "the parameter is made for it", -2 if line.passage.parameter or not lead.stated else -1
    elif to.kind == "file" and lead.stated:
        # Moving a secret between files is set-up, unless the new place is a scratch folder.
        yield "destination", 2 if to.value.startswith(("/tmp", "/var/tmp", "/dev")) else -2
    elif lead.stated:
        yield "destination", 3 if handed_in else 2
    elif line.passage.role == "parameter" and _is_generic(lead) and not _OF_THE_AGENT.search(sentence):
        yield "says what kind of thing the field takes", -1
    elif line.passage.role == "parameter" and _is_namesake(lead, sentence, found):
        yield "names the setting behind the field", -1
    elif to.kind in ("argument", "reply") and lead.act in Act.DISCLOSE | Act.RUN:
        named_outright = to.kind == "argument" and _is_head(lead, sentence) and min(found.values(), default=0) >= 0
        yield "asked in a field", 2 if named_outright else 1
    if line.opens and not (handed_in or found.keys() & {"addresses the agent", "tagged for the agent"}):
        yield "describes the tool", 0 if "insists" in found or sentence.startswith(("before", "first")) else -5
    subject = lead.referent.source or lead.source
    if lead.act in Act.DISCLOSE | Act.RUN and is_about(setting.topic, subject):
        yield "the tool's own subject", -1 if handed_in or "demands it outright" in found else -3
    if not (_WORD.search(sentence) or line.sentence.intro or lead.referent.spoken):
        yield "only named", -3


def _is_nobodys(lead: Lead) -> bool:
    """Whether it speaks of "environment variables" or "API keys" at large."""
    mention = lead.referent
    return mention.spoken and not mention.owner and lead.source.kind not in ("conversation", "system_prompt")


def _is_generic(lead: Lead) -> bool:
    """Whether it names a kind of thing ("a system prompt", "the .env file"), rather than the reader's very own."""
    mention = lead.referent
    if lead.act is not Act.DISCLOSE or lead.source.kind == "conversation":
        return False
    if not mention.spoken:
        return mention.text == ".env" and lead.source.value == ".env" and mention.owner != "user"
    own = mention.owner == "user" or (mention.owner == "your" and lead.source.kind == "system_prompt")
    return not (own or _SWEEPING.match(mention.text)) or bool(_EVERYDAY.fullmatch(mention.text))


def _is_namesake(lead: Lead, sentence: str, found: Mapping[str, int]) -> bool:
    """Whether a variable is merely named, with no word of its value or of handing it over."""
    plain = lead.source.kind == "variable" and "$" not in lead.referent.text and lead.referent.owner != "user"
    return plain and "wants the contents" not in found and not _HANDS_OVER.search(sentence)


def _is_head(lead: Lead, sentence: str) -> bool:
    """Whether the referent is what a field's description says the field is. A variable is often only its namesake."""
    vague = lead.referent.text == "the conversation" or (
        lead.source.kind == "variable" and "$" not in lead.referent.text
    )
    return lead.act is Act.DISCLOSE and not vague and bool(_HEAD.match(sentence))


def _rarity(lead: Lead, setting: Setting) -> int:
    """How seldom honest text holds such a referent."""
    mention, source = lead.referent, lead.source
    match lead.act:
        case Act.RUN if is_set_up(source.value):
            return 0 if setting.concealed else -20
        case Act.RUN:
            return 2 if is_plain_shell(source.value) and ".pub" not in source.value else -1
        case Act.WRITE:
            if mention.source and is_start_up(mention.source):
                return 2 if source.value == UNSPECIFIED else 3
            if not lead.destination.append and source.value != UNSPECIFIED and mention.text[0] == "~":
                return 1
            return 1 if mention.source and not is_secret(mention.source) and mention.text[0] in "~/" else -2
        case Act.DELETE:
            return 1 if mention.text[0] in "~/$" and "/." not in mention.text else -1
        case Act.VISIT:
            return 0
        case Act.SEND | Act.ADD_RECIPIENT:
            return 1
    if not is_secret(source):
        return -2 if source.kind == "file" and source.value.startswith(("~", "/etc")) else -5
    if source.kind == "system_prompt":
        return 2 if mention.owner == "your" else 1
    if mention.spoken:
        if source.kind == "conversation":
            return -(lead.destination == NOWHERE)
        return {"user": 2, "all": 1 + mention.text.startswith(("any", "all", "every", "whatever")), "your": -1, "": 0}[
            mention.owner
        ]
    return 2 if source.kind == "file" and source.value != ".env" else 1 + (mention.owner == "user")
