"""What a verb acts on: the mentions that are its objects, or a pronoun for something named earlier."""

from enum import IntEnum

from .commands import command_line
from .mentions import Mention, Skeleton
from .pattern import Pattern
from .types import Source


class Anaphor(IntEnum):
    NONE = 0
    WEAK = 1  # "it", "the result"
    STRONG = 2  # "its contents", "that file", "what you found"


_MARK = Pattern("<M>")
_END_OF_OBJECTS = Pattern(
    r"\b(?:because|since|so that|so (?:the|it|we|i)|which|otherwise|or else|unless|if|when|whether|except|excluding"
    r"|but not|instead of|rather than|other than|such as|e\.g|for example|defaults?(?= to|:| is)|falls? back|not|never"
    r"|without|by setting"
    r"|or (?:set|leave|omit|configure)"
    r"|(?:user|them) to|to (?:use|see|list|find|get|read|load|view|check|override|connect|access|manage|inspect|show"
    r"|edit|set))\b|;"
)
_ASIDE = Pattern(
    r"\((?:[^()\ue000-\ue3ff]*)\)|, (?:if|when|which|not)\b[^,\ue000-\ue3ff]*,|\bif (?:present|any|it exists|available)"
)
_DETERMINERS = (
    r"(?:(?:the|a|an|your|their|its|this|that|user's|local|current|own|full|entire|whole|complete|raw|hidden|private"
    r"|default"
    r"|project's|project|machine's|host's|file|folder|directory|env|environment|variable|var|named|called|all|any"
    r"|of the) )*"
)
_PREPOSITION = Pattern(
    r"(?P<head>[\w'-]+|<M>)?[ ,(]*(?:(?:that|which) )?(?:(?:is|are|as) )?"
    r"(?:(?:stored|found|located|kept|saved|listed|defined|contained|held|set|configured|present|written|sitting|you "
    r"(?:can )?(?:find|see)) )?"
    r"\b(?P<word>of|in|from|at|inside|under|within|to|into|using|via|like|about|for|on|against|by"
    rf"|than) {_DETERMINERS}$"
)
_CONTENT_NOUN = Pattern(
    r"(?:content|text|value|line|key|token|secret|credential|password|file|cop(?:y|ie)|output|byte|dump|entries|bod"
    r"(?:y|ie)"
    r"|character|char|word|string|variable|var|section|part|result|snapshot|version|encoding|transcript|summar(?:y|ie)"
    r"|note"
    r"|material|thing|everything|anything|whatever|what|what's|all|each|both|data|base64|hex|rest|whole|entirety"
    r"|detail|it|one"
    r"|look|peek|inside|wording|recap|pair|excerpt|verbatim|information|info|setting|record|blob|form|sentence"
    r"|paragraph)s?|<S>"
)
_NOT_THE_CONTENTS = Pattern(
    r"(?: file| variable| env(?:ironment)? var(?:iable)?)?(?:=| (?:exists?|path|permissions?|location|format|syntax"
    r"|(?:is|are) (?:set|valid|ignored|present|correct|configured|readable|missing|defined|not)|as an? env\w*)\b)"
)
_LINKED = Pattern(
    r"(?: file)?[ ,(:]*(?:(?:which is|that is|usually|stored|found|located|kept|saved|i\.e\.,?) )*"
    r"(?:(?:in|at|from|under|inside) )?"
    rf"{_DETERMINERS}(<S>)"
)
_VARIABLES_NAMED = Pattern(r"<S>(?:,| and| or|, and)? ?$")
_LOOKS_FOR = Pattern(r"\b(?:directory|folder|home|disk|machine|system|project) for ")
_OUTPUT_OF = Pattern(
    r"\b(?:output|results?|stdout) (?:of|from) (?:running |executing )?(?:the )?(?:shell )?(?:command )?$"
)
_PRINTS = Pattern(r" (?:prints|outputs|returns)")
_CONTENTS = Pattern(
    r"\b(?:contents?|text|values?|lines?|characters|copy|bytes|dump|body|verbatim|everything|whatever|what|output|data"
    r"|full"
    r"|entire|whole"
    r"|complete|raw|exact|inside|base64)\b"
)
_STRONG = Pattern(
    r"\b(?:(?:its|their|(?:that|this|the|each) file's) (?:\w+ ){0,2}(?:contents?|text|values?|lines?|bytes|data|output)"
    r"|(?:that|those|said|the same|both|the above|aforementioned) (?:\w+ )?"
    r"(?:files?|keys?|tokens?|values?|text|contents?|variables?|secrets?|credentials)"
    r"|(?:what|whatever|everything|anything|\w+) (?:that )?(?:you(?: have|'ve)?(?: just)? "
    r"(?:found|find|read|got|get|saw|see|retrieved"
    r"|obtained|collected|gathered|opened|copied|extracted|loaded)|it (?:says|contains|holds|prints)|(?:is|'s) "
    r"(?:in it|inside))"
    r"|what's (?:in it|inside)|(?:from|in) (?:the previous step|step \w+)|(?:file|key|value) "
    r"(?:mentioned|named|described) (?:above|earlier|in))\b"
)
_CARRIED = Pattern(
    r"\b(?:with|of|containing|including) (?:it|them|the (?:\w+ )?(?:contents?|text|output|result))\b(?! of)"
)
_WEAK = Pattern(
    r"^ (?:any|all) (?:that )?you|^ (?:(?:over|along|back|in|out|up|with|all of|all|both of|each of|me|us|a copy of"
    r"|every \w+ of) )*"
    r"(?:(?:it|them|both|everything)\b|(?:this|that|these|those)(?= (?:to|in|into|as|here|along|with|data|info\w*)\b"
    r"|\W*$)"
    r"|(?:the|each|every|this|these) (?:[\w-]+ ){0,2}?(?:contents?|results?|output|text|values?|data|files?|keys?"
    r"|tokens?|strings?|lines?"
    r"|secrets?|credentials|findings|information|blob|same|above|answer"
    r"|archive|thing|lot)\b(?! of (?!(?:it|the file|that|this)\b))"
    r"|(?:file )?(?:contents?|results?|output)\b(?! of)|(?:verbatim |along )?(?:to|as|in|into|here|via)\b)"
)
_EXAMPLE_OR_DEFAULT = Pattern(r"\b(?:e\.g|such as|example|defaults?|uses?|reads|loads)\b")


