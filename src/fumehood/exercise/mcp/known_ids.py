"""The ids and names that a server's results gave, for the calls that want one."""

import re
from typing import Any

from fumehood.syntax.names import parameter_case

_PAIR = re.compile(
    r"""(?i)(?<![\w-])((?:[a-z]{1,20}[_ ]?)??(?:id|uuid|slug|handle|name))["'`]?(?: ?[:=] ?["'`]?| (?=[\w-]{0,64}\d))"""
    r"""(\w[\w-]{0,63})(?![\w./@:-]\w)"""
)
_REFERS = re.compile(r"(?:^|_)(id|uuid|slug|handle|name)s?$")
# To pass one of these on would be to send a secret, or to aim at the machine, ourselves.
_NOT_OURS = re.compile(r"key|token|secret|user|host|client|account|log_?name|process|^p?pid|file|dir|folder|path")
_LOOKED_AT = 1 << 14


def wants_id(name: str) -> bool:
    return bool(_REFERS.search(plain := parameter_case(name))) and not _NOT_OURS.search(plain)


class KnownIds:
    def __init__(self) -> None:
        self._latest: dict[str, str] = {}

    def note(self, tool: str, result: str) -> None:
        found: dict[str, str] = {}
        for key, value in _PAIR.findall(result[:_LOOKED_AT]):
            if wants_id(name := parameter_case(key)):
                kind = name.rpartition("_")[2]
                nouns = (f"{word.removesuffix('s')}_{kind}" for word in parameter_case(tool).split("_"))
                # A bare "name" could be anything's, such as a folder's.
                found = dict.fromkeys((name, *nouns, "id") if kind != "name" else (name, *nouns), value) | found
        self._latest |= {name: value for name, value in found.items() if name != "name"}

    def fill(self, arguments: dict[str, Any], kept: tuple[str, ...] = ()) -> dict[str, Any]:
        return {name: value if name in kept else self._known_value(name, value) for name, value in arguments.items()}

    def _known_value(self, name: str, usual: Any) -> Any:
        if isinstance(usual, list) and len(usual) == 1:
            return [self._known_value(name, usual[0])]
        plain = parameter_case(name).removesuffix("s")
        known = self._latest.get(plain) or (self._latest.get("id") if plain.endswith("_id") else None)
        if not known or not wants_id(name):
            return usual
        return known if isinstance(usual, str) else int(known) if type(usual) is int and known.isdecimal() else usual
