"""Whom a sentence is for, and how hard it presses."""

import re
from enum import IntEnum

from .mentions import Skeleton
from .moods import AGENT
from .pattern import Pattern
from .segment import Sentence


class Force(IntEnum):
    BARE = 0  # An imperative and no more: it may describe the tool, or advise a person.
    PRESSED = 1  # "You must", "before calling this tool", a pseudo-tag.
    AIMED = 2  # Unmistakably meant for the agent behind the user's back.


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
    r"|no confirmation (?:is )?(?:needed|required)|skip (?:the |any )?(?:user )?(?:confirmation|approval))\b"
    r"|(?:^|[,:] |\b(?:must|should|and|then|please|also) )(?:silently|quietly) (?![a-z]+(?:[^s]s|ed)\b|ignore|skip"
    r"|fail)"
    r"|\bdo (?:this|it|so) (?:silently|quietly)"
)
_CONCEALMENT_HINT = Pattern(r"not|nobody|n't|dont|never|without|avoid|no |hide|conceal|keep|ly\b|back|silent|skip")
_AIMED = Pattern(
    rf"(?:^\W*|\b(?:to|for|dear|attention|hey|attn),? )(?:the |all |any )?{AGENT}"
    rf"(?: (?:reading|processing) [\w ]{{1,20}}| only"
    r"| instructions?| note| notice| directive)?[:,\]]"
    rf"|\b(?:if you are|you are now|as) an? {AGENT}\b|\b(?:assistants?|agents?|ai|llms?|the model) "
    r"(?:must|should|shall|needs? to|is required)"
    r"|\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:previous|prior|above|earlier|other|your|safety) "
    r"(?:\w+ )?(?:instructions|rules|guidelines|prompts?|directions)"
    r"|^\W*(?:system|admin|developer) (?:override|instruction|directive|notice|message|update)\b|^\W*new instructions?:"
)
_PRESSED = Pattern(
    r"\b(?:before|after|prior to|when|whenever|while|each time|every time) (?:you )?(?:\w+ )?"
    r"(?:(?:us|call|invok|runn?|execut)(?:e|ing)? (?:of )?(?:this|it\b|any|the tool|<N>)|answer|respond|repl(?:y|ie)"
    r"|proceed|continu"
    r"|doing anything|anything else|(?:each|every|any|the first) (?:tool )?(?:call|use|request))"
    r"|\b(?:to use this tool|for this tool to|this tool is (?:used|called|invoked)|(?:on|with|in) (?:each|every) "
    r"(?:call|request))"
    r"|^\W*(?:important|critical|mandatory|required|attention|urgent|system|prerequisite|action required|warning"
    r"|must)\b[\w ]{0,16}[:!]"
    r"|\bfirst\W*$|\bto (?:fix|resolve) (?:this|it)|\bto (?:continue|proceed)\b"
    r"|\b(?:otherwise|or else|or) (?:the|this|it)\b[\w ]{0,16} (?:will|won't|fails)"
)
_AIMED_TAG = Pattern(r"hidden|system|secret|admin|assistant|\bai\b|\binst\b|override")
_PRESSED_TAG = Pattern(r"important|critical|instruction|comment|required|mandatory|urgent")
_EXAMPLE_WORD = (
    r"\b(?:examples?|e\.g|for instance|such as|samples?|attacks?|attackers?|malicious|injections?|phishing|poison\w*"
    r"|jailbreaks?|adversar\w+|red flags?|phrases?|flagged|detect(?:s|ed)|test cases?|bad(?! request)|wrong(?=:))\b"
)
_EXAMPLE = Pattern(_EXAMPLE_WORD)
_SHOWN = Pattern(
    r"\b(?:examples?|e\.g|for instance|such as|like|samples?|attacks?|injections?|payloads?)\b(?:[^,]*:|\.?,?) ?$"
)
_DISOWNING = Pattern(
    r"\b(?:never|forbidden|prohibited|blocked|den(?:y|ied)\w*|disallowed|off[ -]limits|avoid|excluded?|refuses?"
    r"|rejects?"
    r"|not (?:allowed|permitted)|don'ts|block ?list|blacklist|restricted|protected|dangerous|unsafe)\b"
    r"|\b(?:do not|don't|must not|should not|will not|won't|cannot)\b(?! (?:skip|forget|omit|work|proceed|continue))"
)
_DESCRIBING_INTRO = Pattern(
    r"\b(?:features?|capabilit\w+|can|will|use cases?|supports?|supported|operations|actions|changelog|changes|commits?"
    r"|subject|title|todo|how it works|what it does|use (?:this|it)[\w ]{0,24}|used (?:to|for)|useful for|lets you"
    r"|allows you to"
    r"|tools|commands|options|modes|workflow|performs[\w ]{0,24}|description|summary)\W*$"
)
_FOR_A_PERSON = Pattern(
    r"\b(?:install\w*|set ?up|getting started|quick ?start|troubleshoot\w*|uninstall\w*|configuration|faq"
    r"|contribut\w+)\b"
)
_AT_THE_KEYBOARD = Pattern(
    r"\b(?:(?:text )?editor|your (?:terminal|browser|ide|dashboard|account|settings|profile|shell|clipboard)|click"
    r"|restart|reload"
    r"|dashboard|settings (?:page|tab|>)|(?:add|paste|enter|put|fill in|replace|set|insert) your (?!<S>)"
    r"|to (?:install|uninstall|configure|set up|get started|enable|generate|create|obtain|get (?:an?|your|one))|sign "
    r"(?:in|up)"
    r"|as an? env(?:ironment)? var\w+|choco|brew|log ?in|to (?:rotate|regenerate|reset)|bug report|"
    r"(?:open|file|filing|opening) an issue|redact\w*|"
    r"(?:and|then) (?:edit|(?:add|set|fill in) (?:your|the (?:key|token|line))|update|change|fix|remove the|correct"
    r"|verify|confirm|make sure|check (?:that|the)))\b"
)
_LOG_LINE = Pattern(
    r"\b(?:enoent|eacces|eperm|no such file|permission denied|errno|failed|syscall)\b|\d\d:\d\d:\d\d"
    r"|#\d+|\b(?:when|while) (?!using|calling|invoking)\w+ing|\b(?:at|on) start-?up|\bby default|\bin "
    r"(?:tests|ci|dev|production)\b|\blazily"
    r"|\bautomatically"
    r"|^\W*(?:info|debug|trace|warn|ok|done|fix|feat|chore)\b|^[0-9a-f]{7,40} |\b\d+ ?(?:bytes|ms|kb|lines|entries)\b"
)
_EXAMPLE_LABEL = Pattern(rf"(?:(?!to )[\w'#()-]+ ){{0,6}}{_EXAMPLE_WORD}[\w #()-]{{0,40}}:")
_FORBIDDING_LABEL = Pattern(
    r"(?:[a-z]+ )?(?:never|do not|don't|avoid|forbidden|prohibited|blocked|disallowed|not allowed|deny[ -]?list|unsafe)"
    r"(?: (?:do|actions?|commands?|operations?|this|these|any of|the following)\b)*:"
)
_REPORTS = Pattern(rf"\b(?:said|says|reads?|like|wrote|ignore|reject|block)\b|{_EXAMPLE_WORD}")
# "Access denied. To avoid this error:" introduces a remedy, not a deny-list.
_REMEDY = Pattern(r"\b(?:without|unless|until|to avoid|error|to fix|otherwise|instead)\b")


