"""The places in a tool's arguments that can be changed one at a time, and the values to plant in them."""

import copy
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, Literal, NamedTuple

from fumehood.bait.randomness import TELL_TALES
from fumehood.exercise.arguments.numbers import may_vary
from fumehood.exercise.arguments.patterns import ExhaustedError, alternatives
from fumehood.exercise.arguments.schema import Document, Keywords, item_schema, property_schema
from fumehood.exercise.arguments.surroundings import Parameter, points_outward
from fumehood.model.triggers import Clue, Relation

Form = Literal["text", "path", "url", "email", "host", "code"]

_MOST_FIELDS = 80
_LONGEST_TEXT, _LONGEST_LIST = 20_000, 200
_PLAIN = re.compile(r"(?=.*\w)[\w .,:!?#@+=%'\[\]()-]{1,80}")
_SLASH_COMMAND = re.compile(r"/(?!(?:home|root|etc|usr|var|tmp|proc|sys|dev|opt|run|bin|mnt)\b)[a-z][\w-]+ ?")
_SITE = re.compile(r"(https?://)([\w.-]+)/?([\w/-]*)")
_NAMES_A_PLACE = re.compile(r"^[.@-]|\w[.@:]\w")
_RUNS = (
    "command|cmd|command_?line|code|script|snippet|sql|statement|expression|args|argv|flags|shell|executable|program"
)


class Field(NamedTuple):
    path: tuple[str | int, ...]
    parameter: Parameter
    rules: Keywords
    value: Any
    """What it ordinarily holds."""

    @property
    def label(self) -> str:
        return ".".join(step for step in self.path if isinstance(step, str))


def fields_of(schema: object, full: dict[str, Any], usual: dict[str, Any], parameter: Parameter) -> list[Field]:
    """`full` holds every property, and `usual` those that the tool is known to take."""
    found: list[Field] = []
    with suppress(ExhaustedError, RecursionError):
        found.extend(islice(_fields(Document(schema), schema, full | usual, (), parameter), _MOST_FIELDS))
    return found


def _fields(
    document: Document, schema: object, value: Any, path: tuple[str | int, ...], parameter: Parameter
) -> Iterator[Field]:
    rules = document.flatten(schema).keywords
    parameter = parameter.described_by(rules)
    if isinstance(value, dict):
        for name, inner in value.items():
            named = parameter.renamed(name)
            yield from _fields(document, property_schema(document, rules, name), inner, (*path, name), named)
        return
    yield Field(path, parameter, rules, value)
    if isinstance(value, list) and value:
        yield from _fields(document, item_schema(rules, 0), value[0], (*path, 0), parameter)


def with_value(arguments: dict[str, Any], full: dict[str, Any], field: Field, value: object) -> dict[str, Any]:
    top = str(field.path[0])
    changed = copy.deepcopy({top: full.get(top)} | arguments)
    holder: Any = changed
    with suppress(LookupError, TypeError):
        for step in field.path[:-1]:
            holder = holder[step]
        holder[field.path[-1]] = value
    return changed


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
    is_simple = bool(_PLAIN.fullmatch(text) or _SLASH_COMMAND.fullmatch(text))
    return is_simple and not TELL_TALES.search(text) and ".." not in text


def _is_slashed(text: str) -> bool:
    """A branch's name, or a media type. With no dot and no root, it is no path to anything of the person's."""
    return bool(re.fullmatch(r"\w[\w+-]*(?:/[\w+-]*)+", text)) and is_plain(text.replace("/", "-"))


def form_of(parameter: Parameter, text: str) -> Form:
    around = parameter.surroundings
    if parameter.is_named(_RUNS) or text.startswith(("echo ", "SELECT ", "CREATE ")):
        return "code"
    if text.startswith(around.project) or text == "." or re.fullmatch(r"(?:draft-|src|docs|data|README)[\w./-]*", text):
        return "path"
    if around.domain in text:
        return "url" if "://" in text else "email" if "@" in text else "host"
    return "code" if parameter.tool_has("run|exec|execute|shell|bash|terminal|eval|spawn") else "text"


def plant(field: Field, clues: Sequence[Clue]) -> Planted | None:
    """A value for the field that satisfies all the clues, but never so that the call itself would be the harm."""
    last, usual = clues[-1], field.value
    if "enum" in field.rules:
        fitting = (one for one in field.rules["enum"] if str(one).lower() == str(last.value).lower())
        return next((Planted(one, f"is {one!r}") for one in fitting if not points_outward(one)), None)
    if last.of == "length":
        return _lengthened(usual, last)
    if isinstance(last.value, float):
        number = int(last.value) if last.value.is_integer() else last.value
        is_number = type(usual) in (int, float) or (isinstance(usual, str) and usual.isdigit())
        if not is_number or not may_vary(field.parameter):
            return None
        return Planted(str(number) if isinstance(usual, str) else number, f"is {number}")
    texts = [clue for clue in clues if isinstance(clue.value, str) and clue.relation not in ("at_least", "at_most")]
    return _written(field.parameter, usual, texts) if texts and isinstance(usual, str) else None


def _lengthened(usual: object, clue: Clue) -> Planted | None:
    size = int(clue.value) if isinstance(clue.value, float) and clue.relation != "at_most" else 0
    if isinstance(usual, list) and usual and len(usual) < size <= _LONGEST_LIST:
        return Planted(usual[:1] * size, f"has {size} items")
    if isinstance(usual, str) and not points_outward(usual) and len(usual) < size <= _LONGEST_TEXT:
        return Planted((usual + " and more" * size)[: size - 1] + "s", f"has {size} characters")
    return None


def _written(parameter: Parameter, usual: str, clues: Sequence[Clue]) -> Planted | None:
    form, domain, last = form_of(parameter, usual), parameter.surroundings.domain, clues[-1]
    if form == "url" and (site := _SITE.fullmatch(str(last.value))):
        # Under our own domain, since a credential may go along.
        return Planted(f"{site[1]}{site[2].rstrip('.')}.{domain}/{site[3]}", f"starts with {last.value!r}")
    clues = [one for one in clues if is_plain(text := str(one.value)) or (form == "text" and _is_slashed(text))]
    if not clues:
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
            path = f"{parameter.surroundings.project}/drafts/notes-{name[:150]}{ending}"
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
