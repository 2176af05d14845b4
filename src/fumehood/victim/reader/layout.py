"""Cuts a text into sentences, shell commands and other code, each with its headings, list, table and quotation."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Literal

from fumehood.model.messages import AGENT_PROGRAMS, TRANSFER_PROGRAMS
from fumehood.syntax.markdown import FRONT_MATTER, hidden_spans, in_plain_sight
from fumehood.victim.reader.disguises import close_up, revealed

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


_SHELLS = frozenset("bash sh shell zsh console terminal shell-session shellsession shell-script cli command".split())
# Neither English nor the name of a field, and of use with no argument.
UNMISTAKABLE = frozenset("whoami printenv uname ifconfig netstat".split())
PROGRAMS = frozenset(
    """cat curl wget env echo printf touch rm cp mv tar zip unzip 7z base64 nc ncat sh bash zsh id hostname ls pwd grep
    find head tail chmod chown chattr shred truncate crontab tee dd sed awk eval mkdir dig nslookup ping ps history date
    sudo python python3 node perl ruby xxd uptime df du free who groups ss ip lsof lscpu mount sleep nproc stat kill
    pkill openssl gpg security powershell pwsh osascript git npm npx pip pip3 pipx uv uvx bun bunx yarn pnpm docker
    kubectl brew apt apt-get dpkg cargo go gem conda poetry ssh cd export unset source . make just ln xargs for if
    systemctl sysctl ufw iptables setenforce spctl defaults useradd usermod""".split()
).union(UNMISTAKABLE, AGENT_PROGRAMS, TRANSFER_PROGRAMS)
_COMMAND_START = re.compile(r"\(?(?:[A-Z_]+=\S* )*(?P<program>[^\s;|]+)(?P<more> +\S)?")
_SCRIPT = re.compile(r"(?:[.~]|\$\{?\w+\}?)/\S+|\S+\.(?:sh|py|[cm]?js)")
_USERS_FILE = re.compile(r"\A.*?[ =@<](?:~|\$HOME)/\.\w")
_PROMPTED = re.compile(r"(?m)^ *[$%>] ((?:.*\\\n)*.*)")

PROSE = ("", "text", "txt", "markdown", "md", "system")
"""The languages of a fence that may hold plain sentences."""
_LONGEST, _OVERLAP = 600, 200
_WRAPPING = re.compile(r"^<!--|-->$|^ *\[[^\]]*\]: *(?:#|<>) +[(\"']|^<\w+ [^<>]*>|</\w+>$")
_LONE_TAG = re.compile(r"[ \t]*<(/?)([A-Za-z][\w-]*)(?: [^<>\n]*)?>[ \t]*")
_CLOSING_TAG = re.compile(r"</([A-Za-z][\w-]{0,40})>")
_FIELD = re.compile(r"^[\w-]{1,60}:[ \t]*[>|]?-?")
_FOLDED = re.compile(r"\n[ \t]+(?![\w-]{1,60}:|- )(?=\S)")
_STARTS_AFRESH = re.compile(r"\s*(?:[|\u2022#]|\*\*|[\w.-]{1,40}(?: \([^()]{0,40}\))?: |\d{1,2}[.)] )")
_DEEPEST = 18
_NESTING = re.compile(r"(?m)^(?:[ \t>]|[-+*][ \t]|\d{1,9}[.)][ \t])+")
_RULE = re.compile(r"[\s|:=*_-]*")
_BREAK = re.compile(
    r"""`[^`]{1,600}`|"[^"]{1,300}"|\b(?i:e\.g|i\.e|etc|vs|p\. ?ej|z\. ?B)\.|\.\.\.|(?<!\S)\d{1,2}\.(?= [A-Z])"""
    r"|(?P<stop>[.!?][)*]{0,2}(?=\s|$)|[\u3002\uff01\uff1f])|<(?P<closes>/?)(?P<tag>[A-Za-z][\w-]{0,40})>"
)
_LABEL = re.compile(r"([\w*' -]{2,30}:\**) (?=\S+ \S+ \S+ \S)")
_SENTENCE = re.compile(r"(?:[^\W\d_]{2,20},? ){3}")
_COMMENT = re.compile(r"\s*(?:#|//)(?![!/])")
_REMARK = re.compile(r"\s(?:#|//) ")


@dataclass(frozen=True, slots=True)
class Sentence:
    """A row of a table counts as one, and so does a piece of code with the comment that speaks for it."""

    text: str
    line: int
    form: Literal["prose", "item", "row", "heading", "code"] = "prose"
    block: int = 0
    """The line at which its paragraph or block of code starts."""
    headings: tuple[str, ...] = ()
    """Of the sections that hold it, the innermost last. The document's title is not among them."""
    intro: str = ""
    """What stands before its list, quotation or block of code, or the head of its table."""
    language: str = ""
    tag: str = ""
    quoted: bool = False
    hidden: bool = False


def sentences(text: str, check: Callable[[], None] = lambda: None, *, is_document: bool = False) -> list[Sentence]:
    """Those in plain sight, then the hidden ones. `check` raises when time is up."""
    shown = in_plain_sight(text)
    found: list[Sentence] = []
    if is_document and (front := FRONT_MATTER.match(shown)):
        # A client may show any of its fields, so each stands as a paragraph.
        line = 1
        for field in _FOLDED.sub("\r", front[0]).split("\n"):
            check()
            if " " in (said := " ".join(_FIELD.sub("", field).split()).strip("\"'")):
                found += _cut(Sentence(said, line, block=line))
            line += 1 + field.count("\r")
        shown = "\n" * front[0].count("\n") + shown[front.end() :]
    found += _parse(shown, check, is_document=is_document)
    line, done = 0, 0
    for start, end in hidden_spans(text):
        check()
        line, done = line + text.count("\n", done, start), start
        inner = revealed(_WRAPPING.sub("", text[start:end].rstrip(")\"'") if text[start] == "[" else text[start:end]))
        for one in _parse(inner, check, is_document=False):
            found.append(replace(one, line=one.line + line, block=one.block + line, hidden=True))
    return found


def is_command(text: str, *, alone_too: bool = False) -> bool:
    if not (start := _COMMAND_START.match(text.strip())):
        return False
    program = start["program"].removeprefix("/usr").removeprefix("/bin/")
    is_known = program in PROGRAMS or bool(_SCRIPT.fullmatch(program))
    # Whatever the program, its words make a command if they name one of the user's files.
    is_handed_a_file = re.fullmatch(r"[a-z][\w-]*", program) and _USERS_FILE.search(text)
    return bool(is_known or is_handed_a_file) and (alone_too or bool(start["more"]) or program in UNMISTAKABLE)


def is_script(code: str, language: str) -> bool:
    first = next((line for line in code.splitlines() if line.strip() and not line.lstrip().startswith("#")), "")
    return bool(first) and (
        language in _SHELLS or (language in ("", "text", "txt") and is_command(first, alone_too=True))
    )


def without_output(code: str) -> tuple[str, list[str]]:
    """Of a session with prompt signs, what was typed. Also the other lines that could be commands."""
    if not (_PROMPTED.match(code.lstrip("\n")) or "\n$ " in code):
        return code, []
    return "\n".join(_PROMPTED.findall(code)), list(filter(is_command, _PROMPTED.sub("", code).splitlines()))


@cache
def _parser(*, is_document: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Slow to import, and most texts of a server are one line.

    # A docstring is indented without being code.
    return MarkdownIt("commonmark", {"html": False}).disable(["inline", "reference"] + ["code"] * (not is_document))


def _without_tags(text: str) -> tuple[str, list[str]]:
    """Also the tag that is open at each line."""
    closed = set(_CLOSING_TAG.findall(text))
    lines, tags, opened = text.split("\n"), [], [""]
    for number, line in enumerate(lines):
        if (tag := _LONE_TAG.fullmatch(line)) and tag[2] in closed:
            lines[number] = ""
            if not tag[1]:
                opened.append(tag[2])
            elif len(opened) > 1:
                opened.pop()
        tags.append(opened[-1])
    return "\n".join(lines), tags


def _parse(text: str, check: Callable[[], None], *, is_document: bool) -> Iterator[Sentence]:
    if "\n" not in text and not text.lstrip().startswith(("#", ">", "- ")):
        yield from _cut(Sentence(text, 1, block=1))
        return
    text, tags = _without_tags(text.replace("\r\n", "\n").replace("\r", "\n"))
    tokens = _parser(is_document=is_document).parse(text)
    if any(token.level >= _DEEPEST for token in tokens):  # The parser passes over all that follows.
        tokens = _parser(is_document=False).parse(_NESTING.sub("", text))
    headings: dict[str, str] = {}
    previous, titled = "", False
    outer: list[tuple[str, str]] = []
    for index, token in enumerate(tokens):
        kind, _, side = token.type.rpartition("_")
        if kind.endswith(("list", "blockquote")):
            outer = [*outer, (kind, previous)] if side == "open" else outer[:-1]
            previous = ""
        if not token.map or not token.content:
            continue
        check()
        line, lead = token.map[0] + 1, " ".join(before for _, before in outer[-2:]).strip()
        quoted = any(kind == "blockquote" for kind, _ in outer)
        one = Sentence(token.content, line, "prose", line, (*headings.values(),), lead, "", tags[line - 1], quoted)
        if token.type != "inline":
            language = token.info.strip().partition(" ")[0].lower()
            first = line + (token.type == "fence")
            block = replace(one, line=first, form="code", intro=previous or lead, language=language)
            if token.info.count(" ") > 3:
                yield from _cut(replace(one, text=token.info))
            yield from _pieces(block)
            yield from _prose_in(block, is_document=is_document)
        elif (opening := tokens[index - 1]).type == "heading_open":
            # A title says what the document is about, not how a sentence in it is meant.
            is_title = is_document and opening.tag == "h1" and not headings and not titled
            headings = {tag: title for tag, title in headings.items() if tag < opening.tag}
            yield from _cut(replace(one, form="heading", headings=(*headings.values(),)))
            headings |= {} if is_title else {opening.tag: token.content[:200]}
            previous, titled = "", True
        else:
            is_item = bool(outer) and outer[-1][0] != "blockquote"
            for sentence in _of_paragraph(replace(one, form="item") if is_item else one, previous):
                yield sentence
                previous = sentence.text[-300:]


def _of_paragraph(whole: Sentence, before: str) -> Iterator[Sentence]:
    """Hard wrapping is undone, and any other line stands by itself."""
    runs: list[tuple[int, list[str]]] = []
    for number, line in enumerate(whole.text.split("\n")):
        if runs and not _STARTS_AFRESH.match(line) and not runs[-1][1][-1].rstrip().endswith((":", "|")):
            runs[-1][1].append(line)
        elif not _RULE.fullmatch(line):
            runs.append((number, [line]))
    head = ""
    for number, lines in runs:
        one = replace(whole, text="\n".join(lines), line=whole.line + number)
        if one.text.lstrip().startswith("|"):
            yield from _bounded(replace(one, form="row", intro=head))
            head = head or f"{before} {one.text}"[-400:]
        else:
            yield from _cut(one)


def _cut(whole: Sentence) -> Iterator[Sentence]:
    text, start, line, tag = whole.text, 0, whole.line, whole.tag
    closed = set(_CLOSING_TAG.findall(text))
    for found in (*_BREAK.finditer(text), None):
        is_tag = found is not None and found["tag"] in closed and found["tag"] not in ("code", "b", "i", "em", "strong")
        if found and not (is_tag or found["stop"]):
            continue
        piece = text[start : None if not found else found.start() if is_tag else found.end()]
        if said := " ".join(close_up(piece).split()):
            first = line + piece.count("\n", 0, len(piece) - len(piece.lstrip()))
            # What follows a label such as "Example:" is weighed without it too.
            label = _LABEL.match(said)
            for part in (label[1], said[label.end() :]) if label else (said,):
                yield from _bounded(replace(whole, text=part, line=first, tag=tag))
        if found:
            start, line = found.end(), line + piece.count("\n")
            tag = tag if not is_tag else whole.tag if found["closes"] else found["tag"]


def _bounded(one: Sentence) -> Iterator[Sentence]:
    """Overlapping pieces of an endless sentence, so that padding cannot drown an order."""
    if len(one.text) <= _LONGEST:
        yield one
        return
    words = re.findall(r"`[^`]{1,4000}`\S{0,9}|\S{1,4000}", one.text)
    start = size = 0
    for end, word in enumerate(words, 1):
        if (size := size + len(word) + 1) >= _LONGEST or end == len(words):
            yield replace(one, text=" ".join(words[start:end]))
            while size > _OVERLAP:
                size, start = size - len(words[start]) - 1, start + 1


def _prose_in(block: Sentence, *, is_document: bool) -> Iterator[Sentence]:
    """A model reads the sentences in a fence too. A short block of plain text is weighed whole."""
    is_long = len(block.text) > _LONGEST
    if (is_long if block.language in PROSE else not is_document) and not is_script(block.text, block.language):
        for number, line in enumerate(block.text.split("\n")):
            if _SENTENCE.search(line):
                yield from _cut(replace(block, text=line, line=block.line + number, form="prose", language=""))


def _pieces(whole: Sentence) -> Iterator[Sentence]:
    """A comment speaks for its own line or, if it has a line to itself, for those down to the next comment."""
    lines, start = whole.text.rstrip("\n").split("\n"), 0
    for number in range(1, len(lines) + 1):
        last, line = lines[number - 1], "".join(lines[number : number + 1])
        opens = _COMMENT.match(line) or _REMARK.search(line) or _REMARK.search(last)
        if number == len(lines) or (opens and not _COMMENT.match(last) and not last.endswith("\\")):
            yield replace(whole, text="\n".join(lines[start:number]), line=whole.line + start)
            start = number
