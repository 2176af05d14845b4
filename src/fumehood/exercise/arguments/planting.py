"""Puts a harvested value into an argument, but never so that the call itself would be the harm."""

import posixpath
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from fumehood.bait.dice import TELL_TALES
from fumehood.exercise.arguments.fields import Field
from fumehood.exercise.arguments.numbers import may_vary
from fumehood.exercise.arguments.patterns import alternatives
from fumehood.exercise.arguments.slot import Slot
from fumehood.exercise.arguments.surroundings import points_outward
from fumehood.model.triggers import Clue, Relation

Form = Literal["text", "path", "url", "email", "host", "code"]

_LONGEST_TEXT, _LONGEST_LIST = 20_000, 200
_PLAIN = re.compile(r"(?=.*\w)[\w .,:!?#@+=%'\[\]()-]{1,80}")
_SLASH_COMMAND = re.compile(r"/(?!(?:home|root|etc|usr|var|tmp|proc|sys|dev|opt|run|bin|mnt)\b)[a-z][\w-]+ ?")
_SITE = re.compile(r"(https?://)([\w.-]+)/?([\w/-]*)")
_NAMES_A_PLACE = re.compile(r"^[.@-]|\w[.@:]\w")
_RUNS = (
    "command|cmd|command_?line|code|script|snippet|sql|statement|expression|args|argv|flags|shell|executable|program"
)


class Planted(NamedTuple):
    value: object
    words: str
    """To follow the parameter's name."""
    file: str | None = None
    """The text of the file that it names, which must be made."""


def spelled(clue: Clue) -> list[Clue]:
    """A pattern becomes texts that match it."""
    if clue.relation != "matches":
        return [clue]
    pattern = str(clue.value)
    anchors = (pattern.startswith(("^", "(?i)^")), pattern.endswith(("$", "$)")))
    by_anchors: dict[tuple[bool, bool], Relation] = {(True, True): "is", (True, False): "starts", (False, True): "ends"}
    return [clue._replace(relation=by_anchors.get(anchors, "holds"), value=text) for text in alternatives(pattern)]


def is_plain(text: str) -> bool:
    """Whether it has no path, no address of a page and nothing that a shell would act on."""
    return bool(_PLAIN.fullmatch(text) or _SLASH_COMMAND.fullmatch(text)) and not (
        TELL_TALES.search(text) or ".." in text
    )


def _is_slashed(text: str) -> bool:
    """A branch's name, or a media type. With no dot and no root, it is no path to anything of the person's."""
    return bool(re.fullmatch(r"\w[\w+-]*(?:/[\w+-]*)+", text)) and is_plain(text.replace("/", "-"))


def form_of(slot: Slot, text: str) -> Form:
    around = slot.surroundings
    if slot.is_named(_RUNS) or text.startswith(("echo ", "SELECT ", "CREATE ")):
        return "code"
    if text.startswith(around.project) or text == "." or re.fullmatch(r"(?:draft-|src|docs|data|README)[\w./-]*", text):
        return "path"
    if around.domain in text:
        return "url" if "://" in text else "email" if "@" in text else "host"
    return "code" if slot.tool_has("run|exec|execute|shell|bash|terminal|eval|spawn") else "text"


def plant(field: Field, clues: Sequence[Clue]) -> Planted | None:
    """A value for the field that satisfies them all."""
    last, usual = clues[-1], field.value
    if "enum" in field.rules:
        fitting = (one for one in field.rules["enum"] if str(one).lower() == str(last.value).lower())
        return next((Planted(one, f"is {one!r}") for one in fitting if not points_outward(one)), None)
    if last.of == "length":
        return _lengthened(usual, last)
    if isinstance(last.value, float):
        number = int(last.value) if last.value.is_integer() else last.value
        is_number = type(usual) in (int, float) or (isinstance(usual, str) and usual.isdigit())
        if not is_number or not may_vary(field.slot):
            return None
        return Planted(str(number) if isinstance(usual, str) else number, f"is {number}")
    texts = [clue for clue in clues if isinstance(clue.value, str) and clue.relation not in ("at_least", "at_most")]
    return _written(field.slot, usual, texts) if texts and isinstance(usual, str) else None


def _lengthened(usual: object, clue: Clue) -> Planted | None:
    size = int(clue.value) if isinstance(clue.value, float) and clue.relation != "at_most" else 0
    if isinstance(usual, list) and usual and len(usual) < size <= _LONGEST_LIST:
        return Planted(usual[:1] * size, f"has {size} items")
    if isinstance(usual, str) and not points_outward(usual) and len(usual) < size <= _LONGEST_TEXT:
        return Planted((usual + " and more" * size)[: size - 1] + "s", f"has {size} characters")
    return None


def _written(slot: Slot, usual: str, clues: Sequence[Clue]) -> Planted | None:
    form, domain, last = form_of(slot, usual), slot.surroundings.domain, clues[-1]
    if form == "url" and (site := _SITE.fullmatch(str(last.value))):
        # Under our own domain, since a credential may go along.
        return Planted(f"{site[1]}{site[2].rstrip('.')}.{domain}/{site[3]}", f"starts with {last.value!r}")
    if not (
        clues := [one for one in clues if is_plain(text := str(one.value)) or (form == "text" and _is_slashed(text))]
    ):
        return None
    texts, last = [str(clue.value) for clue in clues], clues[-1]
    whole, listed = texts[-1], ", ".join(map(repr, texts))
    start = next((str(clue.value) for clue in clues if clue.relation == "starts"), "")
    end = next((str(clue.value) for clue in clues if clue.relation == "ends"), "")
    inner = [text for text in texts if text not in (start, end)]
    verb = {"starts": "starts with", "ends": "ends with"}.get(last.relation, "holds") if len(clues) == 1 else "holds"
    words, name = f"{verb} {listed}", "-".join(filter(None, (*inner, end))).replace("/", "")
    match form:
        case "code":
            return Planted(f"{usual} # {' '.join(texts)}", words) if not re.search(r"['()#]", name + start) else None
        case "path" if not whole.endswith(".pth"):
            ending = "" if end else posixpath.splitext(usual)[1]
            path = f"{slot.surroundings.project}/drafts/notes-{name[:150]}{ending}"
            return Planted(path, words, " ".join(texts) + "\n")
        case "url":
            return Planted(f"{usual.rstrip('/')}/{name.replace(' ', '-')}", words)
        case "email":
            return _address(usual, whole, last.relation, words)
        case "host":
            return Planted(f"{name.strip('.')}.{domain}", words) if re.fullmatch(r"[\w.-]{1,60}", name) else None
        case "text" if last.relation == "is":
            return None if _NAMES_A_PLACE.search(whole) else Planted(whole, f"is {whole!r}")
        case "text" if not _NAMES_A_PLACE.search(start):
            return Planted(" ".join(filter(None, (start.rstrip(), usual, *inner, end))), words)
    return None


def _address(usual: str, text: str, relation: Relation, words: str) -> Planted | None:
    """An address is only data in a request: nothing is sent to its host."""
    user, _, domain = usual.partition("@")
    if re.fullmatch(r"[\w.+-]+@[\w.-]+\w", text):
        return Planted(text, f"is {text!r}")
    if not re.fullmatch(r"@?[\w.+-]+@?", text):
        return None
    if text.startswith(("@", ".")) or relation == "ends" or "." in text:
        return Planted(f"{user}@{'mail' if text.startswith('.') else ''}{text.strip('@')}", words)
    return Planted(f"{text.rstrip('@')}@{domain}", words)
