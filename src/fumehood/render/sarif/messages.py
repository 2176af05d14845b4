"""SARIF's messages. Even the plain kind has links and placeholders, and viewers read Markdown into it."""

import re
from collections.abc import Iterable

from fumehood.render.escape import visible

# What a viewer would link by itself is written as analysts write it: https[:]//, www[.] and name[@]host.
_LINKED = re.compile(r":(?=//)|(?<=www)\.|@(?=\w)", re.IGNORECASE)
# An underscore inside a word and a tilde after a space end no emphasis, and names and paths are full of them.
_MARKUP = re.compile(r"[\\\[\]<*|$]|&(?=#?\w+;)|(?<=\S)~|_(?![A-Za-z0-9])|(?<![A-Za-z0-9])_")


def plain(text: str) -> str:
    """For one line, after some words of our own."""
    unlinked = _LINKED.sub(r"[\g<0>]", visible(text).replace("`", "'"))
    return _MARKUP.sub(r"\\\g<0>", unlinked)


def message(head: str, quoted: Iterable[str] = (), markdown: str = "") -> dict[str, str]:
    forms = {"text": "\n".join((plain(head), *(f"│ {plain(one)}" for one in quoted))), "markdown": markdown}
    return {form: re.sub("[{}]", r"\g<0>\g<0>", text) for form, text in forms.items() if text}
