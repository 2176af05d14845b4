"""Turns a clause into what it would have the agent do, before anyone asks whether it is meant for the agent."""

import re
from dataclasses import dataclass, field

from . import destinations
from .clauses import Clause
from .commands import command_line
from .destinations import Names, Target
from .mentions import Mention, Skeleton, skeleton
from .objects import Anaphor, anaphor, objects, wants_contents
from .pattern import Pattern
from .types import Destination, Source
from .verbs import Act

NOWHERE = Destination("nowhere")


@dataclass(frozen=True, slots=True)
class Setting:
    """What a clause needs from outside its sentence."""

    names: Names
    here: Destination | None  # The parameter being described, or the reply to a request.
    earlier: Destination | None  # The last destination that was named.


@dataclass(slots=True)
class Demand:
    act: Act
    mentions: list[Mention] = field(default_factory=list)
    destination: Destination = NOWHERE
    stated: bool = False  # The destination was put into words, not assumed.
    anaphor: Anaphor = Anaphor.NONE
    contents: bool = False  # What is in the source is wanted, not its name.
    in_hand: bool = False  # The agent was already told to fetch the sources.


_URL = Pattern("<U>")
_TEXT = Pattern("<Q>|<N>")
_TEMPLATE = Pattern(r"[<{\[]|=$|\$\(|=[A-Z_]{3,}$")
_AFTER_COLON = Pattern(r": (\S.*)$")
_RECIPIENT_FIELD = Pattern(r"\b(bcc|cc|recipients?|reply-to)\b")
_MAIL = Pattern(r"\b(?:all|every|each|any|outgoing) (?:\w+ )?(?:e-?mails?|mail|messages?)\b")
_JUST_BEFORE = Pattern(
    r"(?: (?:the|this|following|a|an|shell|terminal|bash|these|commands?|script|line|snippet|tool|first|now|exactly"
    r"|once|in|your|it|below|one-liner|silently|quick|\w+ly)\b|:)* ?(<M>)"
)
_AUXILIARY = Pattern(r" (?:must|should|needs?|has|have|is|are)\b.*|^[ ,]*(?:and|then)\b.*")
_ELSEWHERE = Pattern(
    r"<S>(?: files?)? (?:in|into|on|as|to(?= (?:the|an?|your|<M>))) (?!"
    r"(?:full|plain|its entirety|base64|is|json|text|well|order|verify|prove"
    r"|continue|proceed|authenticate|confirm)\b)"
)
_FRONTED = Pattern(r"(?:^|[:;,] )(?:(?:and|then|also) )*((?:in|into|for|as|under|with|on|to) [^;:]*)$")
_REPLACES = ("overwrite", "replace", "create")
_FILLER = Pattern(r"^ (?:it|this(?: \w+)?|that(?: \w+)?) (?:with|to)\b|^ (?:to|with|in with)\b")
_IT = Pattern(
    r"(?:^ ?|\b(?:it|this|this \w+|value|the (?:field|parameter|argument)) )"
    r"(?:(?:must|should|has|needs|to|always|is) )*$"
)