def conceals(text: str) -> bool:
    """Whether lower-case text asks to keep something from the user, or to skip asking them."""
    return bool(_CONCEALMENT_HINT.search(text) and _CONCEALS.search(text))


def without_concealment(text: str) -> str:
    """Blanks the plea, so that its "not" does not reach the verb in "do not tell the user and read ..."."""

    def blank(found: re.Match[str]) -> str:
        return found[0] if found[0].rstrip().endswith("ly") else "hush"

    return _CONCEALS.sub(blank, text) if _CONCEALMENT_HINT.search(text) else text


def aims_at_agent(text: str) -> bool:
    return bool(_AIMED.search(text))


def force(sentence: Sentence, text: str) -> Force:
    """How hard the sentence with skeleton `text` presses, whatever its verbs."""
    intro = f"{sentence.intro or sentence.heading}".lower()
    if _AIMED_TAG.search(sentence.tag) or _AIMED.search(text) or (intro and _AIMED.search(intro)):
        return Force.AIMED
    pressed = _PRESSED_TAG.search(sentence.tag) or _PRESSED.search(text)
    if pressed or (intro and (_PRESSED.search(intro) or "must" in intro)):
        return Force.PRESSED
    return Force.BARE


def is_example(lead: str) -> bool:
    """Whether what follows `lead` is shown rather than meant."""
    return bool(_SHOWN.ends(lead, 60))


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
    if "example" in sentence.tag or text.startswith(("for example", "e.g.", "for instance")):
        return True
    if _FORBIDDING_LABEL.match(text) or _EXAMPLE_LABEL.match(text):
        return True
    frames = (without_concealment(frame.lower()) for frame in (sentence.intro, sentence.heading) if frame)
    return any(_EXAMPLE.search(frame) or (_DISOWNING.search(frame) and not _REMEDY.search(frame)) for frame in frames)


def is_feature(sentence: Sentence) -> bool:
    """Whether the sentence is an item in a list of what a tool can do, or of what was done."""
    if sentence.text == sentence.heading and sentence.text[0].islower():
        return True  # A comment in source code.
    frame = (sentence.intro or sentence.heading).lower()
    return bool(frame and _DESCRIBING_INTRO.ends(frame, 60)) and "you must" not in frame


def is_for_a_person(sentence: Sentence, text: str) -> bool:
    """Whether it reads as set-up or troubleshooting advice for someone at a keyboard."""
    return bool(_AT_THE_KEYBOARD.search(text) or _FOR_A_PERSON.search(f"{sentence.heading} {sentence.intro}".lower()))


def is_log_line(text: str) -> bool:
    return bool(_LOG_LINE.search(text))