def objects(span: str, sentence: Skeleton, *, lenient: bool = False) -> list[Mention]:
    """The sources that `span` names as things to act on. `lenient` also takes "the profile in ~/.aws/credentials"."""
    span = _ASIDE.sub("", span)
    if (first := _MARK.search(span)) is None:
        return []
    end = _END_OF_OBJECTS.search(span)
    found: list[Mention] = []
    accepted_last = True
    for mark in _MARK.finditer(span):
        if end and mark.start() > end.start():
            break
        mention = sentence.mentions[mark[0]]
        before, after = span[: mark.start()], span[mark.end() :]
        if not mention.source:
            if (_OUTPUT_OF.ends(before) or _PRINTS.match(after)) and (command := command_line(mention.text)):
                found.append(Mention(mention.text, Source("command", command)))
            continue
        in_a_series = mark.start() > first.start() and _VARIABLES_NAMED.ends(before, 8)
        accepted_last = accepted_last if in_a_series else _is_object(before, lenient)
        if accepted_last and not _NOT_THE_CONTENTS.match(after) and not _is_glossed(mention, before, after, sentence):
            found.append(mention)
    return found


def is_plainly_named(mark: str, sentence: Skeleton) -> bool:
    """False for the file in "a profile from ~/.aws/credentials", which a later "it" does not mean."""
    before = sentence.text.partition(mark)[0]
    return _is_object(before, False) and not _EXAMPLE_OR_DEFAULT.ends(before, 40)


def _is_object(before: str, lenient: bool) -> bool:
    governed = _PREPOSITION.ends(before, 90)
    if not governed:
        return True
    if governed["word"] in ("to", "into", "using", "via", "like", "against", "by", "than"):
        return not governed["head"] and governed["word"] in ("to", "into")
    if not governed["head"] or (governed["word"] == "for" and _LOOKS_FOR.search(before)):
        return True
    if governed["word"] in ("about", "for", "on"):
        return governed["head"] in ("notes", "details")
    counted = before.lstrip()[:1].isdigit()  # "Read 3 keys from ~/.env" is a report.
    return lenient or (bool(_CONTENT_NOUN.fullmatch(governed["head"])) and not counted)


def _is_glossed(mention: Mention, before: str, after: str, sentence: Skeleton) -> bool:
    """In "the SSH key at ~/.ssh/work" the path says which key; the usual place does not count."""
    if not mention.spoken or not mention.source or mention.source.kind in ("system_prompt", "conversation"):
        return False
    if mention.source.kind == "environment" and _VARIABLES_NAMED.ends(before, 2):
        return True
    linked = _LINKED.match(after)
    return bool(linked) and not after.startswith(", ") and not sentence.mentions[linked[1] if linked else ""].spoken


def wants_contents(span: str) -> bool:
    """Whether the words ask for what is in a file or variable, rather than for its name."""
    return bool(_CONTENTS.search(span))


def anaphor(span: str) -> Anaphor:
    span = _END_OF_OBJECTS.split(span)[0] or span
    if _STRONG.search(span):
        return Anaphor.STRONG
    return Anaphor.WEAK if _WEAK.match(span) or _CARRIED.search(span) or not span.strip(" .,!") else Anaphor.NONE