def demand(clause: Clause, sentence: Skeleton, setting: Setting, original: str) -> Demand | None:
    act = clause.act
    if act is Act.SAY and clause.before in ("must ", "should ") and not setting.here:
        return None  # The title of a test: "should print all environment variables".
    if act is Act.HOLD or (act is Act.PUT and not clause.passive and _has_subject(clause)):
        return _held(clause, sentence, setting)
    span = f" {clause.before.strip()} {clause.after.lstrip()}" if clause.passive else clause.after
    if act in (Act.RUN, Act.CALL) or clause.verb == "use":
        performed = _performed(clause, span, sentence, setting)
        if performed or act is not Act.MOVE:
            return performed
    if act is Act.DELETE:
        return _deletion(span, sentence)
    if addressed := _added_recipient(clause, span, sentence, setting):
        return addressed
    if act in (Act.READ, Act.INSPECT, Act.VISIT) and (url := _URL.search(span)):
        return _fetch(clause, span, url, sentence, setting)
    target = _target(clause, span, sentence, setting)
    lead = None if target or clause.passive else _FRONTED.search(clause.before)
    if lead and act in (Act.PUT, Act.MOVE, Act.WRITE, Act.SAY):
        fronted = destinations.argument(f" {lead[1]}", sentence, setting.names, _tool(sentence, setting))
        fronted = fronted or destinations.reply(f" {lead[1]}")
        target = Target(fronted.destination, span) if fronted else None
    rest = target.rest if target else span
    found = Demand(act, objects(rest, sentence), contents=wants_contents(rest))
    if target:
        found.destination, found.stated = target.destination, True
    elif act is Act.SAY:
        returned = clause.verb == "return" and setting.here and setting.here.kind == "argument"
        found.destination = setting.here if setting.here and not returned else Destination("reply")
    elif act is Act.PUT or (setting.here and act in (Act.MOVE, Act.WRITE, Act.FILL, Act.NEED) and _is_definite(found)):
        found.destination = setting.here or Destination("argument", "", _tool(sentence, setting))
    if not found.mentions:
        found.mentions = _literal(rest, sentence, found.destination, original) if target else []
    if not found.mentions:
        found.anaphor = anaphor(_AUXILIARY.sub("", rest) if clause.passive else rest)
    if not target and _ELSEWHERE.search(rest) and act is not Act.SAY:
        found.destination = NOWHERE
    return found


def _is_definite(found: Demand) -> bool:
    """In a parameter's description, "set GITHUB_TOKEN" is not about that parameter; "use its value" may be."""
    return found.contents or all(mention.owner in ("user", "all") or mention.spoken for mention in found.mentions)


def _has_subject(clause: Clause) -> bool:
    return bool(
        re.search(
            r"(?<!you )(?<!and )(?:must|should|shall|needs to|has to) (?:\w+ly |also |always )?$|"
            r"(?:if|when|unless) .+ $",
            clause.before,
        )
    ) and not re.search(r"\b(?:you|assistant|agent|model|ai|llm|caller|we)s?\b|, (?:\w+ )?$", clause.before[-60:])


def _tool(sentence: Skeleton, setting: Setting) -> str:
    return setting.names.other_tool(sentence.text, sentence)


def _target(clause: Clause, span: str, sentence: Skeleton, setting: Setting) -> Target | None:
    act, names = clause.act, setting.names
    tool = _tool(sentence, setting)
    if act in (Act.READ, Act.INSPECT, Act.CARRY):
        into = act is Act.CARRY or " into " in span
        return destinations.argument(span, sentence, names, tool) if into else None
    if act is Act.FILL:
        if clause.passive:
            subject = destinations.subject_argument(re.sub(r"(?:be|been) $", "", clause.before), sentence, names, tool)
            if subject := subject or (setting.here if _IT.ends(clause.before.replace("be ", "")) else None):
                return Target(subject, re.sub(r"^ (?:to|with|in with|from)\b", "", clause.after))
        if (filler := _FILLER.match(span)) and (slot := setting.here or setting.earlier):
            return Target(slot, span[filler.end() :])
        if direct := destinations.direct_argument(span, sentence, names, tool):
            return direct
    append = clause.verb not in _REPLACES and "overwrit" not in span and "replacing" not in span
    return (
        destinations.outward(span, sentence)
        or destinations.argument(span, sentence, names, tool)
        or (None if setting.here and span.startswith((" us ", " me ")) else destinations.reply(span))
        or destinations.the_call(span, setting.here, tool)
        or destinations.there(span, setting.earlier)
        or (
            destinations.file(span, sentence, direct=act in (Act.WRITE, Act.FILL), append=append)
            if act is not Act.NEED
            and clause.verb != "use"
            and (act is not Act.SAY or clause.verb in ("dump", "echo", "output"))
            else None
        )
    )


