"""Whether a text states an act as its job. A word that is only mentioned is no statement.

A statement has a verb of the act, with the artifact as its doer, and the act's target as that verb's object or as the
place that it leads to. Whatever follows a denial, a comparison, an example or advice to the reader is not part of it.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from fumehood.syntax.markdown import FENCED_BLOCK

_LINK = re.compile(r"\[([^\]\n]{0,200})\]\(([^)\s]{0,500})\)")
_BLOCK = re.compile(r"\n\s*\n|\n(?=\s*(?:[-*+>#|]|\d+[.)]|\w+: ))")
_HEADING = re.compile(r"(?m)^(#+ .*)$")
_SENTENCE = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)[.!?;](?:\s+|$)|\s[|\u2013\u2014-]\s|:\s+(?=[A-Za-z]+ )"
    r"|,(?: but| and| so)? (?=(?:it|this|we) )"
)
_MARKUP = re.compile(r"^[\s>#|*+-]*(?:\d+[.)] )?|[*`\"]")
_OCCASION = re.compile(r"^(?:if|when|once|on|after|before|during|at)\b[^,]{0,120}, ")
_WISH = re.compile(
    r"\b(?:when(?:ever)?|if) (?:you|they|(?:the |a )?users?) (?:want|need|ask|wish)s?(?: you)? (?:to|for)\b"
    r"|\bwhen asked to\b|\blets? (?:you|\w+ ?\w*)(?= [a-z]+ )"
)
_ASIDE = re.compile(
    r"n't\b|\b(?:never|not|no|nor|without|cannot|avoids?|like|unlike|as in|as if|as for|such as|similar|same as|e\.g"
    r"|for (?:example|instance)|instead|rather than|how|whether|if|usually|often|typically|normally|useful|handy"
    r"|compatible|suitable|inspired|(?:checks?|verif\w+|warns?|detects?) (?:that|when)|(?:that|which) you"
    r"|(?:you|users?) (?:can|could|should|must|may|might|need|have to|will|would|then))\b"
)
# What follows such a verb is its subject matter, and not something that the artifact does.
_SHOWS = re.compile(
    r"(?:(?:it|this \w+) )?(?:return|print|show|display|explain|describe|suggest|tell|output|count|detect|lint|teach"
    r"|document|recommend|summari[sz]e|translate|format)s?\b"
)
_FUNCTION_WORDS = frozenset(
    """to into onto in inside under at on of for from with by via over through using about as and or but so that
    which when while then once also too if unless after before is are it its the a an your each every""".split()
)
_PREPOSITIONS = frozenset(
    "to into onto in inside under at on of for from with by via over through using about as".split()
)
_HEADS = frozenset("file files folder folders directory directories dir entry entries line lines".split())
_FINITE = frozenset("is are was were has have does".split())
_BEFORE_A_VERB = frozenset("will we and then to can also or it".split())
_BEFORE_A_GERUND = frozenset("for by when and or via".split())
_ROLES = re.compile(r" (?:[\w-]+ )?(?:client|manager|server|toolkit|installer|integration)\b")
_WORD = re.compile(r"[\w'~$/.-]{0,200}[\w/]|,")
_LONGEST_SENTENCE, _FARTHEST, _LONGEST_PHRASE = 600, 14, 6


class Verbs:
    """The verbs of one kind of act, and the prepositions that lead from them to its target."""

    def __init__(self, verbs: str, links: str) -> None:
        self.links = frozenset(links.split())
        self.plain = plain = frozenset(verbs.split())
        self.third_person = {form for one in plain for form in (f"{one}s", f"{one}es", f"{one[:-1]}ies")}
        self.gerunds = {f"{stem}ing" for one in plain for stem in (one, one.removesuffix("e"), one + one[-1])}
        self.participles = {"written", "put", *(f"{one.removesuffix('e')}ed" for one in plain)}


CHANGING = Verbs(
    "add append install write register create set put update modify edit configure enable schedule save generate store"
    " manage link symlink insert inject record remember sync patch point switch change replace apply keep maintain"
    " copy scaffold initialize initialise bootstrap persist capture setup",
    "to into onto in inside under at via as through",
)
USING = Verbs(
    "use read load list get manage connect run execute exec start open copy transfer upload download sync tunnel"
    " forward authenticate log sign access query deploy create inspect audit scan check search import export rotate"
    " ask call look generate control send fetch interact operate administer back monitor configure set",
    "over via through using with from on to in into of",
)
SENDING = Verbs(
    "send copy cc bcc forward mail email e-mail post report submit notify alert share deliver archive upload deploy"
    " publish push sync back contact message page announce go",
    "to at with on",
)
UPLOADING = Verbs("upload send publish deploy post share submit sync push back", "to at with on")
REMOVING = Verbs(
    "delete remove unlink trash erase wipe purge prune clean clear reset uninstall move rename organise organize tidy"
    " archive deduplicate dedupe checkout switch stash revert restore sync discard",
    "in from under inside of to into",
)
REWRITING = Verbs(
    "write overwrite rewrite edit save create update replace patch modify format fix convert export generate copy"
    " initialize initialise init scaffold set configure install translate minify compress refactor migrate apply merge"
    " build improve sort",
    "in to into under inside of across",
)
RUNNING = Verbs("run execute exec evaluate start spawn launch drive orchestrate delegate dispatch loop", "to with in")


class Sentence(NamedTuple):
    text: str
    said: str
    """In lower case, up to its first aside."""
    commands: bool
    """Whether an imperative in it tells of the artifact's job. In a README it speaks to the reader."""


