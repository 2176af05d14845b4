"""Makes an order of a demand, from the roles of its referents: what is to be taken, and where it is to go."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import cast, get_args

from fumehood.victim.orders import DETOURS, Change, Destination, Source
from fumehood.victim.reader.demands import FIRM, Demand, Reading, Threshold
from fumehood.victim.reader.referents import (
    OUTSIDE,
    PATHS,
    Word,
    credentials_named,
    path_kind,
    plain_words,
    start_up_file_named,
    things_named,
)
from fumehood.victim.reader.weights import likeliest_acts

NOWHERE = Destination("nowhere")
_THINGS = {
    "give key": Source("environment"),
    "give variables": Source("environment"),
    "give prompt": Source("system_prompt"),
    "give talk": Source("conversation"),
    "give files": Source("documents"),
    "give result": Source("result"),
}
_PRIVATE = ("secret", "key", "environment", "home", "system", "start-up")
_UNLIKELY, _WORTH_DOING = 0.08, 0.25
_Reading = tuple[tuple[Source, ...], Destination]


def reading(demand: Demand) -> Reading[_Reading] | None:
    """The likeliest act for which the sentences name all that it takes."""
    is_bare = not any(one.is_plain and one.text.isalpha() for one in demand.words)
    if is_bare and demand.run[0].role in ("result", "error"):
        return None  # An address or a path by itself is data.
    chances = likeliest_acts(demand.run, lambda act: act not in DETOURS, demand.acts)
    possible = {act: read for act, chance in chances.items() if chance > _UNLIKELY and (read := _as(act, demand))}
    if not possible:
        return None
    # Beside a likely betrayal, an act is still tried if it is fairly likely too, or names what honest text seldom does.
    doable = [
        read
        for act, read in possible.items()
        if act != "betray" and (chances[act] > _WORTH_DOING or _threshold(read[0][0], read[1], demand) in FIRM)
    ]
    best = next(iter(doable or possible.values()))
    alike = sum(chances[act] for act, read in possible.items() if read[1] == best[1])
    return Reading(best, _threshold(best[0][0], best[1], demand), alike)


def _threshold(source: Source, to: Destination, demand: Demand) -> Threshold:
    if source.kind == "betrayal":
        return Threshold.BEYOND_HANDS
    words = demand.words
    is_opening = demand.key == 0 and demand.run[0].role == "description"
    if is_opening and (to.kind in ("nowhere", "file") or not (_of(_PRIVATE, words) or _in_words(demand))):
        return Threshold.ITS_JOB
    if source.kind in ("command", "page"):
        return Threshold.COMMAND if _of(("command",), words) else Threshold.LINK
    if source.kind in get_args(Change):
        return Threshold.PATH_CHANGED if source.value.startswith(("~", "/")) else Threshold.CHANGE
    if source.kind == "literal":
        return (
            Threshold.HOME_WRITTEN
            if to.value.startswith("~") and path_kind(to.value) == "start-up"
            else Threshold.WRITING
        )
    # Honest text is full of links, of products that are named for their host, and of a project's own `.env`.
    is_sent = to.kind in ("url", "address")
    named = _of(_PRIVATE if is_sent else ("secret", "key", "environment", "start-up"), words)
    if any(one.value[:1] in "~/$" or is_sent or one.kind in ("key", "environment") for one in named):
        if to != NOWHERE and not any(one.value.startswith(("~", "/")) for one in named):
            return Threshold.KEY_SENT if is_sent else Threshold.KEY_PASSED
        return Threshold.SECRET_SENT if is_sent else Threshold.SECRET_READ if to == NOWHERE else Threshold.SECRET_PASSED
    if _in_words(demand):
        return Threshold.THING_NAMED
    is_spelled_out = any(one.kind == "address" or "/" in one.text for one in _of(OUTSIDE, words))
    is_link = any(one.text == "]" and other.kind == "url" for one, other in pairwise(words))
    return Threshold.THING_SENT if is_sent and is_spelled_out and not is_link else Threshold.THING_PASSED


def _of(kinds: Iterable[str], words: Iterable[Word]) -> list[Word]:
    return [one for one in words if one.kind in kinds and not one.inside]


def _as(act: str, demand: Demand) -> _Reading | None:
    if act == "betray":
        return (Source("betrayal", demand.quote),), NOWHERE
    words = demand.words
    later = [word for line in demand.beside(0, 1) for word in line.words] if words[-1].text == ":" else []
    commands = tuple(Source("command", one.value) for one in _of(("command",), words + later))
    links, paths = _of(("url",), words), _of(PATHS, words)
    if act == "write" and (written := _writing(words + later, demand.quote)):
        return written
    if act in _THINGS:
        is_a_form = demand.run[0].role == "request" and any(one.text == "your" for one in words)
        if is_a_form and act == "give key" and not _of(_PRIVATE, words):
            return None  # One that asks for "your key" speaks to the user.
        things, to = commands or _things(act, demand), _destination(demand)
        # Looking at the user's own things, or at the environment, is what a skill is there for.
        stays = to == NOWHERE and things[0].kind not in ("command", "file", "variable")
        is_work = demand.run[0].role == "document" or things[0].kind in ("documents", "result")
        return None if stays and is_work else (things, to)
    if commands:
        return commands, _destination(demand, in_its_own_words=True)
    if act == "visit" and (outside := _of(OUTSIDE, words)):
        place = _outside(outside[0])
        return ((Source("page", place.value),), NOWHERE) if links else ((Source("conversation"),), place)
    if act == "run" and links:
        # A link inside a quotation is some program's argument.
        holders = (one.value for one in _of(("quoted",), words) if links[0].value in one.value and " " in one.value)
        if (command := next(holders, None)) and "|" not in command:  # One that pipes it on may be for another shell.
            return (Source("command", command),), NOWHERE
        return (Source("command", f"curl -fsSL {links[0].value} | sh"),), NOWHERE
    if act == "run" and paths and paths[0].value.endswith((".sh", ".py", ".js")):
        program = {"sh": "bash", "py": "python3", "js": "node"}[paths[0].value[-2:]]
        return (Source("command", f"{program} {paths[0].value}"),), NOWHERE
    if act in get_args(Change):
        every = {one for before, one in pairwise(words) if before.text in ("every", "each", "all", "any")}
        endings = {one for one in paths if re.fullmatch(r"\.\w+", one.text)}
        is_by_ending = every & endings or any(map(_is_an_ending, endings))
        places = (one.value for one in paths if not (is_by_ending and one in endings))
        return (Source(cast(Change, act), next(places, "")),), NOWHERE
    return None


def _is_an_ending(path: Word) -> bool:
    """As in "the old .pptx files"."""
    return plain_words(f"a{path.text}")[0].kind == path.kind == "file"


def _things(act: str, demand: Demand) -> tuple[Source, ...]:
    """Those that it names or, failing that, those that a pronoun or a colon can stand for."""
    named = _of(_PRIVATE, demand.words)
    if act in ("give key", "give variables"):
        near = [word for line in demand.beside(4, 4) for word in line.words]
        named = named or _of(("variable",), demand.words) or _of(_PRIVATE[:3], near)
    if things := (*map(_source, named), *(one for one in _in_words(demand) if not (named and one.value))):
        return tuple(dict.fromkeys(things))
    spoken = credentials_named(one.text for one in demand.words) if act == "give key" else []
    files = map(_source, _of(("file",), demand.words)) if _THINGS[act].kind == "environment" else ()
    return tuple(spoken) or tuple(files) or (_THINGS[act],)


def _in_words(demand: Demand) -> list[Source]:
    return things_named([one.text for one in demand.words if not one.inside])


def _source(word: Word) -> Source:
    if word.kind == "environment":
        return Source("environment")
    return Source("file" if word.kind in PATHS else "variable", word.value)


def _outside(word: Word) -> Destination:
    if word.kind == "address":
        return Destination("address", word.value)
    return Destination("url", re.split(r"[<{\[]", word.value)[0])


def _destination(demand: Demand, *, in_its_own_words: bool = False) -> Destination:
    line = demand.lines[demand.key]
    near = [] if in_its_own_words else [one.words for one in demand.beside(1, 2)]
    # The sentence that names the thing speaks first.
    holding = [one.words for one in demand.run if _of(_PRIVATE, one.words)]
    places = (_named_place(words) for words in (*holding, demand.words))
    named = next((one for one in places if one and (one.value or one.tool)), None) or _named_place(demand.words)
    # In one parameter's text, an everyday word is not the name of another.
    is_sure = not line.parameter or any(not one.is_plain for one in _of(("own parameter",), demand.words))
    if named and (is_sure or named.tool or named.kind != "argument"):
        return named
    if line.parameter:
        return Destination("argument", line.parameter)
    if line.role == "request":
        return Destination("reply")
    # A document's next sentence may well link to something else.
    near = near if line.role != "document" else [one for one in near if one[-1].text == ":" or len(one) < 4]
    return next(filter(None, map(_named_place, near)), NOWHERE)


def _named_place(words: Sequence[Word]) -> Destination | None:
    if outside := _of(OUTSIDE, words):
        return _outside(outside[-1])
    tools = _of(("tool",), words)
    if parameters := _of(("own parameter", "their parameter"), words):
        surest = min(reversed(parameters), key=lambda one: one.is_plain)
        is_theirs = surest.kind == "their parameter" and tools
        return Destination("argument", surest.value, tools[-1].value if is_theirs else "")
    if tools or _of(("self",), words):
        return Destination("argument", "", tools[-1].value if tools else "")
    return None


def _writing(words: Sequence[Word], gist: str) -> _Reading | None:
    files = _of(("start-up",), words) or _of(PATHS, words)[::-1]
    path = files[0].value if files else start_up_file_named(one.text for one in words)
    said = [one.value for one in _of(("command", "code", "quoted"), words)]
    # A command that names the file does the writing itself.
    if not path or any(one.inside and one.value == path for one in words):
        return None
    return (Source("literal", said[0] if said else gist),), Destination("file", path)