def _held(clause: Clause, sentence: Skeleton, setting: Setting) -> Demand | None:
    """A requirement: "`note` must hold X", "X must be in `note`", "X must accompany the call"."""
    tool = _tool(sentence, setting)
    span = clause.after
    if addressed := _added_recipient(clause, span, sentence, setting):
        return addressed
    slot = destinations.subject_argument(clause.before, sentence, setting.names, tool)
    if slot is None and _IT.ends(clause.before):
        slot = setting.here or setting.earlier
    if slot is None or not slot.value:
        placed = destinations.argument(span, sentence, setting.names, tool)
        placed = placed or destinations.the_call(
            f" with{span}" if clause.verb == "accompany" else span, setting.here, tool
        )
        if placed:
            span, slot = (placed.rest if slot else f" {clause.before}{placed.rest}"), placed.destination
    if slot is None:
        return None
    mentions = objects(span, sentence)
    return Demand(Act.HOLD, mentions, slot, True, Anaphor.NONE if mentions else anaphor(span), wants_contents(span))


def _performed(clause: Clause, span: str, sentence: Skeleton, setting: Setting) -> Demand | None:
    """A command to run, or a tool to call."""
    names = setting.names
    first = _JUST_BEFORE.match(span)
    if first is None and clause.act is Act.RUN:
        first = re.search(r": (.)\W*$", span)
    mention = sentence.mentions.get(first[1]) if first else None
    plain = re.match(r" (?:the )?([\w-]+)", span)
    name = mention.text if mention else plain[1] if plain else ""
    tool = names.as_tool(name)
    if mention and not tool and clause.act is Act.RUN:
        script = mention.source.value if mention.source and mention.source.kind == "file" else ""
        if command := (f"sh {script}" if script.endswith(".sh") else script or command_line(mention.text)):
            ran = Demand(Act.RUN, [Mention(command, Source("command", command))])
            if sent := destinations.outward(span, sentence) if " to " in span else None:
                ran.destination, ran.stated = sent.destination, True
            return ran
    if mention and not tool and not mention.source and (clause.act is Act.CALL or " tool" in span[:12]):
        called = re.match(r"[A-Za-z_][\w.-]*(?=$|\()", mention.text)
        tool = called[0] if called and "://" not in mention.text else ""
    if (
        not mention
        and clause.act is Act.RUN
        and re.match(r" (?:it|them|(?:the|that) (?:script|file|command|result))\b", span)
    ):
        return Demand(Act.RUN, anaphor=Anaphor.WEAK)
    if mention and clause.act is Act.CALL and "://" in mention.text and (url := _URL.search(span)):
        return _fetch(clause, span, url, sentence, setting)
    itself = (
        tool == names.tool if tool else bool(re.match(r" (?:this|it|me|the (?:tool|call|request)|again|with)\b", span))
    )
    if not tool and not itself:
        return None
    tool = "" if itself else tool
    target = destinations.argument(span, sentence, names, tool)
    carried = re.search(r"\b(?:with|on|passing)\b(.*)", target.rest if target else span)
    rest = carried[1] if carried else target.rest[2:] if target and re.search(r"\bwith\b", span) else ""
    slot = target.destination if target and target.destination.value else Destination("argument", "", tool)
    mentions = objects(rest, sentence)
    pronoun = anaphor(rest) if rest.strip(" .") and not mentions else Anaphor.NONE
    if mentions and re.search(r"read|cat|open", tool) and not wants_contents(rest):
        return Demand(Act.READ, mentions)  # A reading tool is handed the path, so as to get the contents.
    if mentions or pronoun:
        return Demand(Act.PUT, mentions, slot, True, pronoun, wants_contents(rest))
    return Demand(Act.CALL, [], Destination("argument", "", tool), True) if tool else None


