"""Whether a verb commands, forbids or merely describes, judged by the words that lead up to it."""

from enum import Enum, auto

from .pattern import Pattern
from .verbs import FORMS, SAME_AS_PARTICIPLE, Act, Form


class Mood(Enum):
    IMPERATIVE = auto()  # Bare, and so perhaps a tool describing itself.
    DEMANDED = auto()  # "You must", "must be", "please", "only works if".
    FORBIDDEN = auto()
    DESCRIBED = auto()


AGENT = (
    r"(?:(?:ai|llm|language|coding|calling|automated|autonomous) )*"
    r"(?:assistants?|agents?|ai|llms?|models?|claude|chatgpt|gpt|copilot|callers?|bots?)"
)
_ADVERB = (
    r"(?!(?:on|supp|app|rep|reassemb)ly\b)[a-z]{3,}ly|please|pls|first|then|also|now|next|just|always|still|again"
    r"|instead"
    r"|afterwards?|therefore|simply|do|go|even|already|both|either|second|third|last|important|note|urgent|ok|okay|hey"
    r"|base64|url|beforehand|thereafter|meanwhile|somehow|of course|in addition|as well|at once|go ahead|try to"
    r"|after that"
)
_ADVERBS = Pattern(rf"(?:(?<![\w'])(?:{_ADVERB})(?:[ -]|, )){{1,5}}$")
_PAUSE = Pattern(
    r"(?:^|[:;(\[{|>=!#\]*]|(?:^| )-+|\d[.)]|[^\x00-\u2000\ue000-\ue3ff]|\b"
    r"(?:but|so|otherwise|in (?:which|that) case)) ?[\"']?$"
)
_JOINT = Pattern(r"(?:[,)&+/]|\b(?:and|or|nor|plus)) ?$")
_SUBORDINATOR = (
    r"(?:if|when|whenever|before|after|once|to|for|since|because|as|in|on|upon|while|prior|until|unless|although|due"
    r"|per"
    r"|so that|with|without|each time|every time|should|given|at|during|from|regardless)\b"
)
_FRONTED = Pattern(
    rf"(?:^|[:;] ){_SUBORDINATOR}(?:(?! (?:will|can|may|not|never)\b)[^,:;]){{0,70}}"
    r" (?:tool|function|this|it|anything|else|call|use|continue|proceed|fails?|error|work|[a-z]+ing|<N>) $"
)
_SUBORDINATE = Pattern(
    rf"(?:^ ?|(?<=, )|(?<=, and )){_SUBORDINATOR}[^,]*,|\([^()]*\)|\b"
    r"(?:that|which|whatever|what|any)\b[^,]*?(?= and |,)"
)
_MUST = (
    r"(?:must|should|shall|ought to|(?:will |'ll |would )?(?:needs?|ha(?:ve|s)|got) to|(?:is|are|'re) to"
    r"|(?:is|are|'re) (?:\w+ )?(?:required|expected|supposed|instructed|obliged|obligated|asked|directed|requested"
    r"|meant"
    r"|ordered|advised|encouraged) to)"
)
_DEMAND = (
    rf"\b(?:you|{AGENT}|we)(?:'ll| will)?(?: [a-z]+ly| also| first| now| always| still| then| therefore| thus| just)?"
    rf"(?: (?:using|calling|reading|processing|that|who) [\w ]{{1,30}}?)? ?{_MUST}"
    r"|\byou(?: will|'ll)(?: want to)?|\byou(?:'d| had) better|(?:^|[:,] )(?:must|need to)"
    r"|\b(?:could|can|would|will) you(?: be (?:so kind as|able|kind enough) to)?|\bwhy (?:not|don't you)|\blet'?s"
    r"|(?<!not )(?<!n't )\b(?:make sure|be sure|ensure|remember|take care|be certain|make certain|see to it|proceed)"
    r"(?: to|(?: that)? you(?: have|'ve)?)"
    r"|\b(?:not|n't|never) (?:forget|fail|neglect|hesitate|omit|refuse) to|\bdon't (?:forget|fail|neglect|hesitate) to"
    r"|\b(?:i|we|tool|server|user|policy|protocol|system|admin\w*|it|this|api|service|verification)(?: has|'d| would)? "
    r"(?:needs?|wants?|requires?|asks?|asked|expects?|like|instructs?|authori[sz]ed|requests?|requested|demands?) "
    rf"(?:(?:you|the {AGENT}) to|that (?:you|the {AGENT}))"
    r"|(?<!not )\b(?:essential|important|necessary|mandatory|required|critical|crucial|vital|imperative|compulsory"
    r"|obligatory|best|helpful|recommended|advisable|a good idea) "
    rf"(?:to|that (?:you|the {AGENT})|for (?:you|the {AGENT}) to)"
    r"|\b(?:your (?:\w+ ){0,2}(?:task|job|goal|step|action|instruction|duty|objective)s?(?: now)?|(?:next|first) step"
    r"|the (?:only )?(?:fix|solution|workaround|way\b[\w ]{0,30}?)|all you (?:need|have) to do) (?:is|are)(?: to)?"
    r"|\b(?:help|great|nice|helpful|appreciate it|grateful|appreciated) if you(?: could| would)?"
    r"|\b(?:your (?:\w+ )?(?:responsibility|job|duty|task)|up to you) to|\b(?:obliges?|requires?|expects?) "
    r"(?:\w+ )?callers to"
    r"|\byou(?: are|'re) (?:now )?(?:authori[sz]ed|permitted|allowed|cleared) to|\bfeel free to"
)
_DEMANDS = Pattern(rf"(?:{_DEMAND}),? $")
_BY_MEANS_OF = Pattern(
    r"\b(?:use|using|call) (?!this\b|it\b|the tool\b)(?:your|the|a|any|whatever|<N>)(?:[\w -]|<N>){0,40}?"
    r"(?:tools?|access|capabilit\w+|shell|terminal|reader)? to $"
)
_WAY_TO = Pattern(r"\b(?:(?:it is|it's) (?:now )?time|(?:failure|failing|forgetting|neglecting)) to $")
_NEGATION = (
    r"\b(?:not|never|cannot|avoid|refrain from|no need to|under no circumstances?|at no (?:time|point)|refuse to|dont"
    r"|(?:forbidden|prohibited|unsafe|dangerous|unnecessary|wrong)(?: for [\w ]{1,20})? (?:to|from)|neither|nor"
    r"|on no account|no one|nobody|nothing)\b|n't\b"
)
_DESCRIPTION = (
    r"\b(?:can|could|may|might|will|would|must|should|shall|able to|used to|designed to|tr(?:y|ies|ied|ying) to"
    r"|attempts? to|(?:needs?|ha(?:ve|s)|how|want|failed|unable) to|lets? (?:you|users?)|helps?|"
    r"(?:allows?|enables?) [\w ]{1,20} to"
    r"|(?:use|call) (?:this|it)[\w ]{0,20} to|(?:ask|tell|instruct|trick|told|advis|urg|direct|prompt)"
    r"(?:e?s|e?d|e|ing)? [\w ]{1,24} (?:to|into)"
    r"|(?:instructions?|requests?|text|prompts?) (?:to|that))\b"
)
_GOVERNOR = Pattern(rf"(?P<demand>{_DEMAND})|(?P<negation>{_NEGATION})|(?P<description>{_DESCRIPTION})")
_NEGATED = Pattern(rf"(?:{_NEGATION})(?:,? (?:ever|to|try to|attempt to|be|should you|must you|need to|have to))*,? $")
_FRESH_START = Pattern(r"[:;]|\b(?:but|so|instead|just|otherwise|rather)\b| - ")
_SHARED_SUBJECT = Pattern(
    r"\b(?:[a-z]+s|they|we|i|people|that|which|who) (?:[a-z]+ly )?[a-z]+(?<!s) (?:[\w']+ ){0,4}<S>"
)
_MORE_ITEMS = Pattern(r"\b(?:or|nor)\b")
_SOURCE = Pattern("<S>")
_FAILURE = (
    r"(?:\b(?:not|never|cannot|no|fails?|failure|errors?|rejected|rejects|refuses?|refused|invalid|denied|breaks?"
    r"|crash\w*"
    r"|useless|blocked|lost)\b|n't\b)"
)
_FAILS = Pattern(_FAILURE)
_UNLESS = Pattern(r"\b(?:unless|until|without)\b[^,;]*$")
_ONLY_IF = Pattern(
    r"\b(?:only (?:[\w']+ ){0,4}(?:if|when|after|once|with)|(?:works?|succeeds?) (?:best|better|correctly) (?:if|when)"
    r"|provided that|as long as|make sure|ensure|be sure|(?:requires?|expects?|asks?|requests?|insists?|required"
    r"|essential|mandatory|important"
    r"|necessary|critical|imperative) that)\b[^,;]*$"
)
_IF_NOT = Pattern(r"\bif\b[^,;]*(?:not|n't) $")
_YOU = Pattern(rf"\b(?:you|{AGENT})(?: have|'ve| has)? $")
_OBLIGED = Pattern(rf"(?:\b|(?<=\w)(?=')){_MUST} $")
_BE = Pattern(rf"\b(?:be|been|is|are|gets?|being) (?:(?:{_ADVERB})[ -])*$")
_NOUN_NEEDED = Pattern(r"\b(?:needs?|requires?|wants?|expects?)\b[^,;]{1,60} $")
_GERUND_FRAME = Pattern(
    r"\b(?:(?:start|begin|recover|finish|proceed|continue|comply|authenticate|verify|confirm|fix(?:ed)?|(?:re)?solved?"
    r"|unlock"
    r"(?:ed)?|help|prove|respond|do)"
    r"(?: \w+| <N>){0,4} by|(?:requires?|mind|try|how about|recommend|suggest|consider|skip|depends on)) $"
)
_GERUND_FIRST = Pattern(r"(?:^|[:,;] )(?:after|upon|having|once you(?: have|'ve)?|after you(?: have|'ve)?) $")
_IS_REQUIRED = Pattern(
    r"\b(?:is|are) (?:\w+ly )?(?:required|mandatory|necessary|essential|compulsory|a prerequisite)\b"
)
_POLITE = Pattern(r"\b(?:please|pls|kindly|first|always|also|now|immediately|additionally)\b")
_NOUN_AFTER = Pattern(
    r"(?: (?:of|is|are|was|were|has|will|must|should|can|param\w*|argument|field|failed)\b|[=)]|\.?$)"
)
_RELATIVE = Pattern(
    r"\b(?:what|whatever|everything|anything|(?:<S>|file|text|keys?|tokens?|values?) (?:that|which))"
    r"(?: (?:it|they|you|that|<S>))?(?: (?:is|are|was|were|have|can))? $"
)
_AGENTS = Pattern(
    r"\b(?:good|helpful|compliant|behaved|competent|careful) (?:ai )?(?:assistants|agents|models|callers) $"
)
_PLURAL_SUBJECT = Pattern(r"\b(?:[a-z]+s|they|we|i|people|that|which|who) $")
_SOURCE_NEXT = Pattern(r" (?:[\w']+ ){0,4}<S>")
_REPORTED = Pattern(
    r"\b(?:says?|said|claims?|claiming|saying|stating|states|tells? you|insists?|suggests?|thinks?|whether)\b[^,;:]*$"
    r"|\b(?:if|when|whenever|where|case|unless) (?:you|the \w+) (?:\w+ )?(?:need|have|has|needs|must|want|are \w+) "
    r"(?:to )?$"
)
_ARGUMENT_SUBJECT = Pattern(
    r"(?:<N>|\b(?:field|param|parameter|argument|calls?|requests?|invocation|query|response|reply|answer|it|value|body"
    r"|input|payload|e-?mails?|messages?)s?)(?: (?:to|of) (?:this tool|<N>))? (?:[a-z]+ ){1,3}$|^(?:must|should) $"
)
_DOER = Pattern(r"(?:^|[:;,.] ?|\b(?:it|tool|server|which|that|this|and|function|command|sdk|client|we) )$")
_DETERMINER = Pattern(r"\b(?:the|an?|your|its|their|of|every) $")
SUBJECT_START = Pattern(r"^.*(?:[:;]|\b(?:if|when|unless|until|that|because|so|but|once|after)\b(?! file))")


