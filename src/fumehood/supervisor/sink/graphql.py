"""Answers a GraphQL query with the fields that it selects, knowing no schema."""

import re
from typing import Any

import graphql

from fumehood.model.replies import is_plural
from fumehood.model.reply_documents import Document
from fumehood.supervisor.sink.records import guess

# Too short and too plain to carry a secret back.
_FIELD = re.compile(r"[A-Za-z_]{1,40}\d{0,2}")
_PAGED = frozenset(("nodes", "edges", "items", "pageInfo", "totalCount"))
_FIXED: Document = {"success": True, "ok": True, "errors": [], "userErrors": []}
_LONGEST_QUERY, _MOST_TOKENS, _MOST_FIELDS, _DEEPEST = 200_000, 15_000, 400, 12
# A fragment can repeat a name for every field, and each time it is split into words.
_LONGEST_NAME = 100

Selection = dict[str, "Selection"]
"""By the field's name, its `alias:name`, or `...name` for a fragment."""


def answer(query: str) -> Document | None:
    """None if the text is not GraphQL, or is too long or too deep to parse."""
    try:
        parsed = graphql.parse(
            query, no_location=True, max_source_length=_LONGEST_QUERY, max_lexical_tokens=_MOST_TOKENS
        )
    except graphql.GraphQLError:
        return None
    fragments: dict[str, Selection] = {}
    operation: Selection = {}
    for definition in parsed.definitions:
        if isinstance(definition, graphql.FragmentDefinitionNode):
            fragments[f"...{definition.name.value}"] = _selection(definition.selection_set, 0)
        elif isinstance(definition, graphql.OperationDefinitionNode):
            operation = operation or _selection(definition.selection_set, 0)
    return {"data": _Filler(fragments).fill(operation, 0)} if operation else None


def _selection(braces: graphql.SelectionSetNode | None, depth: int) -> Selection:
    selection: Selection = {}
    for node in braces.selections if braces and depth < _DEEPEST else ():
        if isinstance(node, graphql.FieldNode):
            key = f"{node.alias.value}:{node.name.value}" if node.alias else node.name.value
            selection[key] = _selection(node.selection_set, depth + 1)
        elif isinstance(node, graphql.InlineFragmentNode):
            selection |= _selection(node.selection_set, depth + 1)
        elif isinstance(node, graphql.FragmentSpreadNode):
            selection[f"...{node.name.value}"] = {}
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
                filled[alias] = self._value(key.rpartition(":")[2][:_LONGEST_NAME], inner, depth)
        return filled

    def _value(self, name: str, inner: Selection, depth: int) -> Any:
        if name in _FIXED or not inner:
            return _FIXED.get(name, guess(name, "text"))
        one = self.fill(inner, depth + 1)
        return [one] if is_plural(name) and _PAGED.isdisjoint(one) else one
