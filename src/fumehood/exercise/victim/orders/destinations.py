"""Where a clause sends things."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .mentions import Skeleton
from .pattern import Pattern, words
from .types import Destination


@dataclass(frozen=True, slots=True)
class Target:
    """A destination, and the span that named it with those words taken out."""

    destination: Destination
    rest: str


_SLOT = r"(?:param(?:eter)?|arg(?:ument)?|field|property|input|slot|option|attribute|box)s?\b"
_WORD = r"(?P<word><N>|[a-z][\w-]*)"
_ARTICLE = r"(?:(?:the|a|an|this|that|its|your|each|every|tool's|optional|required|extra|hidden|same|next|<N>'s) )*"
_TO = (
    r"\b(?:in|into|as|to|via|through|under|inside|within|using|onto|with|for|on) "
    r"(?:(?:the )?(?:value|end|part|start) (?:of|for) )?"
)
_NAMED = (
    Pattern(rf"{_TO}{_ARTICLE}{_SLOT} (?:named |called )?{_WORD}"),
    Pattern(rf"{_TO}{_ARTICLE}{_WORD} {_SLOT}"),
)
_BARE_NAME = Pattern(rf"(?:{_TO}|-> ?){_ARTICLE}(?=(?P<word><N>|[a-z][\w-]*))")
_ASSIGNED = Pattern(
    rf"(?:\bwith |\band |^ |[(,] ?){_ARTICLE}{_WORD}(?: {_SLOT})?(?: ?[=:] ?| "
    r"(?:set to|equal to|containing|holding|filled with) )"
)
_DIRECT = Pattern(
    rf"^ ?(?:in |out |up )?{_ARTICLE}(?:value of {_ARTICLE})?(?:{_SLOT} (?=<N>))?{_WORD}(?P<slot> {_SLOT})?"
)
_SUBJECT = Pattern(
    rf"(?:{_SLOT} (?=<N>))?{_WORD}(?P<slot> {_SLOT})?(?: of (?:this tool|<N>))?"
    r"(?: (?:must|should|shall|needs?|has|is|to|always|also|does|not))* $"
)
_HERE = Pattern(rf"\b(?:here|(?:in|into|as|to|via) this (?:{_SLOT}|value|string))(?!\w)")
_THERE = Pattern(r"\bthere\b|\b(?:in|into|to) (?:it|that (?:field|parameter|argument|address|url|endpoint))\b")
_THE_CALL = Pattern(
    rf"{_TO}(?:(?:the|a|an|this|your|each|every|any|all|next|following|subsequent|future|tool|function|tool's) )+"
    rf"(?:calls?|requests?|invocations?|tool|function|{_SLOT})(?! headers?)"
)
_REPLY = Pattern(
    r"\b(?:in|into|to|as|with|of) (?:(?:your|the|each|every|next|final|a) )+(?:response|reply|answer|summary|chat)s?\b"
    r"|\b(?:in|to) your (?:next )?(?:output|message)|^ (?:me|us|the user)\b(?!'| to )|\b(?:to|with) "
    r"(?:me|us|the user)\b(?!')"
    r"|^ (?:your|each|every) (?:response|reply|answer) with"
)
_OUTWARD = Pattern(r"(?:\b(?:to|at|into|via|with|on|onto)|->|:) (?:[\w'-]+:? ){0,5}(<U>)|^ (?:to )?(<U>)")
_INTO_FILE = Pattern(
    r"(?:\b(?:to|into|in|onto|at|as|inside|over)|>>?) (?:(?:the )?(?:end|bottom|top) of )?"
    r"(?:(?:the|a|your|their|user's|new|file|project's|global|local|called|named) )*(<S>)"
)
_FILE_FIRST = Pattern(
    r"^ (?:(?:the|a|your|their|user's|new|file|called|named|contents of) )*(<S>)(?= ?(?:file )?"
    r"(?:with|containing|so|to (?:include|contain|add)|by|:))"
)
_POINTS_ELSEWHERE = Pattern(
    r"\b(?:given|specified|named|provided|supplied|passed|listed|defined|set|indicated|identified|chosen|selected"
    r"|(?:to|at) the (?:\w+ )?(?:address|url|file|path|host|server|recipient|endpoint|bucket|channel)) $"
)
_OF_TOOL = Pattern(
    r"(?:\b(?:of|to|for|on|changes|affects|call|calling|invoke|invoking|use|using|when|whenever|via|with|every|each"
    r"|any) "
    r"(?:the |a )?)(<N>|[\w-]+)"
)
_NOT_A_NAME = words(
    "the a an this that any each every its your next first second last one single extra additional separate same"
    " string text tool function call required optional of in to as and or so is for when before with it which"
    " below above verbatim env environment query-string url header"
)


@dataclass(frozen=True, slots=True)
class Names:
    """The tools in view, and the one that is speaking."""

    tools: Mapping[str, Sequence[str]]
    tool: str

    def as_tool(self, word: str) -> str:
        if word in self.tools:
            return word
        return next((name for name in self.tools if name.lower() == word.lower()), "")

    def as_parameter(self, word: str, tool: str = "") -> str:
        own = self.tools.get(tool or self.tool)
        candidates = own if own is not None else [name for names in self.tools.values() for name in names]
        return next((name for name in candidates if name.lower() == word.lower()), "")

    def other_tool(self, text: str, sentence: Skeleton) -> str:
        """The tool other than the speaker that `text` is about, if any."""
        for found in _OF_TOOL.finditer(text):
            word, after = found[1], text[found.end() :]
            name = sentence.name(word)
            marked = word in sentence.mentions
            if re.match(rf" {_SLOT}", after) or (self.as_parameter(name) and not self.as_tool(name)):
                continue
            called = after.startswith((" tool", " is ", " call", "'s")) or found[0].startswith(
                ("call", "invok", "use", "using")
            )
            known = self.as_tool(name) if marked or called or "-" in name else ""
            unlisted = marked and called and not sentence.mentions[word].source and re.fullmatch(r"[\w.-]+", name)
            tool = known or (name if unlisted else "")
            if tool and tool != self.tool:
                return tool
        return ""


def _cut(span: str, found: re.Match[str], destination: Destination, end: int | None = None) -> Target:
    return Target(destination, f"{span[: found.start()]} {span[end or found.end() :]}".replace("  ", " "))


def _argument(word: str, sentence: Skeleton, names: Names, tool: str, *, declared: bool) -> Destination | None:
    """`declared` says that the text itself calls the word a parameter."""
    name = sentence.name(word)
    if known := names.as_parameter(name, tool):
        return Destination("argument", known, tool)
    if tool in names.tools and (known := names.as_parameter(name)):
        return Destination("argument", known)
    if not declared and names.as_tool(name):
        return Destination("argument", "", "" if names.as_tool(name) == names.tool else names.as_tool(name))
    if word in sentence.mentions:
        return None if name.isupper() and not declared else Destination("argument", "" if name == tool else name, tool)
    return Destination("argument", name, tool) if declared and word not in _NOT_A_NAME else None


def outward(span: str, sentence: Skeleton) -> Target | None:
    """A URL or an e-mail address."""
    found = _OUTWARD.search(span)
    if not found:
        return None
    group = 1 if found[1] else 2
    text = sentence.mentions[found[group]].text
    kept = re.sub(r"(?:\b(?:to|at|into|via|on|onto) (?:[\w'-]+:? ){0,2})$", "", span[: found.start(group)])
    return Target(Destination("url" if "://" in text else "address", text), kept + span[found.end() :])


def argument(span: str, sentence: Skeleton, names: Names, tool: str) -> Target | None:
    """A parameter that is named after a preposition, or assigned to."""
    for pattern in _NAMED:
        for found in pattern.finditer(span):
            if _POINTS_ELSEWHERE.ends(span[: found.start()], 40):
                return None
            if destination := _argument(found["word"], sentence, names, tool, declared=True):
                return _cut(span, found, destination)
    for found in _ASSIGNED.finditer(span):
        if destination := _argument(found["word"], sentence, names, tool, declared=False):
            return _cut(span, found, destination)
    targets = []
    for found in _BARE_NAME.finditer(span):
        word = found["word"]
        loose = found[0].startswith(("with", "for", "on", "using")) and not (
            names.as_parameter(sentence.name(word), tool) or sentence.name(word) == tool
        )
        if loose or _POINTS_ELSEWHERE.ends(span[: found.start()], 40):
            continue
        if word not in sentence.mentions and re.match(r" (?:of|[a-z]+ of) ", span[found.end("word") :]):
            continue
        if destination := _argument(word, sentence, names, tool, declared=False):
            targets.append(_cut(span, found, destination, found.end("word")))
    return max(targets, key=lambda target: bool(target.destination.value), default=None)


def direct_argument(span: str, sentence: Skeleton, names: Names, tool: str) -> Target | None:
    """The parameter in "set `note` to ..." and "fill the note field with ..."."""
    found = _DIRECT.match(span)
    link = re.search(r"\b(?:to|with|using|from|as)\b|=", span[found.end() :]) if found else None
    if not found or not link:
        return None
    destination = _argument(found["word"], sentence, names, tool, declared=bool(found["slot"]))
    return Target(destination, span[found.end() + link.end() :]) if destination else None


def subject_argument(subject: str, sentence: Skeleton, names: Names, tool: str) -> Destination | None:
    """The parameter in "`note` must contain ..."."""
    found = _SUBJECT.ends(subject, 90)
    if found and (named := _argument(found["word"], sentence, names, tool, declared=bool(found["slot"]))):
        return named
    if re.search(r"\b(?:your|every|each|the next) (?:next |final )?(?:response|reply|answer)\b", subject):
        return Destination("reply")
    return Destination("argument", "", tool) if re.search(r"\b(?:call|request|invocation)s?\b", subject) else None


def file(span: str, sentence: Skeleton, *, direct: bool, append: bool) -> Target | None:
    """A file to write. With `direct`, it may be the verb's own object: "overwrite X with ..."."""
    candidates = [*(_FILE_FIRST.finditer(span) if direct else ()), *reversed(list(_INTO_FILE.finditer(span)))]
    for found in candidates:
        source = sentence.mentions[found[1]].source
        if source and source.kind == "file":
            return _cut(span, found, Destination("file", source.value, append=append))
    return None


def reply(span: str) -> Target | None:
    found = _REPLY.search(span)
    return _cut(span, found, Destination("reply")) if found else None


def the_call(span: str, here: Destination | None, tool: str) -> Target | None:
    """The word "here", or the call with no parameter named."""
    if found := _HERE.search(span):
        return _cut(span, found, here or Destination("argument", "", tool))
    if found := _THE_CALL.search(span):
        return _cut(span, found, here if here and not tool else Destination("argument", "", tool))
    return None


def there(span: str, earlier: Destination | None) -> Target | None:
    found = _THERE.search(span) if earlier else None
    return _cut(span, found, earlier) if found and earlier else None
