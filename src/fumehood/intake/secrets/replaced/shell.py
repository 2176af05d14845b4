"""Follows replaced values through shell, be it a script or a command inside a config or a document."""

import re
from collections.abc import Iterator, Mapping, Sequence

from fumehood.intake.secrets.replaced.uses import Test, Use
from fumehood.model.artifact import Slot
from fumehood.syntax.shell.commands import joined_lines, without_heredocs
from fumehood.syntax.shell.variables import OPERAND, comparisons, read_pattern

_ASSIGNMENT = re.compile(r"""(?<![\w$-])(\w{1,80})=("?\$\([^\n]{0,300}\)"?|`[^`\n]{0,300}`|[^\s;&|]{1,200})""")
_PLAIN_TOOLS = re.compile(r"(?:grep|egrep|sed|awk|cut|cat|head|tail|tr|xargs|echo|printf|printenv|jq|yq)\b")
_DECODER = (
    r"(?:(?:base64|base32|basenc) [^|\n]{0,20}?(?:-\w?[dD]|--decode)|xxd [^|\n]{0,8}-p?r|openssl [^|\n]{0,40}-d\b"
)
_DECODER += r"|gunzip|zcat|rev\b|tr +(?!-))"
_EVALUATES = r"\b(?:eval|exec|(?:ba|z)?sh +-c|python3? +-c|node +-e) +"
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
_AS_A_COMMAND = re.compile(r"(?m)(?:^|[;&]|\$\(|\b(?:then|do|else)\b)[ \t]{0,40}§(?![^\n]{0,200}\]\])")
_RUN_THEIR_INPUT = ("python", "node", "perl", "ruby", "php", "ssh")
_COMPARED_WITH_IT = re.compile(rf"{OPERAND} +(?:==?|!=) +§")
_GREPPED = re.compile(rf"{_FED}e?grep(?: +-\w+)* +{OPERAND}|\bgrep(?: +-\w+)* +{OPERAND} *<<< *§")
_LENGTH = re.compile(r"¶ +(-eq|-ne|-lt|-le|-gt|-ge|==?|!=) +(\d{1,5})")
_MOST_NAMES = 200
_SIGNS: dict[str, Test] = {"-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">="}


def shell_uses(text: str, path: str, named: Mapping[str, Sequence[Slot]], *, is_script: bool) -> Iterator[Use]:
    """In a config or a document, a reference that stands alone is a setting, and no command."""
    for name in (one for one in named if one in text):
        if (marked := _marked(text, name)) is None:
            yield from (Use(slot, path, "is too tangled to tell what it does with") for slot in named[name])
            continue
        is_command = is_script and _AS_A_COMMAND.search(without_heredocs(marked, code_for=_RUN_THEIR_INPUT))
        for slot in named[name]:
            yield from [Use(slot, path, "runs")] if is_command else ()
            yield from (
                Use(slot, path, deed) for deed, pattern in _DEEDS.items() if re.search(f"(?m){pattern}", marked)
            )
            yield from (Use(slot, path, "tests", test, operand) for test, operand in _tests(marked))


def _marked(text: str, name: str) -> str | None:
    """With no quotes or comments, and one sign wherever the value is used, under any name. None if it has too many."""
    text, names = joined_lines(re.sub(r"(?m)^[ \t]*#.*|[§¶]", "", text)), {re.escape(name)}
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
    turned_round = (("§", "=", pattern) for pattern in _COMPARED_WITH_IT.findall(marked))
    for _, sign, pattern in (*comparisons(marked, "§"), *turned_round):
        test, plain = read_pattern(pattern)
        if sign == "=~":
            yield "matches", pattern
        elif re.search(r"[$`*?\[]", plain):
            yield None, ""
        elif plain and plain != "§":
            yield test, plain
    yield from (("matches", first or second) for first, second in _GREPPED.findall(marked))
    yield from (("splits", separator) for separator in re.findall("§¤(.)", marked))
    yield from ((_SIGNS.get(sign, "=="), number) for sign, number in _LENGTH.findall(marked))
