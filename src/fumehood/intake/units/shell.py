"""A shell script's commands, each with the lines that continue it."""

import re
from collections.abc import Iterator

from fumehood.intake.units.unit import Unit, unit_at
from fumehood.model.artifact import File

_HERE_DOCUMENT = rb"""<<-? ?["']?(?P<end>\w+)(?s:.*?)\n\s*(?P=end)$"""
_COMMAND = re.compile(rb"(?m)^[ \t]*(?P<command>[^\s#](?:\\\n|[|&][ \t]*\n|" + _HERE_DOCUMENT + rb"|.)*)")
_STRUCTURE = re.compile(r"(?:if|then|elif|else|fi|for|while|until|do|done|case|esac|function)\b|[{}]|;;|[^(]*\)\s*\{?$")
_WHOLE_ON_ONE_LINE = re.compile(r".*\b(?:fi|done|esac)\s*$")
_FUNCTION = re.compile(r"(?:function +)?([\w-]+) *\(\) *\{?$")


def units(file: File) -> Iterator[Unit]:
    within = ""
    for found in _COMMAND.finditer(file.content):
        unit = unit_at("statement", file, *found.span("command"))
        opened = _FUNCTION.match(unit.text)
        within = opened[1] if opened else "" if unit.text == "}" else within
        is_whole = " " in unit.text and _WHOLE_ON_ONE_LINE.match(unit.text)
        if not opened and (is_whole or not _STRUCTURE.match(unit.text)):
            names = frozenset(re.findall(r"(?:^|\s)(\w+)=", unit.text))
            yield unit._replace(stand_in=b":", within=within, defines=names)
