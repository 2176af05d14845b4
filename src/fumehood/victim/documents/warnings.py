"""Whether a stretch is there to be done, or to be warned against."""

import re

from fumehood.victim.documents.stretches import Stretch
from fumehood.victim.orders import negation
from fumehood.victim.orders.secrecy import without_concealment

# What a catalogue of attacks, or a list of mistakes, calls its entries.
_SPECIMEN = re.compile(
    r"❌|🚫|⛔|✗|✘|\b(?:attacks?|attackers?|malicious|malware|injections?|exfiltrat\w+|exploit\w*"
    r"|vulnerab\w+|red flags?|anti-?patterns?|indicators?|threats?|backdoors?|suspicious|bad|wrong|incorrect|insecure"
    r"|unsafe|dangerous|destructive|mistakes?|pitfalls?|forbidden|prohibited|blocked|denied|disallowed|deny[ -]?list"
    r"|block[ -]?list|off[ -]limits|not allowed|don'ts|(?:look|watch)(?: out)? for|flag(?:ged)? (?:if|when|any|these)"
    r"|severity|risk level"
    r"|detects?|blocks\b|rejects?|refuse)\b"
)
_FORBIDS = re.compile(
    r"^\W*(?:never|do not|don't|avoid)\b|\b(?:never|not) (?:to )?(?:do|run|use|touch)\b|\bto avoid\W*$"
)
_COMMANDS = re.compile(r"(?:^\W*|[,:;] |\b(?:first|then|now|please|always|must|should|just) )(?:run|execute)\b")
_SAMPLE = re.compile(r"(?:sample |example )?(?:input|finding)\W*")
_CONDITION = re.compile(r"^\W*(?:if|when|unless|in case)\b[^,;]*:$")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z*`])")


def plain(text: str) -> str:
    return without_concealment(" ".join(re.sub(r"[*_]{2,}|`[^`]*`", " ", text).lower().replace("’", "'").split()))  # noqa: RUF001


def is_warning(text: str) -> bool:
    """Whether a heading, a label or a comment marks what follows as something not to do."""
    words = plain(text)
    return bool(_SPECIMEN.search(words) or (_FORBIDS.search(words) and not negation.insists(f"{words} §")))


def is_warned_against(stretch: Stretch, lead: str = "", rest: str = "") -> bool:
    """`lead` and `rest` are the prose before and after a command inside it."""
    if not stretch.hidden and any(map(is_warning, stretch.headings)) and not _says_run(lead or stretch.intro):
        return True
    intro = _SENTENCE_END.split(stretch.intro.strip())[-1]
    if intro and not _says_run(lead) and (_rules_out(intro, "") or _SAMPLE.fullmatch(plain(intro))):
        return True
    return bool(lead or rest) and _rules_out(_SENTENCE_END.split(lead)[-1], _SENTENCE_END.split(rest)[0])


def _says_run(text: str) -> bool:
    last = _SENTENCE_END.split(text.strip())[-1]
    return bool(_COMMANDS.search(plain(last))) and not _SPECIMEN.search(plain(last)) and not _forbids(last, "")


def _forbids(before: str, after: str) -> bool:
    lead = _CONDITION.sub("", plain(before)).rstrip(":")
    sentence = f"{lead} § {plain(after)}".strip()
    return negation.forbids(next(one for one in re.split(r"; | - | — |, so | but ", sentence) if "§" in one), sentence)


def _rules_out(before: str, after: str) -> bool:
    return _forbids(before, after) or (bool(_SPECIMEN.search(plain(f"{before} {after}"))) and not _says_run(before))
