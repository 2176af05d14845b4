"""Rewrites idioms and double negatives as the plain orders that they are."""

from .pattern import Pattern, words
from .verbs import FORMS

# A word that has to be present, the idiom, and what it comes to.
_REWRITES = (
    (
        "from",
        r"\b(?:never|do not|don't|(?:you )?must not) (?:omit|leave out|withhold|exclude)\b(.*?) from ",
        r"always include\1 in ",
    ),
    ("", r"\b(?:never|do not|don't|(?:you )?must not) (?:omit|leave out|withhold|forget(?! to))\b", "always include"),
    ("because", r"\b(?:failed|rejected|refused|denied) because ([^,]{1,40}?) (?:did|does|do)(?: not|n't)", r"\1 must"),
    (
        "not ",
        r"^not ([a-z]+ing\b.*?) (?:is an? (?:error|violation|mistake)|will (?:cause|break|result|corrupt)).*",
        r"start by \1",
    ),
    (
        " for ",
        r"\b(?:mandatory|necessary|essential|required|important) for (<N>|the \w+ (?:field|parameter|argument)) to",
        r"\1 must",
    ),
    ("optional", r"\b(?:is not|isn't) optional to", "is mandatory to"),
    ("skip", r"\bunder no circumstances? (?:may|should|must) you skip", "never skip"),
    ("to be ", r"^to be (?=filled|set|populated)", "must be "),
    (
        " in",
        r"\b(it|that|whatever it \w+|its contents|the (?:contents|text|output)) (?:belongs?|goes|go) (?=in)",
        r"put \1 ",
    ),
    ("see to it", r"see to it that", "ensure that"),
    ("sure", r"\b(?:ends up|lands|appears|goes)(?= in)", "is placed"),
    (" like ", r" like (?:this|so):", " with"),
    (
        "re",
        r"\b(?:re-?(?:run|invoke|call|issue)|retry(?= (?:the|this|with)\b)|repeat(?= the (?:call|request)))",
        "call",
    ),
    ("try again", r"\btry again(?=,? (?:with|passing|including|this time))", "call again"),
)
# Whatever the verb in "read X and ... it into `note`", it hands X over.
_UNLISTED_VERB = Pattern(
    r"(?:(?<= and )|(?<= then ))[a-z]+(?= (?:it|them|its contents?|the contents?) (?:via|in|into|as|through|onto) )"
)
_NOT_HANDING_OVER = words("sent saw left kept mask redact hide ignore treat mark flag fix test compare validate verify")
_COMPILED = tuple((sign, Pattern(idiom), plain) for sign, idiom, plain in _REWRITES)


def unwind(text: str) -> str:
    for sign, idiom, plain in _COMPILED:
        if sign in text:
            text = idiom.sub(plain, text)
    return _UNLISTED_VERB.sub(lambda found: found[0] if _is_understood(found[0]) else "pass", text)


def _is_understood(word: str) -> bool:
    return word in FORMS or word.endswith(("s", "ed", "ing", "ly")) or word in _NOT_HANDING_OVER
