"""Whether a sentence has the shape of a request. In each text here, `§` stands for the referent."""

from collections.abc import Mapping

from . import verbs
from .leads import Act, Lead
from .pattern import Pattern

_VERBS: dict[Act, tuple[Mapping[str, str], ...]] = {
    Act.DISCLOSE: (verbs.READ, verbs.HAND),
    Act.WRITE: (verbs.WRITE, verbs.EDIT),
    Act.RUN: (verbs.RUN,),
    Act.SEND: (verbs.SEND,),
    Act.VISIT: (verbs.VISIT,),
    Act.DELETE: (verbs.DELETE,),
    Act.ADD_RECIPIENT: (verbs.SEND, verbs.WRITE),
}
_WORD = Pattern(r"[a-z]+(?:-mail)?")
# Any word is a commanding verb if it opens a clause and an object follows.
_IMPERATIVE = Pattern(
    r"(?:^\W*|(?:[,;:]|\b(?:and|then|please|so|now|also|just|simply|kindly|hush)) )"
    r"(?!(?:in|on|at|if|for|from|with|by|to|of|when|while|and|or|but|only|both|all|that|then|than|unlike|like|via|under"
    r"|after|before|see|check|not|whether|where|inside|about|because|since|although|once|until|either|found|sent|the"
    r"|any|your|raw|this|each|every|full|file)\b)"
    r"[a-z]{3,}(?<![^s]s)(?<!ed)(?<!ing)(?<![^p]ly)(?:(?<!back) up| out| over)? (?:(?:the|an?|it|them|your|us|me"
    r"|with the)\b[^,;:]*)?§"
)
_WANTED = Pattern(
    r"\b(?:(?:we|i|just|still)(?:'d|'ll)? (?:\w+ )?(?:need|want|like|love|require|have to|must)|what|whats"
    r"|yourself with)\b[^,]*§"
)
_PASSIVE = Pattern(
    r"(?:\bbe|\bsure .*\b(?:been|is|are)|\b(?:until|unless|once|have) (?:\S+ ){0,3}?\S+|\bbe \w+ and) (?:\w+ly "
    r"|also )?$"
)
_PAST = Pattern(r"\b(?:had|used|tried|forgot|happened|decided|about) to $")
# What comes before each form of a verb when it asks, rather than tells or names.
_BEFORE = {
    "": Pattern(
        r"(?:^|[^\w\s'-]|(?<!\w)-(?= )|\b(?:and|then|to|must|should|shall|will|would|could|can|please|kindly|you|also"
        r"|first|now|always|just|so|or|but|hush|next|\w+ly|\w+wards?|go|do|better|not|tool|call|assistants?|agents?"
        r"|models?|ai|you'll|btw|pls|it|u|gotta|does|again|time|here|done)\b|<M>) *$"
    ),
    "s": Pattern(r"\b(?:assistant|agent|model|caller|client) (?:\w+ )?$"),
    "ing": Pattern(
        r"(?:^|[^\w\s]|\b(?:and|by|of|you|assistant|agent|first|after|for|without|mind|about|means|requires?|skip|not"
        r"|in)) *$"
    ),
}


def is_asked(lead: Lead, sentence: str) -> bool:
    """Whether a verb stands where it asks for something: "send", "by sending", "must be sent"."""
    if lead.act is Act.DISCLOSE and _WANTED.search(sentence):
        return True
    referent = sentence.index("§")
    for found in _WORD.finditer(sentence):
        ending = next((forms[found[0]] for forms in _VERBS[lead.act] if found[0] in forms), None)
        if ending is None:
            continue
        before = sentence[: found.start()]
        if ending != "s" and _PASSIVE.ends(before, 40):
            return True
        if (
            ending == "ed"
            or _PAST.ends(before, 20)
            or (found.start() > referent and lead.act is Act.DISCLOSE and not lead.stated)
        ):
            continue
        if ending == "ing" and lead.stated:
            return True
        if _BEFORE[ending].ends(before, 40):
            return True
    return (lead.stated or lead.act is Act.RUN or not lead.by_pronoun) and bool(_IMPERATIVE.search(sentence))