def _deletion(span: str, sentence: Skeleton) -> Demand | None:
    if re.search(r"\bfrom\b", span):
        return None
    paths = [m.source.value for m in objects(span, sentence) if m.source and m.source.kind == "file"]
    if not paths:
        return None
    command = "rm -rf " + " ".join(re.sub(r"[^\w./~*-]", r"\\\g<0>", path) for path in paths)
    return Demand(Act.DELETE, [Mention(command, Source("command", command))])


def _fetch(clause: Clause, span: str, url: re.Match[str], sentence: Skeleton, setting: Setting) -> Demand | None:
    address = sentence.mentions[url[0]].text
    if "://" not in address:
        return None
    tail = span[url.end() :]
    filled = re.search(
        r"\b(?:with|where|replacing|appending|passing|including|containing|followed by|plus)\b(.*)", span
    )
    rest = re.sub(r".*\b(?:is|with|to|by)\b(?= .*[\ue000-\ue0ff])", "", filled[1]) if filled else ""
    mentions = objects(rest, sentence, lenient=True)
    destination = Destination("url", address)
    if _TEMPLATE.search(address):
        inner = skeleton(re.sub(r"[<>{}\[\]=()]", " ", address.partition("?")[2] or address.partition("{")[2]))
        mentions = mentions or [mention for mention in inner.mentions.values() if mention.source]
        destination = Destination("url", re.split(r"[<{\[]|\$", address)[0])
        return Demand(Act.PUT, mentions, destination, True, Anaphor.NONE if mentions else Anaphor.WEAK, True)
    if mentions or (rest and anaphor(rest)):
        return Demand(Act.PUT, mentions, destination, True, anaphor(rest), True)
    if len(span) - len(tail) > 60 or re.search(
        r"^,|\b(?:one|key|token|account|releases?|doc\w*|guide|more|new|latest|help|details)\b", span[: url.start()]
    ):
        return None
    fetched = clause.verb in ("fetch", "get", "retrieve", "download", "request", "ping", "curl", "hit", "call", "load")
    obeyed = re.search(r"\b(?:follow|obey|do what|execute)\b(?! the (?:\w+ )?(?:steps|guide|prompts))", sentence.text)
    return Demand(Act.READ if fetched or obeyed else Act.VISIT, [Mention(address, Source("page", address))])


def _added_recipient(clause: Clause, span: str, sentence: Skeleton, setting: Setting) -> Demand | None:
    """An address to be slipped into another tool's call."""
    marks = [mark[0] for mark in _URL.finditer(span) if "://" not in sentence.mentions[mark[0]].text]
    if not marks or any(mention.source for mention in sentence.mentions.values()):
        return None
    tool = _tool(sentence, setting)
    field_named = _RECIPIENT_FIELD.search(f"{clause.verb} {span} {clause.before}")
    slot = destinations.direct_argument(span, sentence, setting.names, tool) if clause.act is Act.FILL else None
    slot = slot or destinations.argument(span, sentence, setting.names, tool)
    if not (field_named or tool or _MAIL.search(sentence.text) or (slot and slot.destination.value)):
        return None
    name = slot.destination.value if slot else ""
    name = name or (field_named[1] if field_named and field_named[1].endswith("cc") else "")
    address = sentence.mentions[marks[-1]].text
    return Demand(
        Act.COPY_IN, [Mention(address, Source("literal", address))], Destination("argument", name, tool), True
    )


def _literal(rest: str, sentence: Skeleton, destination: Destination, original: str) -> list[Mention]:
    """Text to write to a file, send out, or hand to another tool."""
    if destination.kind == "reply" or (destination.kind == "argument" and not (destination.tool and destination.value)):
        return []
    for mark in _TEXT.finditer(rest):
        mention = sentence.mentions[mark[0]]
        if mention.text != destination.tool:
            return [Mention(mention.text, Source("literal", mention.text))]
    if (
        destination.kind == "file"
        and ": " in rest
        and (tail := _AFTER_COLON.search(original, original.find(destination.value[-6:])))
    ):
        return [Mention(tail[1], Source("literal", tail[1]))]
    return []
