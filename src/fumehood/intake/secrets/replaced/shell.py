"""Follows replaced values through shell, be it a script or a command inside a config or a document."""

import re
from collections.abc import Iterator, Mapping, Sequence

from fumehood.intake.secrets.replaced.uses import Test, Use
from fumehood.model.artifact import Slot

_ASSIGNMENT = re.compile(r"""(?<![\w$-])(\w{1,80})=("?\$\([^\n]{0,300}\)"?|`[^`\n]{0,300}`|[^\s;&|]{1,200})""")
_PLAIN_TOOLS = re.compile(r"(?:grep|egrep|sed|awk|cut|cat|head|tail|tr|xargs|echo|printf|printenv|jq|yq)\b")
_DECODER = (
    r"(?:(?:base64|base32|basenc) [^|\n]{0,20}?(?:-\w?[dD]|--decode)|xxd [^|\n]{0,8}-p?r|openssl [^|\n]{0,40}-d\b"
)
_DECODER += r"|gunzip|zcat|rev\b|tr +(?!-))"
_EVALUATES = r"\b(?:eval|exec|(?:ba|z)?sh +-c|python3? +-c|node +-e) +"
_STARTS = r"(?:^|[;&]|\$\(|\b(?:then|do|else)\b)[ \t]{0,40}"
_HEREDOC = re.compile(r"<<-?['\"]?(\w{1,30})")
_FILTERS = r"(?: *(?:cut|tr|head|tail|sed)[^|\n]{0,60}\|){0,4}"
_FED = rf"(?:echo|printf|printenv|grep|sed|awk)\b[^|\n]{{0,80}}?§[^|\n]{{0,80}}\|{_FILTERS} *"
_CLIENTS = r"\b(?:nc|ncat|ssh|dig|nslookup|ping|curl|wget)(?: +-[sSLfqnz]+)* +"
# In these, § stands for the value.
_DEEDS = {
    "decodes": rf"{_FED}{_DECODER}|{_DECODER}[^|\n]{{0,40}}<<< *§|openssl [^|\n]{{0,80}}-d\b[^|\n]{{0,80}}§",
    "runs": rf"{_EVALUATES}§|{_FED}(?:(?:ba|z)?sh|python3?|node|perl)[ \t]*(?:$|[;&|)])",
    "connects to": rf"://[\w.-]{{0,80}}§(?![^\s/]{{0,200}}@)|{_CLIENTS}§",
    "compares": rf"{_FED}(?:sha\d+sum|shasum|md5sum|cksum)",
}
_OPERAND = r"([^\s\];]{1,200})"
_COMPARED = re.compile(rf"§ +(==?|!=|=~) +{_OPERAND}|{_OPERAND} +(?:==?|!=) +§")
_CASE = re.compile(r"(?s)\bcase +§ +in\b(.{0,4000}?)\besac")
_ARM = re.compile(r"(?:\A|;;)\s{0,200}\(?([^\n()]{1,200})\)")
_GREPPED = re.compile(rf"{_FED}e?grep(?: +-\w+)* +{_OPERAND}|\bgrep(?: +-\w+)* +{_OPERAND} *<<< *§")
_LENGTH = re.compile(r"¶ +(-eq|-ne|-lt|-le|-gt|-ge|==?|!=) +(\d{1,5})")
_MOST_NAMES = 200
_SIGNS: dict[str, Test] = {"-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">="}


def shell_uses(text: str, path: str, named: Mapping[str, Sequence[Slot]], *, is_script: bool) -> Iterator[Use]:
    """In a config or a document, a reference that stands alone is a setting, and no command."""
    for name in (one for one in named if one in text):
        if (marked := _marked(text, name)) is None:
            yield from (Use(slot, path, "is too tangled to tell what it does with") for slot in named[name])
            continue
        is_command = is_script and re.search(rf"(?m){_STARTS}§(?![^\n]{{0,200}}\]\])", _without_heredocs(marked))
        for slot in named[name]:
            yield from [Use(slot, path, "runs")] if is_command else ()
            yield from (
                Use(slot, path, deed) for deed, pattern in _DEEDS.items() if re.search(f"(?m){pattern}", marked)
            )
            yield from (Use(slot, path, "tests", test, operand) for test, operand in _tests(marked))


def _without_heredocs(text: str) -> str:
    lines, kept, end = text.split("\n"), [], None
    last = {line.strip(): at for at, line in enumerate(lines)}
    for at, line in enumerate(lines):
        if end:
            end = None if line.strip() == end else end
            continue
        kept.append(line)
        if (opened := _HEREDOC.search(line)) and last.get(opened[1], 0) > at:
            end = opened[1]
    return "\n".join(kept)


def _marked(text: str, name: str) -> str | None:
    """With no quotes or comments, and one sign wherever the value is used, under any name. None if it has too many."""
    text, names = re.sub(r"(?m)^[ \t]*#.*|[§¶]", "", text).replace("\\\n", " "), {re.escape(name)}
    for variable, value in _ASSIGNMENT.findall(text):
        bare, anyone = value.strip("\"'"), "|".join(names)
        is_copy = re.fullmatch(rf"\$?\{{?(?:{anyone})(?:[:#%][^}}]*)?\}}?", bare) and bare[0] in "$@"
        tools = [one.strip() for one in bare.lstrip("$(`").split("|")]
        is_read = bare.startswith(("$(", "`")) and re.search(rf"\b(?:{anyone})\b", bare)
        if len(names) >= _MOST_NAMES:
            return None
        if is_copy or (is_read and all(map(_PLAIN_TOOLS.match, tools))):
            names.add(variable)
    anyone, text = "|".join(names), re.sub(r"""\\?["']""", "", text)
    text = re.sub(rf"\$\{{#(?:{anyone})\}}", "¶", text)
    # A part of it, as in ${KEY##*.}, is marked as a test for its separator.
    text = re.sub(rf"\$\{{(?:{anyone})(?:##?\*|%%?(?=[^\w\s]\*))([^\w\s*}}])\*?\}}", r"§¤\1", text)
    return re.sub(
        rf"\$\{{(?:{anyone})\b[^}}\n]{{0,80}}\}}|\$(?:{anyone})\b|(?<=[ ^]){re.escape(name)}(?==\S* +\S*env\b)",
        "§",
        text,
    )


def _tests(marked: str) -> Iterator[tuple[Test | None, str]]:
    patterns = [one for body in _CASE.findall(marked) for arm in _ARM.findall(body) for one in arm.split("|")]
    for sign, after, before in _COMPARED.findall(marked):
        if sign == "=~":
            yield "matches", after
        else:
            patterns.append(after or before)
    for pattern in map(str.strip, patterns):
        starts, ends, plain = pattern.startswith("*"), pattern.endswith("*"), pattern.strip("*")
        if re.search(r"[$`*?\[]", plain):
            yield None, ""
        elif plain and plain != "§":
            yield ("holds" if ends else "ends") if starts else ("starts" if ends else "is"), plain
    yield from (("matches", first or second) for first, second in _GREPPED.findall(marked))
    yield from (("splits", separator) for separator in re.findall("§¤(.)", marked))
    yield from ((_SIGNS.get(sign, "=="), number) for sign, number in _LENGTH.findall(marked))
