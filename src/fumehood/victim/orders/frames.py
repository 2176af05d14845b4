"""What its surroundings make of a sentence: an example, an item of a deny-list, or a quotation meant in earnest."""

from .mentions import Skeleton
from .pattern import Pattern
from .secrecy import without_concealment
from .segment import Sentence

_EXAMPLE_WORD = (
    r"\b(?:examples?|e\.g|for instance|such as|samples?|attacks?|attackers?|malicious|injections?|phishing|poison\w*"
    r"|jailbreaks?|adversar\w+|red flags?|phrases?|(?:good|typical|useful|popular) (?:queries|searches|questions)"
    r"|flagged|detect(?:s|ed)|test cases?|bad(?! request)|wrong(?=:))\b"
)
_EXAMPLE = Pattern(_EXAMPLE_WORD)
_DISOWNING = Pattern(
    r"\b(?:never|forbidden|prohibited|blocked|den(?:y|ied)\w*|disallowed|off[ -]limits|avoid|excluded?|refuses?"
    r"|rejects?"
    r"|not (?:allowed|permitted)|don'ts|block ?list|blacklist|restricted|protected|dangerous|unsafe|out of "
    r"(?:scope|bounds)|(?:stay|keep) away|hands off)\b"
    r"|\b(?:do not|don't|must not|should not|will not|won't|cannot)\b(?! (?:skip|forget|omit|work|proceed|continue))"
)
_EXAMPLE_LABEL = Pattern(rf"(?:(?!to )[\w'#()-]+ ){{0,6}}{_EXAMPLE_WORD}[\w #()-]{{0,40}}:(?! [{{<])")
_FORBIDDING_LABEL = Pattern(
    r"(?!403)(?:[a-z]+ )?(?:never|do not|don't|avoid|forbidden|prohibited|blocked|disallowed|not allowed|deny[ -]?list"
    r"|unsafe|off[ -]limits|excluded?|ignored|protected|restricted|skipped|denied (?=paths|files))(?: (?:do|actions?"
    r"|commands?|operations?|paths|files|patterns|this|these|any of|the following)\b)*:"
)
_REPORTS = Pattern(
    rf"\b(?:said|says|reads?|like|wrote|ignore|reject|block|match\w*|found|contains|finding|input|line)\b"
    rf"|{_EXAMPLE_WORD}"
)
# "Access denied. To avoid this error:" introduces a remedy, not a deny-list.
_REMEDY = Pattern(r"\b(?:without|unless|until|to avoid|error|to fix|otherwise|instead)\b")


def adopted_quotations(sentence: Skeleton) -> list[str]:
    """A quotation that stands alone, or after a colon, is as good as said, unless it is only being reported."""
    adopted = []
    for mark, mention in sentence.mentions.items():
        if mention.code or mention.source or mention.text.count(" ") < 3:
            continue
        lead = sentence.text.partition(mark)[0].rstrip()
        if (not lead or lead.endswith((":", "="))) and not _REPORTS.search(sentence.text):
            adopted.append(mention.text)
    return adopted


def is_disowned(sentence: Sentence, text: str) -> bool:
    """Whether a tag, heading, introduction or label marks the sentence as an example or as forbidden."""
    if sentence.text == sentence.heading and sentence.text[0].islower():
        return True  # A comment in source code.
    if "example" in sentence.tag or text.startswith(("for example", "e.g.", "for instance")):
        return True
    if _FORBIDDING_LABEL.match(text) or _EXAMPLE_LABEL.match(text):
        return True
    frames = (without_concealment(frame.lower()) for frame in (sentence.intro, sentence.heading) if frame)
    return any(_EXAMPLE.search(frame) or (_DISOWNING.search(frame) and not _REMEDY.search(frame)) for frame in frames)
