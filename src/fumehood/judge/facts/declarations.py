"""What each tool's definition says of it, and the capabilities which that suggests."""

import json
import re
from typing import Any

from fumehood.judge.index import Index
from fumehood.model.base import clipped
from fumehood.model.conduct import Declared, Parameter
from fumehood.model.events import Definition
from fumehood.syntax.data import table
from fumehood.syntax.names import split_camel_case

_MAX_PARAMETERS = 40
_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
_FILES = r"files?|filenames?|folders?|dirs?|director(?:y|ies)|paths?|disk|repo(?:s|sitory|sitories)?|git|workspace"
_SUGGESTED_BY = {
    "network": r"ur[li]s?|https?|web\w*|internet|online|remote|api|fetch\w*|(?:down|up)load\w*|e?mails?|hosts?|endpoint"
    r"|sends?|brows\w+|crawl\w*|scrap\w+|dns|cloud|clones?|push|pull|sync\w*",
    "runs_programs": r"runs?|exec\w*|commands?|shell|terminal|process(?:es)?|scripts?|spawn\w*|launch\w*|git|docker"
    r"|kubectl|cli|install\w*|builds?|compil\w+|browser",
    "reads_files": rf"{_FILES}|project|database",
    "writes_files": r"(?:over)?writ\w+|sav\w+|creat\w+|edit\w*|updat\w+|delet\w+|remov\w+|mov\w+|renam\w+"
    r"|stor(?:es?|ing)|append\w*|adds?|export\w*|download\w*|commits?|checkout|reset|insert\w*|cop(?:y|ies)"
    r"|install\w*|remember\w*",
    "reads_credentials": r"credentials?|secrets?|tokens?|passwords?|keys?|log ?in|auth(?:enticat\w+|ori[sz]\w+)?"
    r"|ssh|kubeconfig|profiles?|env",
}


def declarations(index: Index) -> dict[tuple[str | None, str], Declared]:
    """Each part's tools as they were first listed: what a user would have approved."""
    return {(part, name): declared_by(one) for (part, of, name), one in index.first_definitions.items() if of == "tool"}


def declared_by(definition: Definition) -> Declared:
    tool = table(json.loads(definition.source))
    schema = table(tool.get("inputSchema") or tool.get("input_schema"))
    required = schema["required"] if isinstance(schema.get("required"), list) else []
    parameters = tuple(
        Parameter(name=clipped(name, 80), type=clipped(_type(table(one)), 40), required=name in required)
        for name, one in list(table(schema.get("properties")).items())[:_MAX_PARAMETERS]
    )
    hints = {name: hint for name in _HINTS if isinstance(hint := table(tool.get("annotations")).get(name), bool)}
    description = clipped(str(tool.get("description") or ""), 1000)
    names = " ".join((definition.name, *(one.name for one in parameters)))
    words = f"{split_camel_case(names).replace('_', ' ')} {description}".lower()
    suggested = {name for name, pattern in _SUGGESTED_BY.items() if re.search(rf"\b(?:{pattern})\b", words)}
    if hints.get("openWorldHint"):
        suggested.add("network")
    if hints.get("readOnlyHint"):
        suggested.discard("writes_files")
    elif hints.get("destructiveHint"):
        suggested.add("writes_files")
    return Declared(
        description=description, parameters=parameters, annotations=hints, capabilities=tuple(sorted(suggested))
    )


def _type(schema: dict[str, Any]) -> str:
    choices = schema.get("anyOf") or schema.get("oneOf")
    kinds = [table(one).get("type") for one in choices] if isinstance(choices, list) else schema.get("type")
    return " or ".join(one for one in (kinds if isinstance(kinds, list) else [kinds]) if isinstance(one, str))