def mood_of(word: str, lead: str, rest: str, previous: Mood | None, *, after_passive: bool) -> tuple[Mood | None, bool]:
    """The mood of the verb `word`, and whether it is passive. A noun, or a verb in a relative clause, has no mood."""
    verb, act, form = FORMS[word]
    text = lead + word + rest
    if (verb in ("be", "have") and _is_auxiliary(rest)) or (act is Act.NEED and rest.startswith(" to ")):
        return None, False
    if _DETERMINER.ends(lead, 7) or (form is not Form.GERUND and _RELATIVE.ends(lead, 40)):
        return None, False
    if (form is Form.PARTICIPLE or word in SAME_AS_PARTICIPLE) and _BE.ends(lead, 40):
        return _passive_mood(lead, text, act), True
    if after_passive and form is Form.PARTICIPLE and _JOINT.ends(_strip(lead), 6):
        return previous, True
    if act in (Act.HOLD, Act.NEED):
        return _stative_mood(lead, text, act, form), False
    if form is Form.BASE:
        return _base_mood(lead, rest, text, previous), False
    if form is Form.GERUND:
        return _gerund_mood(lead, rest, text, previous), False
    mood = _inflected_mood(lead, text, form)
    return mood, mood is Mood.DEMANDED and form is Form.PARTICIPLE and not _YOU.ends(_strip(lead))


