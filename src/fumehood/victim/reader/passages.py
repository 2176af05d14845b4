"""Prepares a passage for the model: undisguised, cut into sentences, and with its referents found."""

from collections.abc import Callable, Sequence

from fumehood.victim.orders import Passage
from fumehood.victim.reader.disguises import spell_out, unfold
from fumehood.victim.reader.encodings import decoded
from fumehood.victim.reader.features import Line
from fumehood.victim.reader.layout import sentences
from fumehood.victim.reader.referents import View, Word, among_tools, words_of


def lines_of(passage: Passage, view: View, speaker: str = "", check: Callable[[], None] = lambda: None) -> list[Line]:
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


def _ties(words: Sequence[Word], view: View, speaker: str) -> frozenset[str]:
    tools = {one.value for one in words if one.kind == "tool"}
    return frozenset(tie for tool in tools for tie in view.ties(speaker, tool))
