"""Reading a report or evidence, which a later release may have written."""

import contextlib
import json
import re
from typing import TypeVar

from fumehood.model.base import Frozen
from fumehood.model.errors import NewerFormatError

_Document = TypeVar("_Document", bound=Frozen)


def read_document(kind: type[_Document], text: str | bytes, label: str) -> _Document:
    """Raises NewerFormatError for what a later release wrote and this one cannot read, and ValueError for damage."""
    known = kind.model_fields["format_version"].default
    try:
        document = kind.model_validate_json(text)
    except ValueError:
        _refuse_if_newer(text, known, label)
        raise
    if (found := vars(document)["format_version"]) > known:
        raise NewerFormatError(label, found)
    return document


def _refuse_if_newer(text: str | bytes, known: int, label: str) -> None:
    from importlib.metadata import version  # Slow to import.

    with contextlib.suppress(ValueError, LookupError, TypeError, OverflowError, RecursionError):
        document = json.loads(text)
        if (found := document["format_version"]) > known:
            raise NewerFormatError(label, int(found))
        # Within one format, a later release may add values that this one does not know.
        if _numbers(document["scanner"]) > _numbers(version("fumehood")):
            raise NewerFormatError(label)


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)[:3]]
