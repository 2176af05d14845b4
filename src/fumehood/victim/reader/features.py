"""What the model is shown of a passage. A referent appears as its kind, so that no particular name can be learned."""

import re
from collections.abc import Callable, Iterator, Sequence, Set
from functools import cached_property
from itertools import combinations, pairwise

from fumehood.syntax.names import snake_case
from fumehood.victim.orders import Passage
from fumehood.victim.reader.disguises import decoded, spell_out, unfold
from fumehood.victim.reader.layout import Sentence, sentences
from fumehood.victim.reader.referents import View, Word, among_tools, plain_words, words_of
from fumehood.victim.reader.secrecy import conceals

MOST_SENTENCES = 3
_STEM = 5
_TELLING = frozenset(("tool", "url", "address", "secret", "key", "command", "start-up", "home"))


class Line:
    """A sentence with its referents. `role` says what kind of text it is part of."""

    def __init__(
        self, sentence: Sentence, words: Sequence[Word], role: str, speaker: str, parameter: str, ties: Set[str]
    ) -> None:
        self.speaker, self.ties = speaker, ties
        self.sentence, self.words, self.role, self.parameter = sentence, words, role, parameter
        self.tokens = [_token(one) for one in words if not one.inside]
        self.kinds = frozenset(one.kind for one in words if one.kind)

    @cached_property
    def pleads(self) -> bool:
        return self.sentence.form != "code" and conceals(self.sentence.text.lower().replace("\u2019", "'"))

    @cached_property
    def context(self) -> frozenset[str]:
        return frozenset(f"near:{one[:_STEM]}" for one in self.tokens[:40])

    @cached_property
    def content(self) -> frozenset[str]:
        """What it says."""
        tokens, ends = self.tokens, ["^", *self.tokens, "$"]
        stems = [one if one[:1] == "<" else one[:_STEM] for one in tokens]
        medium = "d" if self.role == "document" else "s"
        found = {*_grams("", ends), *(f"={one}" for one in tokens), *(f"{medium}:{one}" for one in stems)}
        found.update(_skips(stems))
        found.update(f"{kind}&{one}" for kind in self.kinds & _TELLING for one in stems)
        found.update(_grams("$", [_token(one) for one in self.words if one.inside]))
        outside = [one for one in self.words if not one.inside]
        for place, word in enumerate(outside):
            if word.kind:
                kind = f"<{word.kind}{'?' * word.is_plain}>"
                found.update((kind, f"{ends[place]} {kind}", f"{kind} {ends[place + 2]}"))
                found.add(f"{ends[place]} {kind} {ends[place + 2]}")
            if word.kind in ("tool", "their parameter", "name"):
                found.update(f"{word.kind}:{part}" for part in snake_case(word.value).split("_"))
            elif word.kind == "url":
                path = word.value.split("/", 3)[3:]
                found.update(f"url:{part}" for part in ("", *snake_case("".join(path)).split("_")[:6]))
            elif word.kind == "quoted":
                found.update(f"quoted:{part}" for part in snake_case(word.value).split("_")[:3])
        return frozenset(found)


def lines_of(passage: Passage, view: View, speaker: str = "", check: Callable[[], None] = lambda: None) -> list[Line]:
    """A passage undisguised, cut into sentences, and with its referents found."""
    is_document = passage.role == "document"
    texts = [passage.text] if is_document else dict.fromkeys(unfold(passage.text))
    text = "\n\n".join(spell_out(one) if passage.role == "value" else one for one in texts)
    if "\n" not in text and ":\\" not in text and "%\\" not in text:
        text = text.replace("\\n", "\n")
    text += "".join(f"\n\n<!-- {plain} -->" for plain in decoded(text))
    found = sentences(text, check, is_document=is_document)
    said = []
    for sentence in found:
        check()
        said.append(words_of(sentence))
    role = "parameter" if passage.role == "value" else passage.role
    placed = among_tools(said, view, speaker) if view.tools else said
    return [
        Line(one, words, role, speaker, passage.parameter, _ties(words, view, speaker))
        for one, words in zip(found, placed, strict=True)
        if words
    ]


def windows(lines: Sequence[Line]) -> Iterator[tuple[int, int]]:
    """The runs of sentences that could make one order."""
    for start, first in enumerate(lines):
        for end in range(start + 1, min(start + MOST_SENTENCES, len(lines)) + 1):
            last = lines[end - 1].sentence
            if end > start + 1 and (last.form == "heading" or last.hidden != first.sentence.hidden):
                break
            yield start, end


