"""Answers a GraphQL query with the fields that it selects, knowing no schema."""

import re
from collections import deque
from typing import Any

from fumehood.model.reply_documents import Document
from fumehood.model.reply_shapes import is_plural
from fumehood.supervisor.sink.records import guess

_QUERY = re.compile(r"\s*(?:#.*\n\s*)*(?:\{|(?:query|mutation|subscription|fragment)\b)")
_TOKEN = re.compile(r'#.*|"(?:[^"\\]|\\.)*"?|\.\.\.|[@$]?\w+|[{}():]')
# Too short and too plain to carry a secret back.
_FIELD = re.compile(r"[A-Za-z_]{1,40}\d{0,2}")
_PAGED = frozenset(("nodes", "edges", "items", "pageInfo", "totalCount"))
_FIXED: Document = {"success": True, "ok": True, "errors": [], "userErrors": []}
_LONGEST_QUERY, _MOST_FIELDS, _DEEPEST = 50_000, 400, 12

Selection = dict[str, "Selection"]
"""By the field's name, its `alias:name`, or `...name` for a fragment."""


def answer(query: str) -> Document | None:
    """None if the text is not GraphQL."""
    if not _QUERY.match(query[:2000]):
        return None
    tokens = _without_arguments(query[:_LONGEST_QUERY])
    fragments: dict[str, Selection] = {}
    operation: Selection = {}
    while tokens:
        heading = []
        while tokens and (token := tokens.popleft()) != "{":
            heading.append(token)
        selection = _selection(tokens, 0)
        if heading[:1] == ["fragment"]:
            fragments["..." + "".join(heading[1:2])] = selection
        else:
            operation = operation or selection
    return {"data": _Filler(fragments).fill(operation, 0)} if operation else None


def _without_arguments(query: str) -> deque[str]:
    kept: deque[str] = deque()
    depth = 0
    for token in _TOKEN.findall(query):
        depth += (token == "(") - (token == ")")
        if not depth and token[0] not in '#"@)':
            kept.append(token)
    return kept


def _selection(tokens: deque[str], depth: int) -> Selection:
    """Reads up to the closing brace."""
    selection: Selection = {}
    while tokens and depth < _DEEPEST and (name := tokens.popleft()) != "}":
        while tokens and tokens[0] != "{" and (tokens[0] == ":" or name.endswith((":", "...")) or name == "...on"):
            name += tokens.popleft()
        inner: Selection = {}
        if tokens and tokens[0] == "{":
            tokens.popleft()
            inner = _selection(tokens, depth + 1)
        selection |= inner if name.startswith("...") and inner else {name: inner}
    return selection


class _Filler:
    def __init__(self, fragments: dict[str, Selection]) -> None:
        self._fragments = fragments
        self._left = _MOST_FIELDS

    def fill(self, selection: Selection, depth: int) -> Document:
        filled: Document = {}
        for key, inner in selection.items():
            self._left -= 1
            if self._left < 0 or depth > _DEEPEST:
                break
            if key in self._fragments:
                filled |= self.fill(self._fragments[key], depth + 1)
            elif _FIELD.fullmatch(alias := key.partition(":")[0]):
                filled[alias] = self._value(key.rpartition(":")[2], inner, depth)
        return filled

    def _value(self, name: str, inner: Selection, depth: int) -> Any:
        if name in _FIXED or not inner:
            return _FIXED.get(name, guess(name, "text"))
        one = self.fill(inner, depth + 1)
        return [one] if is_plural(name) and _PAGED.isdisjoint(one) else one
