"""JSON, TOML, YAML and INI as people write them. An error names a line and a cause, and quotes no value."""

import configparser
import contextlib
import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any, TypeVar

from fumehood.model import limits
from fumehood.model.base import is_deeper, storable
from fumehood.model.errors import InputError

_Value = TypeVar("_Value")
Keys = tuple[str | int, ...]
"""The way to a value, from the top of its document."""

# Closing signs are optional: a failed match would be tried again from the next character.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*(?s:.*?)(?:\*/|\Z))")
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[\]}}])")
# tomllib takes quadratic time and memory over the parts of one key.
_DOTTED_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{limits.CONFIG_DEPTH}}}"""
)
# The JSON5 parser is too slow for more.
_JSON5_CHARACTERS = 64 << 10
DEEPEST_KEY = 6
"""Lines are kept down to this depth."""
_ESCAPED_LETTER = re.compile(r"\\(?:x|u00|U000000)([46][1-9a-fA-F]|[57][\daA]|5[fF]|2[deDE])")


def table(value: object, *keys: str) -> dict[str, Any]:
    """The one that `keys` lead down to. Here and below, a value of the wrong type counts as empty."""
    for key in keys:
        value = table(value).get(key)
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def strings(value: object) -> list[str]:
    return [item for item in items(value) if isinstance(item, str)]


def children(value: object) -> list[tuple[str | int, Any]]:
    """Those of a table or a list, each with its key."""
    return [*table(value).items(), *enumerate(items(value))]


def texts_in(document: object) -> Iterator[tuple[Keys, str]]:
    waiting: list[tuple[Keys, object]] = [((), document)]
    while waiting:
        keys, value = waiting.pop()
        if isinstance(value, str):
            yield keys, value
        waiting += (((*keys, key), one) for key, one in reversed(children(value)))


def unescaped(text: str) -> str:
    """For a search for keys before parsing: a letter means the same to a client when it is written as an escape."""
    return _ESCAPED_LETTER.sub(lambda found: chr(int(found[1], 16)), text)


def parse_json(text: str, label: str) -> Any:
    """Comments and trailing commas are allowed at any size, and the rest of JSON5 in a small file."""
    try:
        try:
            return _shallow(storable(json.loads(text)), label)
        except json.JSONDecodeError:
            return _shallow(storable(_lenient_json(text)), label)
    except json.JSONDecodeError as error:
        cause = re.sub(r"(?: starting)? at$", "", error.msg[0].lower() + error.msg[1:])
        cause += ", so double each backslash" if "escape" in cause else ""
        raise _invalid(label, "JSON", f"line {error.lineno}: {cause}") from None
    except (ValueError, RecursionError):
        raise _invalid(label, "JSON", "it is nested too deeply, or a number is too long") from None


def _lenient_json(text: str) -> Any:
    try:
        return json.loads(_blanked(_TRAILING_COMMA, _blanked(_COMMENT, text)))
    except json.JSONDecodeError as error:
        # JSON5 would drop the backslashes of a Windows path without a word.
        if len(text) > _JSON5_CHARACTERS or "escape" in error.msg:
            raise
        import json5

        try:
            return json5.loads(text)
        except ValueError:
            raise error from None


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0], text)


def parse_toml(text: str, label: str) -> dict[str, Any]:
    if _DOTTED_KEY.search(text):
        raise _too_deep(label)
    try:
        return _shallow(tomllib.loads(text), label)
    except (ValueError, RecursionError) as error:
        cause, _, place = str(error).partition(" (at ")
        line = found[0] if (found := re.search(r"\d+", place)) else text.rstrip().count("\n") + 1
        raise _invalid(label, "TOML", f"line {line}: {cause[:1].lower()}{cause[1:200]}") from None


def parse_yaml(text: str, label: str) -> tuple[Any, dict[Keys, int]]:
    """The document, in JSON's types, and the line of each key."""
    import yaml

    if len(text) > limits.YAML_CHARACTERS:
        raise InputError(f"{label} holds over {limits.YAML_CHARACTERS} characters of YAML: shorten it")
    lines: dict[Keys, int] = {}
    try:
        loader = yaml.SafeLoader(text)
        if (top := loader.get_single_node()) is None:
            return None, lines
        waiting: list[tuple[Keys, yaml.Node]] = [((), top)]
        # Aliases are counted at each use, before anything is built from them.
        size = 0
        for keys, node in waiting:
            size += len(node.value)
            if len(waiting) > limits.YAML_NODES or size > len(text) + 10 * limits.YAML_NODES:
                raise RecursionError
            for index, child in enumerate(node.value if isinstance(node, yaml.CollectionNode) else ()):
                key, value = child if isinstance(child, tuple) else (None, child)
                if key and not isinstance(key, yaml.ScalarNode):
                    raise yaml.MarkedYAMLError(problem="a key is not plain text", problem_mark=key.start_mark)
                way = (*keys, key.value if key else index)[: DEEPEST_KEY + 1]
                lines.setdefault(way, (key or value).start_mark.line + 1)
                waiting.append((way, value))
        value = json.loads(json.dumps(loader.construct_document(top), default=str, skipkeys=True))
        return _shallow(storable(value), label), lines
    except yaml.MarkedYAMLError as error:
        cause = re.sub(r""" ?(?:'[^']{3,}'|"[^"]{3,}")""", "", error.problem or "it cannot be read")
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise _invalid(label, "YAML", f"line {line}: {cause[:200]}") from None
    except RecursionError:
        raise _invalid(label, "YAML", "it is too deep, or its aliases expand too far") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError):
        raise _invalid(label, "YAML", "it holds a character, date or tag that YAML does not allow") from None


def parse_yaml_strings(text: str) -> dict[str, Any]:
    """Every scalar stays a string, and an alias is a reference that is never expanded. What is broken is empty."""
    import yaml

    try:
        return table(yaml.load(text, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return {}


def parse_long_yaml(text: str) -> dict[str, Any]:
    """For a lock, which is far too long for `parse_yaml`. A program wrote it, so it has no aliases and is shallow."""
    import yaml

    opened: list[list[Any]] = [[]]
    try:
        for event in yaml.parse(text, yaml.CBaseLoader):
            if isinstance(event, yaml.AliasEvent) or len(opened) > limits.CONFIG_DEPTH:
                raise InputError("it is not as a package manager writes it")
            if isinstance(event, yaml.ScalarEvent):
                opened[-1].append(event.value)
            elif isinstance(event, yaml.CollectionStartEvent):
                opened.append([])
            elif isinstance(event, yaml.CollectionEndEvent):
                members = opened.pop()
                pairs = zip(map(str, members[::2]), members[1::2], strict=False)
                opened[-1].append(dict(pairs) if isinstance(event, yaml.MappingEndEvent) else members)
    except yaml.YAMLError as error:
        raise InputError("it is not YAML") from error
    return table(opened[0][-1]) if opened[0] else {}


def parse_ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False, delimiters=("=",))
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    with contextlib.suppress(configparser.Error):
        parser.read_string(text)
    return {section: dict(parser[section]) for section in parser.sections()}


def _shallow(document: _Value, label: str) -> _Value:
    """What reads it later may recurse."""
    if is_deeper(document, limits.CONFIG_DEPTH):
        raise _too_deep(label)
    return document


def _too_deep(label: str) -> InputError:
    return InputError(f"{label} is nested more than {limits.CONFIG_DEPTH} deep: flatten it")


def _invalid(label: str, syntax: str, cause: str) -> InputError:
    return InputError(f"{label} is not valid {syntax} ({cause}): correct it")