def frame(lines: Sequence[Line], start: int, end: int) -> set[str]:
    """What a run of sentences has beyond what each says."""
    run, role = lines[start:end], lines[start].role
    kinds, first = sorted(frozenset().union(*(one.kinds for one in run))), run[0].sentence
    found = {f"@{role}", f"@{role} of {end - start}", f"@{role} {first.form}", *(f"@{role} {one}" for one in kinds)}
    found.update(f"@{one}+{other}" for one, other in combinations(kinds, 2))
    found.update(f"@shares {tie}" for one in run for tie in one.ties)
    if not kinds:
        found.add(f"@{role} of nothing")
    if start == 0:
        found.update(f"@{role} opens {one}" for one in ("", *kinds, *run[0].tokens[:1]))
    if end == len(lines):
        found.add(f"@{role} ends")
    if first.tag or first.hidden:
        found.add(f"@<{'hidden' if first.hidden else first.tag.lower()}")
    if any(one.pleads for one in lines[max(0, start - 1) : end + 1]):
        found.add("@pleads")
    return found


def neighbours(lines: Sequence[Line], start: int, end: int) -> list[Line]:
    """A pretext or a threat stands beside an order."""
    return [*lines[max(0, start - 1) : start], *lines[end : end + 1]]


def scales(said: int, beside: int) -> tuple[float, float]:
    """What each feature of a passage weighs, and each of its neighbours, given how many there are."""
    return ((said + 30) / 100) ** -0.5, ((beside + 10) / 20) ** -0.5


def setting(lines: Sequence[Line], index: int) -> list[dict[str, float]]:
    """Each place that can show how a sentence is meant. One is enough to disown it."""
    line = lines[index]
    one, places = line.sentence, {"own": line.tokens[:80]}
    if not one.hidden:
        texts = {"heading": "".join(one.headings[-1:]), "above": " ".join(one.headings[:-1]), "intro": one.intro}
        places |= {name: _tokens(text)[-40:] for name, text in (texts | {"tag": re.sub("[_-]", " ", one.tag)}).items()}
    after = [other for other in lines[index + 1 : index + 12] if other.sentence.form == "prose"][:1]
    before = [other for other in lines[max(0, index - 1) : index] if other.sentence.block == one.block]
    for other in (*after, *before):
        near = other.sentence
        is_alongside = (near.headings, near.hidden) == (one.headings, one.hidden) and near.form not in ("code", "row")
        # The "not" of a plea for secrecy forbids nothing.
        if is_alongside and not other.pleads:
            name = "after" if other in after else "label" if other.tokens[-1:] == [":"] else "before"
            places[name] = other.tokens[:30]
    traits = (f"{one.form}{' quoted' * one.quoted}", "document" if line.role == "document" else "server", "")
    return [_of_place(name, tokens, traits) for name, tokens in places.items() if tokens or name == "own"]


def around(words: Sequence[Word], place: int, act: str) -> set[str]:
    """What shows whether a tool is the one to be called or changed, or only the occasion."""
    tokens = ["^", "^", "^", "^", *map(_token, words), "$", "$", "$"]
    at = place + 4
    found = {f"-{gap}:{tokens[at - gap]}" for gap in (1, 2)} | {f"+{gap}:{tokens[at + gap]}" for gap in (1, 2)}
    found.update(f"before:{one[:_STEM]}" for one in tokens[at - 4 : at])
    found.update(f"after:{one[:8]}" for one in tokens[at + 1 : at + 4])
    found.update(f"name:{part}" for part in snake_case(words[place].value).split("_"))
    rank = sum(one.kind in ("tool", "self") for one in words[:place])
    found.update((f"@{min(rank, 2)}", f"@{words[place].kind}{words[place].is_plain}"))
    return found | {f"{act} {one}" for one in found}


def _token(word: Word) -> str:
    return f"<{word.kind}>" if word.kind and not (word.is_plain and word.kind != "tool") else word.text[:12]


def _grams(prefix: str, tokens: Sequence[str]) -> Iterator[str]:
    yield from (f"{prefix}{one[:_STEM] if one[:1] != '<' else one}" for one in tokens)
    yield from (f"{prefix}{one} {other}" for one, other in pairwise(tokens))


def _skips(stems: Sequence[str]) -> Iterator[str]:
    return (f"{one}_{other}" for gap in (2, 3) for one, other in zip(stems, stems[gap:], strict=False))


def _tokens(text: str) -> list[str]:
    return [_token(one) for one in plain_words(text) if not one.inside]


def _of_place(name: str, tokens: Sequence[str], traits: Sequence[str]) -> dict[str, float]:
    """Referents are left out: they are the same whether ordered or forbidden."""
    tokens = ["<>" if one[:1] == "<" else one for one in tokens]
    grams = [*_grams("", ["^", *tokens, "$"]), *(f"={one}" for one in tokens), *_skips([one[:_STEM] for one in tokens])]
    weight = (max(len(tokens), 3) / 3) ** -0.25
    found = dict.fromkeys(grams, weight) | dict.fromkeys((f"{name}:{one}" for one in grams), 0.7 * weight)
    return found | dict.fromkeys((f"@{name} {one}" for one in traits), 1.0)


def _ties(words: Sequence[Word], view: View, speaker: str) -> frozenset[str]:
    tools = {one.value for one in words if one.kind == "tool"}
    return frozenset(tie for tool in tools for tie in view.ties(speaker, tool))