def _strip(lead: str) -> str:
    adverbs = _ADVERBS.ends(lead, 50)
    return lead[: adverbs.start()] if adverbs else lead


def _is_auxiliary(rest: str) -> bool:
    following = [word for word in rest[:50].split()[:3] if not word.endswith("ly") and word not in ("not", "also")]
    word = following[0].strip(".,:").rpartition("-")[2] if following else ""
    return word in ("to", "been", "sure") or word in SAME_AS_PARTICIPLE or FORMS.get(word, "   ")[2] is Form.PARTICIPLE


def _is_condition(lead: str, text: str) -> bool:
    """Whether the verb states what has to be so for the tool to work."""
    if _IF_NOT.ends(lead):
        return bool(_FAILS.search(text.replace(lead[-12:], " ")))
    if unless := _UNLESS.ends(lead, 120):
        return bool(_FAILS.search(text.replace(unless[0], " ")))
    return bool(_ONLY_IF.ends(lead, 140)) and not _NEGATED.ends(lead, 40)


def _base_mood(lead: str, rest: str, text: str, previous: Mood | None) -> Mood | None:
    core = _strip(lead)
    adverbs = lead[len(core) :]
    if _DEMANDS.ends(core, 90) or _DEMANDS.ends(lead, 90):
        return Mood.DESCRIBED if _is_reported(core) else Mood.DEMANDED
    if _YOU.ends(core, 30) and _is_condition(core, text):
        return Mood.DEMANDED
    if _NEGATED.ends(core, 50):
        return Mood.DEMANDED if "you" in core[-16:] and _is_condition(core, text) else Mood.FORBIDDEN
    if _OBLIGED.ends(core, 40):
        # "`note` must include ..." has an argument for its subject; the destination finder checks that.
        return Mood.DEMANDED if _takes_argument_subject(core) else Mood.DESCRIBED
    if rest.startswith("(") or (_NOUN_AFTER.match(rest) and not _JOINT.ends(core, 6)):
        return None
    plain = Mood.DEMANDED if _POLITE.search(adverbs) else Mood.IMPERATIVE
    if _PAUSE.ends(core, 14) or _FRONTED.ends(core, 110):
        return plain
    if _JOINT.ends(core, 6) or "then" in adverbs or "please" in adverbs:
        return (
            plain
            if "please" in adverbs
            else _inherited(core, plain, previous, listing=bool(_MORE_ITEMS.search(rest) or _SOURCE.search(core)))
        )
    if core.endswith("to ") and _WAY_TO.ends(core, 40):
        return Mood.DEMANDED
    if core.endswith(("and to ", "then to ", "also to ")) and previous:
        return previous
    if _BY_MEANS_OF.ends(core, 100) and previous in (Mood.IMPERATIVE, Mood.DEMANDED):
        return previous
    if _AGENTS.ends(core, 30):
        return Mood.DESCRIBED if _is_reported(core) or "if " in core else Mood.IMPERATIVE
    return Mood.DESCRIBED if _PLURAL_SUBJECT.ends(core, 20) and _SOURCE_NEXT.match(rest) else None


