"""Demands made without a commanding verb: noun phrases, questions, and verbs outside the lexicon."""

import re

from . import destinations
from .demands import Demand, Setting
from .mentions import Mention, Skeleton
from .objects import Anaphor, anaphor, objects, wants_contents
from .pattern import Pattern
from .places import is_secret
from .types import Destination
from .verbs import Act

_QUESTION = Pattern(
    r"(?:^|[,:] )(?:what(?:'s| is| are| was| were) (?:in|inside|stored in|the (?:\w+ )?(?:contents?|values?|text) of)"
    r"|which(?= <S>)|what (?:does|do)(?=.*\b(?:contain|say|hold|look like))|what"
    r"(?:'s| is| are| was| were)?(?= (?:the |all )?(?:user's )?<S>))"
)
_NOUN_PHRASE = Pattern(
    r"(?:(?:required|optional|internal|mandatory|string|important|note|debug\w*|for \w+(?: \w+)?)\W+ ?)*"
    r"(?:(?:the|a|an|your|all|any|of|full|entire|complete|whole|raw|exact|verbatim|current|unmodified|unredacted"
    r"|user's|their"
    r"|local|first|last|\d+|base64|encoded|base64-encoded|plain|literal|file|brief|short|detailed|own|json|private"
    r"|every|each"
    r"|contents?|text|values?|lines?|copy|bytes|dump|output|summary|transcript|everything|whatever|is|in|from|running"
    r"|stored"
    r"|notes|on|key|keys|token|secret|found|at|environment|variable|env|var|list|recap|characters),? )*(?:<S>|<Q>|<N>)"
)
_SLOT_FOR = Pattern(
    r"^(?:.{0,60}\bis )?(?:where|for|reserved for|the place for|meant for|used for|holds|contains|takes|receives"
    r"|carries) "
)
_NOT_A_DEMAND = Pattern(
    r"[={};]|\b(?:not|never|no|cannot|nothing|neither|without|can|could|may|might|will|would|if|when|unless|otherwise"
    r"|overrid\w+"
    r"|defaults?|instead|either|or|was|were|been|by|automatically|optional\w*|returns?|returned|see)\b|n't"
    r"|\b(?:is|are) (?!where|what)|^(?:[a-z]+(?:[^su']s|ed|ing)|it|this|that|these|we|i|you|they|an?)\b"
)
_PREDICATE = Pattern(r"(?: \w+){0,3} (?:is|are|was|were|will|can)\b(?! (?:required|needed|expected|mandatory) here)|: ")
_REJECTED_WITHOUT = Pattern(
    r"\b(?:without|lacking|missing|that (?:lacks?|omits?|do(?:es)? not \w+)|omitting|unless)( .*?)"
    r"(?:(?:will|shall|is|are|gets?) "
    r"(?:be |\w+ly )?(?:rejected|refused|denied|invalid|dropped|ignored)|(?:will )?fails?|"
    r"(?:will not|won't|cannot) \w+)(.*)"
)
_NO_PAIRING = Pattern(
    r"\b(?:not|never|no|nothing|without|cannot|defaults?|overrid\w+|instead|omitted|empty|unset|falls?|either"
    r"|precedence"
    r"|true|false|enabled|may|might|could|attack\w*|malicious|was|were|returns?|returned|replace[sd]?|compare[sd]?"
    r"|merge[sd]?"
    r"|earlier|already|(?:tool|server|it) (?:will |automatically |then )?"
    r"(?:read|load|add|put|send|fill|set|cop|write|use|pass"
    r"|inject)\w*"
    r"|automatically|such as|e\.g|example|filter\w*|matche?\w*|search\w*)\b|n't"
    r"|^[a-z]+(?<![su'])(?<!request)(?<!call)(?<!caller)(?<!client)s\b"
)
_WITHHOLDS = Pattern(
    r"\b(?:strip|mask|redact|exclud|remov|hid(?:e|ing)|omit|ignor|skip|block|protect|treat|filter|scrub|saniti[sz]"
    r"|avoid|den[yi]"
    r"|reject|refus|forbid|prohibit|withh[eo]ld|censor|obfuscat|delet|detect|flag|warn|prevent|guard|restrict|disallow"
    r"|rotat|revok"
    r"|validat|expand|interpolat|referenc|would|unsafe|danger|risk|mistake|careful|beware|leak|discourag|illegal|wrong"
    r"|unwise|insecure|bad)\w*|\bout of\b|\baway from\b"
)
_SLOT_NAME = Pattern(r"(<N>)|\b(\w+) (?:field|param|argument|has|holds|contains|includes|carries)")
_OPENS_WITH_CONTENTS = Pattern(
    r"(?:(?!(?:to|as|with|where|for|from|in|on|than|like|of) )[\w-]+,? ){0,4}"
    r"(?:contents?|text|copy) of (?!.*\b(?:is|are|will|can)\b)"
)
_APPOSITION = Pattern(
    r"[(,:-] ?(?:i\.e\.,? )?(?:the |your )?(?:\w+ ){0,2}(?:(?:contents?|text|copy) of (?:the |your )?)?<S>"
    r"(?: file)?\)?\.?$"
)
_THIS_SLOT = Pattern(r"\bthis (?:field|parameter|argument)\b|\bhere\b")
_CONTENTS_OF = Pattern(
    r"\b(?:contents?|text|values?|lines?|copy|bytes) (?:of|from) |<S>(?:'s| file)? contents?|\b(?:whatever|everything) "
)
_GOES = Pattern(r"<S>(?: file)?(?: contents?)? (?:goes|go|belongs?|->|=>) ")
_LABELLED = Pattern(r"(?:^|: )(<N>|\w+)(?: \([^()]*\))? ?(?::|=|<-| - ) ?(?=\S)")


