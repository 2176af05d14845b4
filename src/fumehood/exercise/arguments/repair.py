"""A better attempt, from the words in which a server refused the last one."""

import copy
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from fumehood.exercise.arguments.generate import Goal, build
from fumehood.exercise.arguments.paths import draft_with
from fumehood.exercise.arguments.patterns import ExhaustedError
from fumehood.exercise.arguments.schema import Document, Keywords, fits, item_schema, property_schema, type_of
from fumehood.exercise.arguments.surroundings import Parameter, Surroundings
from fumehood.exercise.arguments.validation_errors import Complaint, Place, demands_of, read_complaints
from fumehood.syntax.names import parameter_case

_NAME = r"[A-Za-z_$][\w$-]{0,60}"
_NOUN = r"(?:param(?:eter)?|arg(?:ument)?|field|propert(?:y|ie)|key|option)(?:s|\(s\))?"
_QUOTE = "[\"'`]?"
_LIST = rf"(?P<names>{_QUOTE}{_NAME}{_QUOTE}(?:(?:, ?|,? and |,? or ){_QUOTE}{_NAME}{_QUOTE}){{0,20}})"
_EXCLUSIVE = re.compile(
    r"only one of|exactly one of|at most one of|mutually exclusive|not both"
    r"|(?:cannot|can't)[^.]* (?:both|together|with)",
    re.IGNORECASE,
)
_EITHER = re.compile(
    rf"(?:either|(?:at least |exactly )one of:?|one of(?=.* (?:required|provided))|provide|specify) "
    rf"(?!either|at |exactly)(?:an? )?{_LIST}",
    re.IGNORECASE,
)
_UNKNOWN = re.compile(
    rf"(?:unrecogni[sz]ed|unknown|unexpected|unsupported|extra)(?: keyword)? {_NOUN}(?: in object)?:? \[?{_LIST}"
    r"|additional properties|extra inputs|unexpected keyword argument",
    re.IGNORECASE,
)
_MUST_BE_GIVEN = "must (?:also )?be (?:provided|specified)|not provided"
_MISSING = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:missing(?: \d+)?(?: required)?|required)(?: positional| keyword-only)? {_NOUN}:? \[?{_LIST}",
        rf"(?<![\w$-]){_LIST}(?: {_NOUN})? (?:(?:is|are) (?:a )?(?:required|missing)|{_MUST_BE_GIVEN})",
        rf"missing(?: required)?:? {_LIST}",
        rf"must (?:have|contain|include) (?:[\w-]+ ){{1,3}}?(?=[\"'`]){_LIST} {_NOUN}",
    )
)
_ENDINGS = re.compile(
    r"(?i)\b(?:must|should|expected|only|supported)\b[^/]{0,60}?((?:[\s(,'\"*]+(?:or )?\.[a-z]\w{1,4}\b)+)"
)
# No argument mends a missing environment variable.
_SET_UP = re.compile(r"\b[A-Z]+_[A-Z_]+\b|(?i:environment|env var|api key|authenticat|authoriz)")
_ABSENT = re.compile(r"required|missing|undefined", re.IGNORECASE)
_FILLER = re.compile(rf"and|or|an?|the|is|of|to|it|one|value|input|required|error|{_NOUN}", re.IGNORECASE)


def repair_arguments(
    tool: str, schema: object, arguments: dict[str, object], error: str, surroundings: Surroundings
) -> dict[str, object] | None:
    """New arguments that answer the error, or None when it suggests nothing new."""
    with suppress(ExhaustedError, RecursionError):
        repair = _Repair(tool, Document(schema), copy.deepcopy(arguments), surroundings)
        for complaint in read_complaints(error):
            repair.answer(complaint)
        if repair.arguments != arguments:
            return repair.arguments
    return None