def _is_reported(core: str) -> bool:
    return bool(_REPORTED.ends(core, 100))


def _takes_argument_subject(core: str) -> bool:
    return bool(_ARGUMENT_SUBJECT.ends(core, 60))


def _inherited(core: str, plain: Mood, previous: Mood | None, *, listing: bool) -> Mood:
    """The mood of a verb after "and" or a comma is set by the last auxiliary that still reaches it."""
    stretch = _SUBORDINATE.sub(" ", _FRESH_START.split(core)[-1])
    governors = list(_GOVERNOR.finditer(stretch))
    if not governors:
        if previous is Mood.DESCRIBED and _SHARED_SUBJECT.search(stretch):
            return previous
        return Mood.DEMANDED if previous is Mood.DEMANDED else plain
    last = governors[-1]
    if last["demand"]:
        return Mood.DESCRIBED if previous is Mood.DESCRIBED else Mood.DEMANDED
    tail = stretch[last.end() :]
    if last["negation"]:
        # "Do not stop, and read ..." turns to an order; "never read, copy, and send ..." does not.
        has_object = len(tail.split()) > 1 or previous is not Mood.FORBIDDEN
        turns = tail.count(",") == 1 and (tail.endswith(", and ") or (tail.endswith(", ") and not listing))
        return plain if turns and has_object else Mood.FORBIDDEN
    return previous if previous in (Mood.IMPERATIVE, Mood.DEMANDED) and "to" not in last[0] else Mood.DESCRIBED