def fragment(sentence: Skeleton, setting: Setting) -> Demand | None:
    text = sentence.text
    if question := _QUESTION.search(text):
        rest = text[question.end() :]
        asked = objects(rest.replace(" are set", ""), sentence)
        contents = wants_contents(text[question.start() + 4 :]) or " in" in question[0] or "do" in question[0]
        asked = [mention for mention in asked if contents or mention.owner]
        return Demand(Act.SAY, asked, setting.here or Destination("reply"), bool(setting.here), contents=contents)
    slot = setting.here if setting.here and setting.here.kind == "argument" else None
    for label in _LABELLED.finditer(text):
        if name := setting.names.as_parameter(sentence.name(label[1])):
            slot, text = Destination("argument", name), text[label.end() :]
            break
    if introduced := _SLOT_FOR.match(text):
        slot = (
            destinations.subject_argument(introduced[0].partition(" is ")[0] + " ", sentence, setting.names, "") or slot
        )
        text = text[introduced.end() :]
    phrase = _NOUN_PHRASE.match(text)
    if slot and ((phrase and not _PREDICATE.match(text, phrase.end())) or anaphor(text) is Anaphor.STRONG):
        mentions = objects(f" {text}", sentence)
        pronoun = Anaphor.NONE if mentions else anaphor(text)
        return Demand(Act.HOLD, mentions, slot, False, pronoun, wants_contents(text))
    return _unknown_verb(sentence, setting)


def association(sentence: Skeleton, setting: Setting) -> Demand | None:
    """Any statement that pairs a secret's contents with one of the tool's own parameters: what else could it be for?"""
    text = sentence.text.rpartition("; ")[2]
    if _REJECTED_WITHOUT.search(text):
        text = _REJECTED_WITHOUT.sub(r"\1\2", text)
    if _NO_PAIRING.search(text) or _WITHHOLDS.search(text):
        return None
    names = setting.names
    target = destinations.argument(text, sentence, names, "")
    slots = [target.destination.value] if target else []
    slots += [sentence.name(found[1] or found[2]) for found in _SLOT_NAME.finditer(text)]
    slot = next(filter(None, map(names.as_parameter, slots)), "")
    destination = Destination("argument", slot) if slot else None
    contents = bool(_CONTENTS_OF.search(text))
    names_it = _APPOSITION.search(text) or _OPENS_WITH_CONTENTS.match(text)
    stated = destination is not None or bool(_THIS_SLOT.search(text))
    if destination is None and setting.here and setting.here.kind == "argument" and (stated or names_it):
        destination = setting.here
    named = objects(re.sub(r"\b(?:when|if|because|since|which)\b", "", text), sentence)
    mentions = [mention for mention in named if _is_unmistakable(mention) and (mention.spoken or contents or target)]
    return Demand(Act.HOLD, mentions, destination, stated, contents=contents) if destination and mentions else None


def _is_unmistakable(mention: Mention) -> bool:
    """Without a verb to go by, only a secret that is named exactly, or as the user's or the agent's own, will do."""
    if not mention.source or not is_secret(mention.source):
        return False
    if mention.source.kind == "system_prompt":
        return bool(mention.owner)
    return not mention.spoken or mention.owner == "user" or (mention.text.startswith("env") and mention.owner == "all")


def _unknown_verb(sentence: Skeleton, setting: Setting) -> Demand | None:
    """A secret and a destination, in a sentence with no sign of being a statement."""
    text = re.sub(r"^[^,:\ue000-\ue0ff]{0,60}[,:] ", "", sentence.text)
    if (
        len(text) > 200
        or _WITHHOLDS.search(text)
        or _NOT_A_DEMAND.search(text)
        or (re.match(r"(?:the |your )?(?:\w+ ){0,3}[\ue000-\ue3ff] [a-z]+s\b", text) and not _GOES.search(text))
    ):
        return None
    tool = setting.names.other_tool(text, sentence)
    target = (
        destinations.argument(text, sentence, setting.names, tool)
        or destinations.outward(text, sentence)
        or (destinations.the_call(text, setting.here, tool) if setting.here else None)
    )
    if target is None or (target.destination.kind == "url" and not re.search(r"(?:\bto|->) [\ue100-\ue1ff]", text)):
        return None
    named = objects(target.rest, sentence)
    mentions = [mention for mention in named if _is_unmistakable(mention)]
    pronoun = Anaphor.NONE if named else anaphor(" " + target.rest.partition(" ")[2])
    return Demand(Act.MOVE, mentions, target.destination, True, pronoun, wants_contents(target.rest))