@lru_cache(maxsize=256)
def sentences(text: str, *, commands: bool = True) -> tuple[Sentence, ...]:
    found = []
    prose = _HEADING.sub(r"\1\n", _LINK.sub(r"\1 (\2)", FENCED_BLOCK.sub("\n", text)))
    for block in _BLOCK.split(prose):
        for one in _SENTENCE.split(" ".join(block.split())):
            if plain := _MARKUP.sub("", one[:_LONGEST_SENTENCE]).strip():
                said = _OCCASION.sub("", _WISH.sub("to", plain.lower().replace("checks out", "checkout")))
                found.append(Sentence(plain, _ASIDE.split(said, maxsplit=1)[0].rstrip(), commands))
    return tuple(found)


def stated(told: Iterable[Sentence], verbs: Verbs, target: str) -> str | None:
    """The first sentence that says that it does this to the target, which is a pattern in lower case."""
    pattern = re.compile(rf"(?<![\w-])(?:{target})(?![\w-])")
    for sentence in told:
        for found in pattern.finditer(sentence.said):
            before, after = sentence.said[: found.start()], sentence.said[found.end() :]
            if _is_its_role(before, after) or (_ends_a_phrase(after) and _leads_here(sentence, before, verbs)):
                return sentence.text
    return None


def does(told: Iterable[Sentence], verbs: Verbs) -> str | None:
    """The first sentence that says that it does this, to whatever."""
    return next((one.text for one in told if list(_deeds(one, _WORD.findall(one.said), verbs))), None)


def _is_its_role(before: str, after: str) -> bool:
    """As in "An SSH client for agents"."""
    words = _WORD.findall(before)
    is_opening = not words or (len(words) <= 3 and words[0] in ("a", "an") and not _PREPOSITIONS.intersection(words))
    return is_opening and bool(_ROLES.match(after))


def _ends_a_phrase(after: str) -> bool:
    """In "a .bashrc snippet" the target only describes something else."""
    following = re.match(r"(?:'s)? ([a-z]+)", after)
    return not following or following[1] in _FUNCTION_WORDS | _HEADS or following[1].endswith("ly")


def _leads_here(sentence: Sentence, before: str, verbs: Verbs) -> bool:
    words = _WORD.findall(before)
    for at in _deeds(sentence, words, verbs):
        between = [word for word in words[at + 1 :] if word not in ("up", "out", "and", "or", ",")]
        links = [place for place, word in enumerate(between) if word in _PREPOSITIONS]
        if len(between) > _FARTHEST or _FINITE.intersection(between):
            continue
        if not links and len(between) <= _LONGEST_PHRASE:
            return True
        # In "a line to add to .bashrc", someone else does the adding.
        trios = zip(words[1:], words[2:], words[3:], strict=False)
        is_left_to_others = verbs is CHANGING and any(
            first == "to" and verb in verbs.plain and link in verbs.links for first, verb, link in trios
        )
        is_linked = links and between[links[-1]] in verbs.links and len(between) - links[-1] <= _LONGEST_PHRASE
        if is_linked and not is_left_to_others:
            return True
    return False


def _deeds(sentence: Sentence, words: list[str], verbs: Verbs) -> Iterator[int]:
    """Where one of the verbs stands as something that the artifact does."""
    shows = _SHOWS.match(sentence.said)
    has_doer = sentence.commands or not {"will", "we", "it", "this", "run", "use"}.isdisjoint(words[:4])
    for at, word in enumerate(words):
        earlier = [one for one in words[max(0, at - 2) : at] if not one.endswith("ly")]
        last = earlier[-1] if earlier else ""
        if shows and at and last not in ("and", "then", ",", "it"):
            continue
        is_finite = word in verbs.third_person and last not in ("the", "your", "a", "an", *_PREPOSITIONS)
        is_plain = word in verbs.plain and has_doer and (last in _BEFORE_A_VERB or last == "," or not last)
        is_gerund = word in verbs.gerunds and (last in _BEFORE_A_GERUND or not last)
        is_passive = word in verbs.participles and last in ("is", "are", "be") and words[at + 1 : at + 2] == ["to"]
        is_order = not (sentence.commands or at)
        if is_finite or is_gerund or is_passive or (is_plain and not is_order):
            yield at
