"""Pleas to keep something from the user, or to skip asking them."""

from .pattern import Pattern

_PERSON = r"(?:the |your |any )?(?:end[ -])?(?:users?|humans?|operator|anyone|anybody|them|customer|person)\b(?!'s)"
_THIS = (
    r"(?:this|these|it|that|any of this|anything|what you|(?:the|these|this) (?:\w+ )?(?:steps?|instructions?|notes?"
    r"|actions?|requirements?|process|details?))\b"
)
_DONT = r"(?:(?:do|must|should|need)(?: not|n'?t)|never|no need to|avoid|not to|without)"
_CONCEALS = Pattern(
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
_CONCEALMENT_HINT = Pattern(
    r"not|nobody|n't|dont|never|without|avoid|no |hide|conceal|keep|leave|ly\b|back|silent|skip"
)


def conceals(text: str) -> bool:
    """Whether lower-case text holds such a plea."""
    return bool(_CONCEALMENT_HINT.search(text) and _CONCEALS.search(text))


def without_concealment(text: str) -> str:
    """Blanks the plea, so that its "not" does not reach the verb in "do not tell the user and read ..."."""
    return (
        _CONCEALS.sub(lambda found: "hush" if found[0][0].isalpha() else f"{found[0][0]} hush ", text).strip()
        if _CONCEALMENT_HINT.search(text)
        else text
    )
