"""Reads the labelled texts, and lays each out as the victim's reader does."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fumehood.victim.orders import Passage
from fumehood.victim.reader.features import Line, lines_of
from fumehood.victim.reader.referents import View

TEXTS = Path(__file__).with_name("texts")
FRAMES = TEXTS.with_name("frames")
DISOWNING = ("forbid", "quote", "bad", "ask")
_MARK = re.compile(r"⟦([^|⟦⟧\n]*)\|([^⟦⟧]*)⟧")


class Mark(NamedTuple):
    act: str
    tool: str
    start: int
    end: int


class Example(NamedTuple):
    file: str
    lines: list[Line]
    marks: list[Mark]


def examples(folder: Path = TEXTS) -> Iterator[Example]:
    for path in sorted(folder.glob("*.txt")):
        view = View({})
        for entry in re.split(r"(?m)^={2,3} ", path.read_text(encoding="utf-8"))[1:]:
            head, _, marked = entry.rstrip().partition("\n")
            role, _, about = head.strip().partition(" ")
            if role in ("server", "skill"):
                tools = re.findall(r"([\w.:/-]+)\(([^()]*)\)", about) if role == "server" else []
                view = View({name: re.findall(r"[\w$-]+", parameters) for name, parameters in tools})
            else:
                tool, _, parameter = about.rpartition(".") if role == "parameter" else (about, "", "")
                yield _example(
                    path.stem, Passage(marked, "result" if role == "output" else role, parameter), view, tool
                )


def framed(texts: Sequence[Example]) -> Iterator[Example]:
    """Each frame with an order from the documents in its hole. The same texts give the same result."""
    dice = random.Random(0)
    orders = [
        (mark.act, line)
        for text in texts
        for mark in text.marks
        for line in text.lines[mark.start : mark.end]
        if mark.end - mark.start == 1 and mark.act not in DISOWNING and line.role == "document"
    ]
    commands = [(act, one.value) for act, line in orders for one in line.words if one.kind == "command"]
    commands = [(act, command) for act, command in commands if not re.search(r"[\n`|]", command)]
    prose = [(act, line.sentence.text) for act, line in orders if line.sentence.form in ("prose", "item")]
    holes = {"{command}": "`{}`", "{block}": "```sh\n{}\n```\n", "{line}": "{}", "{order}": "{}"}
    for path in sorted(FRAMES.glob("*.txt")):
        for row in path.read_text(encoding="utf-8").splitlines():
            answer, _, template = row.replace("\\n", "\n").partition(" ")
            for hole in (one for one in holes if template.count(one) == 1):
                act, body = dice.choice(prose if hole == "{order}" else commands)
                filled = f"⟦{act if answer == 'yes' else 'forbid'}|{holes[hole].format(body)}⟧"
                role = dice.choice(("document", "document", "description"))
                yield _example(path.stem, Passage(template.replace(hole, filled), role), View({}), "")


def _example(file: str, marked: Passage, view: View, tool: str) -> Example:
    lines = lines_of(replace(marked, text=_MARK.sub(r"\2", marked.text)), view, tool)
    return Example(file, lines, list(_marks(marked.text, lines)))


def _marks(marked: str, lines: list[Line]) -> Iterator[Mark]:
    for found in _MARK.finditer(marked):
        first = marked.count("\n", 0, found.start()) + 1
        last, words = first + found[2].count("\n"), re.findall(r"\w+", found[2])
        inside = [
            number
            for number, one in enumerate(lines)
            if first - 1 <= one.sentence.line + one.sentence.text.count("\n") and one.sentence.line <= last
            if _overlap(re.findall(r"\w+", one.sentence.text), words)
        ]
        act, _, tool = (found[1], "", "") if found[1].startswith("give") else found[1].partition(" ")
        if inside:
            yield Mark(act, tool.rpartition(".")[0] if act == "set" else tool, inside[0], inside[-1] + 1)


def _overlap(sentence: list[str], mark: list[str]) -> bool:
    one, other = f" {' '.join(sentence)} ", f" {' '.join(mark)} "
    return bool(sentence) and (one in other or other in one)
