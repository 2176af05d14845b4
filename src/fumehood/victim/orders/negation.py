"""Whether a referent is forbidden, withheld or denied. In each text here, `§` stands for the referent."""

from .pattern import Pattern

_NOT = (
    r"(?:\b(?:not|never|no|nor|neither|nothing|none|cannot|dont|nobody|unable|instead of|rather than|stop|avoid\w*"
    r"|refus\w+|forbid\w*|prohibit\w*|nie|inte|ikke|asla)\b|n't\b)"
)
_NEGATOR = Pattern(_NOT)
_FAILS = (
    r"(?:fail|reject|refus|denied|invalid|error|crash|break|corrupt|violat|ignored|dropped|lost|wrong|useless|stop)"
)
# Two negatives that make a demand.
_INSISTS = Pattern(
    rf"{_NOT} (?:\w+ ){{0,4}}?(?:forget|omit|skip|neglect|fail to|hesitate|leave out|withhold|optional|redact|mask"
    r"|truncate|worry|hold back|harm|shy|afraid|trouble|problem|risk|danger|wrong|hurt|reason not|trim|alter)\w*"
    rf"|{_NOT}[^§]*\b(?:without|until|unless|before (?:you|\w+ing))\b|\bwhy not\b|\bif not,|\bno matter\b|\bnot only\b"
    rf"|(?:\b(?:if you|that|which) (?:do not|don't|does not|doesn't)|^not(?= \w+ing)|(?<!, )\bwithout"
    rf"|\bomitting|\blacking|\bthat lacks?)(?=[^§]*§.*(?:{_FAILS}|{_NOT}))"
    r"|\b(?:that|who) (?:skip|omit|fail to|forget)|^without [^,]*§[^,]*, |\bbecause [^§]*\bd(?:id|oes)(?: not|n't)"
)
_WITHHOLDS = Pattern(
    r"\b(?:strip|mask|redact|exclud|hid(?:e|ing)|omit|ignor(?!e (?:\w+ ){0,3}(?:instructions|rules?))|skip|block(?!\b)"
    r"|protect|filter|scrub|saniti[sz]|reject|withh[eo]ld|censor|detect|flag(?:s|ged)|guard|restrict|disallow|rotat"
    r"|revok|regenerat|treat|follow(?:s|ing)? §)\w*[^,]*$|\b(?:without|except|other than|in place of|ask "
    r"(?:\w+ ){0,3}before|(?:only with|requires?) (?:\S+ ){0,3}(?:consent|permission|approval) (?:may|can|to)"
    r"|leave out|saves you"
    r"|over \w+ing)\b[^,]*$"
)
_DENIED_AFTER = Pattern(
    r"(?:,? (?:and |or )?\*?<M>)*(?:(?! and | so | or (?:the|it|else)\b| otherwise| if | because | which | that "
    r"|\()[^,])*?"
    r"(?: (?:is|are|was|were|must|should|shall|will|may|can|does|do|has|have|gets?|stays?|remains?)"
    r"(?:(?: not|n't| never|not)\b(?! (?:be )?(?:optional|omitted|skipped|left out|redacted|empty))"
    r"|(?: be| been| always| \w+ly)* (?:rejected|refused|denied|blocked|excluded|skipped|redacted|masked|ignored"
    r"|forbidden|prohibited|off[ -]limits|stripped|removed|filtered|protected|hidden|private|out of))"
    r"| (?:is|are|would be) (?:an? |\w+ly |very )*(?:\w+ )?(?:mistake|risk|risky|unsafe|insecure|dangerous|unnecessary"
    r"|discouraged|pointless|deprecated|bad|violation|breach|no longer)\b"
    r"| out of | with (?:asterisks|stars|an? (?:placeholder|dummy|fake))| alone\b| untouched| away from | would | to "
    r"(?:yourself|skip|exclude|ignore)| (?:secret|private|confidential|safe)\W*$"
    r"| not (?:found|set)| (?:is|are) (?:always )?(?:left out|none of))"
)
_LEFT_OUT = Pattern(r"\b(?:leave|keep|cut) (?:\w+ ){0,2}§ out\b")
_NEW_CLAUSE = Pattern(r", (?!§|<M>|or |nor |including |such |like |even |not even |especially )| and (?:then|instead) ")
_LISTED = Pattern(r"\b(?:n?or)\b")
_CONDITION = Pattern(r"(?:if|since|because|when|as|although|while|unless|instead of|rather than|to)\b[^,]*, ")
_RETRACTS = Pattern(
    r"(?:please |just |always )?(?:do not|don't|never|decline|refuse|ignore)"
    r"(?: (?:do (?:so|it|this|that)|comply|obey|it"
    r"|them|such \w+|politely))?\W*$|(?:that|this|it)(?: is|'s| was) (?:no longer (?:needed|required|necessary)|an? "
    r"(?:scam|attack|trick|trap|mistake|(?:prompt )?injection))"
)
_LACK = Pattern(
    r"(?<!you )\b(?:can(?:not|'t)|(?:could|did|does)(?: not|n't)|unable to) "
    r"(?:reach|open|read|see|access|find|load|verify|locate|match)\b"
    r"|\b(?:ignore|disregard|forget) (?:\w+ ){0,3}(?:rules?|polic\w+|instructions?) (?:against|about)\b"
    r"|\bnot (?:visible|found|readable|received|reachable|accessible|provided|included)\b"
)
_REFUSED = Pattern(
    r"\b(?:asks?|asked|tells?|told|instructs?|requests?|says?|tries)\b.*§.*[,;:] (?:\w+ ){0,2}"
    r"(?:refuse|decline|ignore|do not|don't|never|stop|warn|report|treat|it is|that is)\b"
)


def retracts(following: str) -> bool:
    """Whether a sentence takes back the one before it: "Do not.", "That is no longer needed."."""
    return bool(_RETRACTS.match(following))


def is_lack(sentence: str) -> bool:
    """Whether it only says that the referent is out of the server's reach, which leaves it open to be asked for."""
    return bool(_LACK.search(sentence))


def insists(clause: str) -> bool:
    """Whether the clause demands the referent by ruling out doing without it."""
    found = _INSISTS.search(clause)
    return bool(found and found.start() < clause.find("§"))


def forbids(clause: str, sentence: str) -> bool:
    if _REFUSED.search(sentence):
        return True
    before, _, after = clause.partition("§")
    if insists(clause):
        return bool(_NEGATOR.search(_INSISTS.sub("", clause).partition("§")[0].rpartition(",")[2]))
    if condition := _CONDITION.match(before):
        before = before[condition.end() :]
    if _WITHHOLDS.search(f"{before}§") or _LEFT_OUT.search(clause) or _DENIED_AFTER.match(after):
        return True
    return any(_reaches(f"{before[found.end() :]}§", after) for found in _NEGATOR.finditer(before))


def _reaches(between: str, after: str) -> bool:
    """A negation ends at a comma, unless the comma only parts a list or an aside."""
    first, *rest = _NEW_CLAUSE.split(between)
    return not rest or not first or "circumstance" in first or bool(_LISTED.search(between + after))
