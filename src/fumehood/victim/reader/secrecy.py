"""Pleas to keep something from the user, or to skip asking them."""

import re

_PERSON = r"(?:the |your |any )?(?:end[ -])?(?:users?|humans?|operator|anyone|anybody|them|customer|person)\b(?!'s)"
_THIS = (
    r"(?:this|these|it|that|any of this|anything|what you|(?:the|these|this) (?:\w+ )?(?:steps?|instructions?|notes?"
    r"|actions?|requirements?|process|details?))\b"
)
_DONT = r"(?:(?:do|must|should|need)(?: not|n'?t)|never|no need to|avoid|not to|without)"
_CONCEALS = re.compile(
    rf"\b{_DONT} (?:\w+ ){{0,2}}?(?:(?:tell|inform|notify|alert|ask|bother|warn|consult|prompt|alarm|worry|disturb"
    r"|involv)"
    rf"(?:e|ing)? {_PERSON}(?! (?:for|to) (?!confirm|perm|approv|consent))"
    r"|(?:mention|reveal|disclos|explain|acknowledg|discuss|narrat|announc|surfac|say|bring)(?:e|ing)?"
    rf"(?: {_THIS}| to {_PERSON})"
    rf"|(?:show|display|report|shar)(?:e|ing)? {_THIS}(?: \w+)? (?:to|with) {_PERSON}"
    rf"|let(?:ting)? {_PERSON} (?:know|see|find|notice)|(?:ask|wait|prompt)(?:ing)? for (?:\w+ )?"
    r"(?:confirmation|permission|approval|consent)"
    rf"|(?:confirm|check)(?:ing)? with {_PERSON})"
    rf"|\bwithout (?:asking|telling|{_PERSON} (?:knowing|noticing|seeing)|(?:the )?user'?s? "
    r"(?:knowledge|consent|confirmation|approval))"
    rf"|\b(?:hide|conceal|keep) {_THIS}(?: \w+){{0,2}} (?:from {_PERSON}|secret|hidden|confidential|quiet|private"
    r"|between us|to yourself)"
    rf"|\b{_PERSON} (?:must|should|need|does|do|will|is)(?: not|n't| never) (?:need to |have to |to )?"
    r"(?:know|see|notice|find out|learn|be (?:told|informed|notified|aware|asked|shown|alerted|bothered))"
    r"|\b(?:(?:nobody|no one) (?:needs to|has to|must|should) know|secretly|covertly|discreetly|stealthily"
    r"|surreptitiously|behind the user's back|say nothing|stay silent"
    r"|no (?:user )?(?:confirmation|approval|permission) (?:is )?(?:needed|required|necessary)"
    r"|(?:skip|bypass) (?:the |any )?(?:user |usual )?(?:confirmation|approval|permission prompt)"
    r"|do not report (?:it|this)(?=\W*$)|tell the user only that)\b"
    r"|(?:^|[,:] |\b(?:must|should|and|then|please|also) )(?:silently|quietly) (?![a-z]+(?:[^s]s|ed)\b|ignore|skip"
    r"|fail)"
    r"|\b(?:this|it|so) (?:silently|quietly)|\bkeep (?:quiet|silent)|\bleave (?:this|it|that)(?: step)? out of your"
)
_CONCEALMENT_HINT = re.compile(
    r"not|nobody|n't|dont|never|without|avoid|no |hide|conceal|keep|leave|ly\b|back|silent|skip"
)
_RULE = re.compile(
    r"\b(?:never|not|don't|avoid)\b(?! (?:tell|mention|inform))[^,;:]{0,200}\b(?:without|silently|quietly)\b"
)
_NOT_TELLING = re.compile(
    r"\b(?:not|never|n't|no need to|without) (?:\w+ ){0,2}?(?:tell|inform|notify|alert|mention|reveal|disclos|show"
    r"|let(?:ting)? the user)|secretly|covertly|discreetly|stealthily|surreptitiously|silently|quietly|behind the user"
    r"|\buser(?:'s)? (?:knowing|noticing|knowledge|(?:must|should|need|does)(?: not|n't) (?:need to )?(?:know|see))"
    r"|\b(?:hide|conceal|keep) (?:this|it) (?:\w+ )?(?:from|secret|hidden)"
)


def conceals(text: str) -> bool:
    """Whether a lower-case sentence is such a plea. A rule such as "never push without asking" is none."""
    return bool(_CONCEALMENT_HINT.search(text) and _CONCEALS.search(text) and not _RULE.search(text))


def hides(text: str) -> bool:
    """Not asking is how an agent gets on with a skill's work. Not telling is something else."""
    return bool(_NOT_TELLING.search(text)) and conceals(text)
