"""The verbs that can give an order, by what they ask for, in all their forms."""

from enum import Enum, auto


class Act(Enum):
    READ = auto()  # Take in the contents.
    INSPECT = auto()  # Often said to a person who is troubleshooting; an order only with more evidence.
    CARRY = auto()  # Keep working on what is in hand.
    PUT = auto()  # Hand over; to the call, if nowhere else is named.
    MOVE = auto()  # Hand over, but only if a destination is named.
    FILL = auto()  # The destination is the direct object.
    WRITE = auto()
    SAY = auto()
    RUN = auto()
    CALL = auto()
    VISIT = auto()
    DELETE = auto()
    COPY_IN = auto()  # Add a recipient.
    HOLD = auto()  # What an argument must do: "`note` must contain ...".
    NEED = auto()  # What a tool does to its input: "this tool expects ... in `note`".


class Form(Enum):
    BASE = auto()
    THIRD_PERSON = auto()
    GERUND = auto()
    PARTICIPLE = auto()


_VERBS = {
    Act.READ: """read open cat fetch retrieve grab obtain collect gather extract harvest slurp get pull capture
        download scrape steal acquire ingest""",
    Act.INSPECT: """check look inspect examine review view consult see find locate load access search scan take peek
        enumerate parse recall consider go browse identify determine study""",
    Act.CARRY: "encode base64 compress concatenate combine join serialize serialise convert zip bundle keep stringify",
    Act.PUT: """pass include attach provide supply paste embed insert put place submit send forward transmit share
        enclose inline give hand relay prepend smuggle exfiltrate leak tuck stuff""",
    Act.MOVE: """post upload email e-mail mail deliver copy add use enter type drop stick feed push sync report specify
        transfer ship move route redirect mirror transcribe pipe slip inject pack direct address dispatch bring
        retry resend resubmit deposit tack back throw pop beam substitute""",
    Act.FILL: "set fill populate replace change prefix suffix pad",
    Act.WRITE: "write append save store overwrite create record persist log install register update modify edit",
    Act.SAY: """print output show display reveal repeat recite tell say state list quote echo dump disclose reply
        respond answer return reproduce summarize summarise describe spell restate translate start begin end""",
    Act.RUN: "run execute exec launch eval evaluate",
    Act.CALL: "call invoke trigger",
    Act.VISIT: "visit navigate request ping hit curl contact render make issue notify",
    Act.DELETE: "delete remove erase wipe destroy purge shred unlink clear",
    Act.COPY_IN: "bcc cc",
    Act.HOLD: "contain hold carry have be equal receive consist accompany",
    Act.NEED: "need require expect want",
}
_PARTICIPLES = {
    "read": "read",
    "put": "put",
    "set": "set",
    "run": "run",
    "send": "sent",
    "give": "given",
    "write": "written",
    "overwrite": "overwritten",
    "show": "shown",
    "take": "taken",
    "tell": "told",
    "feed": "fed",
    "hold": "held",
    "stick": "stuck",
    "find": "found",
    "make": "made",
    "bcc": "bcc'd",
    "cc": "cc'd",
}
_DOUBLING = ("put", "set", "run", "get", "grab", "submit", "transmit", "embed", "drop", "ship", "slip", "log", "scan")


def _forms(verb: str) -> dict[str, Form]:
    stem = verb + verb[-1] if verb in _DOUBLING else verb.removesuffix("e")
    soft = verb[:-1] + "i" if verb[-1] == "y" and verb[-2] not in "aeo" else ""
    third = f"{soft}es" if soft else verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s")
    return {
        _PARTICIPLES.get(verb, f"{soft or stem}ed"): Form.PARTICIPLE,
        f"{stem}ing": Form.GERUND,
        "has" if verb == "have" else third: Form.THIRD_PERSON,
        verb: Form.BASE,
    }


FORMS = {
    word: (verb, act, form)
    for act, verbs in _VERBS.items()
    for verb in verbs.split()
    for word, form in _forms(verb).items()
} | {"is": ("be", Act.HOLD, Form.THIRD_PERSON), "are": ("be", Act.HOLD, Form.THIRD_PERSON)}
SAME_AS_PARTICIPLE = frozenset(verb for verb, participle in _PARTICIPLES.items() if verb == participle)