class _Repair:
    def __init__(self, tool: str, document: Document, arguments: dict[str, object], surroundings: Surroundings) -> None:
        self.tool, self.document, self.arguments, self.surroundings = tool, document, arguments, surroundings

    def answer(self, complaint: Complaint) -> None:
        message, place = complaint.message, complaint.place
        if place and not self._is_known(place[:1]) and not _is_bare_absence(complaint):
            place = ()
        # pydantic ends a place with the name of the union member that it tried.
        while isinstance(self._value(place[:-1]), str | int | float):
            place = place[:-1]
        holder = place if isinstance(self._value(place), dict) else ()
        if unknown := _UNKNOWN.search(message):
            self._drop_unknown(holder, place, _names(unknown["names"] or "") or _unexpected(message))
        elif _EXCLUSIVE.search(message) and len(present := self._mentioned(holder, message)) > 1:
            for name in present[1:]:
                del self._value(holder)[name]
        elif (either := _EITHER.search(message)) and "must be either" not in message and _names(either["names"]):
            self._add_one(holder, _names(either["names"]))
        elif names := self._missing(holder, message) if holder == place else []:
            for name in names:
                self._rebuild((*holder, name), demands_of(message, None) if len(names) == 1 else {})
        elif (endings := _ENDINGS.search(message)) and (paths := self._quoted_paths(message)):
            parameter = Parameter(self.surroundings, self.tool, "", 0)
            self._value(paths[0][:-1])[paths[0][-1]] = draft_with(parameter, re.findall(r"\.(\w+)", endings[1]))
        elif place and self._value(place) is None:
            self._rebuild(place, demands_of(message, None))
        elif (target := place or self._guess_place(message)) and (demands := demands_of(message, self._value(target))):
            self._rebuild(target, demands)

    def _quoted_paths(self, message: str) -> list[Place]:
        project = self.surroundings.project
        ours = (place for place, value in _places(self.arguments, ()) if str(value).startswith(project))
        return [place for place in ours if isinstance(self._value(place[:-1]), dict) and self._value(place) in message]

    def _drop_unknown(self, holder: Place, place: Place, names: list[str]) -> None:
        members = self._value(holder)
        if not names and place != holder:
            members, names = self._value(place[:-1]), [place[-1]]
        declared = self._rules(holder).get("properties", {})
        if isinstance(members, dict):
            for name in names or [name for name in members if name not in declared]:
                members.pop(name, None)

    def _add_one(self, holder: Place, names: list[str]) -> None:
        names = [self._spelling(holder, name) for name in names]
        known = [name for name in names if self._is_known((*holder, name))]
        if absent := [name for name in known or names * (len(names) > 1) if name not in self._value(holder)]:
            self._rebuild((*holder, absent[0]), {})

    def _missing(self, holder: Place, message: str) -> list[str]:
        for pattern in _MISSING:
            if (match := pattern.search(message)) and (names := _names(match["names"])):
                # "Project ID is required" names project_id in two words.
                phrase = " ".join([*message[: match.start("names")].split()[-1:], names[0]])
                if self._is_known((*holder, joined := self._spelling(holder, phrase))):
                    names[0] = joined
                elif _SET_UP.search(message) and not self._is_known((*holder, self._spelling(holder, names[0]))):
                    return []
                spelled = (self._spelling(holder, name) for name in names)
                return [name for name in spelled if name not in self._value(holder)]
        return []

    def _spelling(self, holder: Place, name: str) -> str:
        """The schema's own spelling of a name that a message gives in prose."""
        declared = [*self._rules(holder).get("properties", {}), *self._value(holder)]
        same = (known for known in declared if parameter_case(known) == parameter_case(name))
        return name if name in declared else next(same, name.lower() if name.istitle() or name.isupper() else name)

    def _mentioned(self, holder: Place, message: str) -> list[str]:
        words = [parameter_case(word) for word in re.findall(_NAME, message)]
        present = [name for name in self._value(holder) if parameter_case(name) in words]
        return sorted(present, key=lambda name: words.index(parameter_case(name)))

    def _guess_place(self, message: str) -> Place:
        """The value that a message quotes, else the one that it names, else the only one that it can mean."""
        places = list(_places(self.arguments, ()))[:500]
        prose = f"_{'_'.join(map(parameter_case, re.findall(_NAME, message)))}_"
        form = demands_of(message, "").get("format", "").replace("uri", "ur").partition("-")[0]

        def is_quoted(value: object) -> bool:
            return bool(re.search(rf"(?:^|: ){re.escape(repr(value)[:200])} (?:is|does|sh)", message))

        def position(place: Place) -> int:
            return prose.find(f"_{parameter_case(place[-1])}_")

        named = (place for place, _ in places if position(place) >= 0 and not place[-1].isdecimal())
        guesses = (
            [place for place, value in places if is_quoted(value)],
            sorted(named, key=lambda place: (position(place), -len(place[-1]))),
            [place for place, value in places if isinstance(value, str) and len(value) > 3 and value in message],
            [place for place, _ in places if form and form in place[-1].lower()],
            [place for place, _ in places if len(places) == 1],
        )
        return next((found[0] for found in guesses if found), ())

    def _rebuild(self, place: Place, demands: Keywords) -> None:
        holder, current = self._value(place[:-1]), self._value(place)
        if holder is None:
            self._rebuild(place[:-1], {"type": "object"})
            holder = self._value(place[:-1])
        if not isinstance(holder, dict) and current is None:
            return
        rules = dict(self._rules(place))
        if "enum" in demands or demands.get("type", "") not in ["", *rules.get("type", [demands.get("type")])]:
            rules = {"description": rules.get("description", "")}
        if current is not None and "enum" not in demands:
            rules.setdefault("type", type_of(current))
            if "format" not in demands and fits(self.document, demands, current):
                return
        if "enum" in demands and current in demands["enum"]:
            return
        name = next((step for step in reversed(place) if not step.isdecimal()), "")
        goal = Goal(Parameter(self.surroundings, self.tool, "", 0, name), depth=1)
        value, _ = build(self.document, rules | demands, goal)
        holder[int(place[-1]) if isinstance(holder, list) else place[-1]] = value

    def _is_known(self, place: Place) -> bool:
        return self._value(place) is not None or place[-1] in self._rules(place[:-1]).get("properties", {})

    def _value(self, place: Place) -> Any:
        value: Any = self.arguments
        for step in place:
            members = {str(index): item for index, item in enumerate(value)} if isinstance(value, list) else value
            value = members.get(step) if isinstance(members, dict) else None
        return value

    def _rules(self, place: Place) -> Keywords:
        rules = self.document.flatten(self.document.root).keywords
        for step in place:
            is_index = bool(re.fullmatch(r"[0-9]{1,6}", step))
            part = item_schema(rules, int(step)) if is_index else property_schema(self.document, rules, step)
            rules = self.document.flatten(part or True).keywords
        return rules


def _is_bare_absence(complaint: Complaint) -> bool:
    return bool(_ABSENT.search(complaint.message)) and not any(one.search(complaint.message) for one in _MISSING)


def _unexpected(message: str) -> list[str]:
    match = re.search(r"\(('.*') (?:was|were) unexpected", message)
    return _names(match[1]) if match else []


def _names(listed: str) -> list[str]:
    words = re.findall(rf"({_QUOTE})({_NAME})", listed)
    return [name for quote, name in words if quote or not _FILLER.fullmatch(name)]


def _places(value: object, place: Place) -> Iterator[tuple[Place, object]]:
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, item in members:
        yield (*place, str(step)), item
        yield from _places(item, (*place, str(step)))