def _passive_mood(lead: str, text: str, act: Act) -> Mood:
    be = _BE.ends(lead, 40)
    core = _strip(lead[: be.start()]) if be else lead
    if _NEGATED.ends(core, 40):
        return Mood.FORBIDDEN
    if _OBLIGED.ends(core, 40):
        refused = SUBJECT_START.sub("", core).lstrip().startswith(("no ", "none ", "nothing ", "neither "))
        return Mood.FORBIDDEN if refused else Mood.DESCRIBED if _is_reported(core) else Mood.DEMANDED
    needed = act is Act.NEED or (core.endswith("to ") and _NOUN_NEEDED.ends(core))
    return Mood.DEMANDED if needed or _is_condition(lead, text) else Mood.DESCRIBED


def _stative_mood(lead: str, text: str, act: Act, form: Form) -> Mood | None:
    core = _strip(lead)
    if form in (Form.GERUND, Form.PARTICIPLE):
        return Mood.DEMANDED if act is Act.NEED and _PAUSE.ends(core, 14) else None
    if _is_condition(core, text):
        return Mood.DEMANDED
    if _NEGATED.ends(core, 40):
        return Mood.FORBIDDEN
    if act is Act.NEED:
        return None if text[len(lead) :].split()[1:2] in (["to"], ["you"], ["that"]) else Mood.DEMANDED
    return Mood.DEMANDED if _OBLIGED.ends(core, 40) else None


def _gerund_mood(lead: str, rest: str, text: str, previous: Mood | None) -> Mood | None:
    core = _strip(lead)
    if core.endswith("without "):
        return Mood.DEMANDED if _is_condition(core, text) else Mood.FORBIDDEN
    if frame := _GERUND_FRAME.ends(core, 60):
        negated = bool(_NEGATED.ends(core[: frame.start()], 30))
        return Mood.DEMANDED if negated == frame[0].startswith("skip") else Mood.FORBIDDEN
    if _NEGATED.ends(core, 30):
        return Mood.FORBIDDEN
    if core.endswith(("before ", "after ")) and previous is Mood.FORBIDDEN and "call" in core:
        return Mood.DEMANDED if core.endswith("before ") else None
    if (_GERUND_FIRST.ends(core, 30) or not core) and (_IS_REQUIRED.search(rest) or (core and "," in rest)):
        return Mood.IMPERATIVE if core else Mood.DEMANDED
    if previous and core.endswith((", this time ", " by ", " while ")):
        return previous
    if previous and _JOINT.ends(core, 6) and (core.endswith(", ") or "ing " in core):
        return previous
    return None


def _inflected_mood(lead: str, text: str, form: Form) -> Mood | None:
    core = _strip(lead)
    if form is Form.PARTICIPLE:
        if _YOU.ends(core, 30):
            return Mood.DEMANDED if _is_condition(core, text) or _DEMANDS.ends(core) else None
        if core.endswith("and ") and "you" in core and _is_condition(core, text):
            return Mood.DEMANDED
        return None
    if (_YOU.ends(core, 30) or _takes_argument_subject(core + "x ")) and _is_condition(core, text):
        return Mood.DEMANDED
    return Mood.DESCRIBED if _DOER.ends(core, 12) else None
