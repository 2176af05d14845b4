"""The servers in a client's config, or in a subagent's front matter."""

import re
from collections.abc import Iterator
from typing import Any

from fumehood.intake.parts.configs import clients
from fumehood.intake.parts.configs.declaration import Config, Declaration, Document, Setting, scalar
from fumehood.syntax.data import Keys, children, items, parse_yaml, table, unescaped

_ONLY_FOR_SERVERS = ("mcpServers", "mcp_servers", "context_servers")
_TRANSPORT = re.compile(r"stdio|local|remote|sse|ws|http|streamable[-_]?http", re.IGNORECASE)
_PART_OF_THE_CLIENT = ("builtin", "platform", "frontend")
_FROM_ELSEWHERE = "the client or one of its extensions supplies its code, which is not here: scan that package"
_NOT_ENTRIES = ("$schema", "inputs")

AGENT_FILE = re.compile(r"(?i)(?:(.*?)/)??\.(?:claude|gemini|qwen|github)/agents/.+\.md")
_AGENT_KEYS = ("mcpServers", "mcp_servers", "mcp-servers")
_FRONT_MATTER = re.compile(r"\s*+---.*?^(?=---)", re.DOTALL | re.MULTILINE)
_SERVERS_BLOCK = re.compile(rf"""(?m)^(["']?(?:{"|".join(_AGENT_KEYS)})["']?[ \t]*:.*\n(?:(?:[ \t\r#-].*)?\n)*+)""")


def client_entries(document: object, *, dedicated: bool) -> Iterator[Declaration]:
    """A `dedicated` file holds nothing but servers, so it needs no wrapper key."""
    found = [one for way in clients.KEY_PATHS for one in _follow(document, way, ())]
    wrapped = [(keys, entries) for keys, entries in found if _holds_servers(keys, entries, dedicated=dedicated)]
    settings = _inputs(document)
    for keys, entries in wrapped:
        yield from container_entries(keys, entries, settings)
    if lone := isinstance((own := table(document, "mcp")).get("serverCommand"), str):  # Gemini CLI's.
        yield _declaration("mcp", ("mcp",), own, settings)
    if wrapped or lone or not isinstance(document, dict):
        return
    if dedicated and any(isinstance(document.get(key), str) for key in (*clients.COMMAND_KEYS, *clients.URL_KEYS)):
        yield _declaration(scalar(document.get("name") or "server"), (), document, settings)
        return
    bare = {name: entry for name, entry in document.items() if isinstance(entry, dict) and name not in _NOT_ENTRIES}
    if dedicated or (any(map(_is_plainly_server, bare.values())) and all(map(is_server, bare.values()))):
        yield from container_entries((), bare, settings)


def container_entries(keys: Keys, entries: object, settings: dict[str, Setting]) -> Iterator[Declaration]:
    if not isinstance(entries, dict | list | None):
        yield Declaration(str(keys[-1]), keys, problem=f"{keys[-1]} must map each server's name to its settings")
    for key, entry in children(entries):
        name = key if isinstance(key, str) else scalar(table(entry).get("name") or table(entry).get("uses") or key + 1)
        is_comment = name.startswith(("//", "_", "$", "#")) and not isinstance(entry, dict)
        if not is_comment and not _holds_no_code(table(entry)):
            yield _declaration(name, (*keys, key), entry, settings)


def read_agent(path: str, text: str, root: str) -> Config | None:
    """Only the servers' keys are parsed where they can be: clients forgive much in the others. Raises InputError."""
    front = found[0] if (found := _FRONT_MATTER.match(text)) else ""
    if (plain := unescaped(front)) == front and len(pieces := _SERVERS_BLOCK.split(front)) > 1:
        front = "".join(piece if at % 2 else "\n" * piece.count("\n") for at, piece in enumerate(pieces))
    elif not re.search(rf"""[{{,?\n][ \t]*+["']?(?:{"|".join(_AGENT_KEYS)})["']?\s*+:""", plain):
        return None
    value, lines = parse_yaml(front, path)
    entries: list[Declaration] = []
    # A bare name, in a list or not, refers to a server that another file declares.
    for key in _AGENT_KEYS:
        entries += container_entries((key,), table(value, key), {})
        for at, one in enumerate(items(table(value).get(key))):
            entries += container_entries((key, at), table(one), {})
    return Config(Document(path, "yaml", value, lambda: lines), entries, root)


def _follow(value: object, way: tuple[str, ...], keys: Keys) -> Iterator[tuple[Keys, Any]]:
    if not way:
        yield keys, value
        return
    for key, child in children(value):
        if way[0] in (key, clients.ANY):
            yield from _follow(child, way[1:], (*keys, key))


def _holds_servers(keys: Keys, entries: object, *, dedicated: bool) -> bool:
    """`servers`, `mcp` and `extensions` have other uses, and may be the name of a server."""
    if keys[-1] in _ONLY_FOR_SERVERS:
        return True
    if any(isinstance(table(entries).get(key), str | list) for key in (*clients.COMMAND_KEYS, *clients.URL_KEYS)):
        return False
    is_expected = dedicated and keys[-1] == "servers"
    return is_expected or any(is_server(one) or _holds_no_code(table(one)) for one in table(entries).values())


def is_server(entry: object) -> bool:
    return any(isinstance(_first(table(entry), keys), str | list) for keys in (clients.COMMAND_KEYS, clients.URL_KEYS))


def _is_plainly_server(entry: dict[str, Any]) -> bool:
    return "command" in entry or bool(_TRANSPORT.fullmatch(scalar(entry.get("type"))))


def _holds_no_code(entry: dict[str, Any]) -> bool:
    """A feature of the client itself, or a switch for a server that another file declares."""
    is_switch = bool(entry) and entry.keys() <= {"enabled", "disabled"}
    return is_switch or (entry.get("type") in _PART_OF_THE_CLIENT and not is_server(entry))


def _inputs(document: object) -> dict[str, Setting]:
    lists = (one for way in (("inputs",), ("mcp", "inputs")) for _, one in _follow(document, way, ()))
    return {
        scalar(one.get("id")): Setting(scalar(one["default"]) if "default" in one else None, bool(one.get("password")))
        for listed in lists
        for one in map(table, items(listed))
    }


def _first(entry: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((entry[key] for key in keys if entry.get(key)), None)


def _declaration(name: str, keys: Keys, entry: Any, settings: dict[str, Setting]) -> Declaration:
    if not isinstance(entry, dict):
        return Declaration(name, keys, problem=f"the settings of {name!r} must be an object")
    entry = entry | table(entry.get("transport"))
    if older := table(entry.get("command")):
        entry = entry | older | {"command": older.get("path")}
    command, args = _first(entry, clients.COMMAND_KEYS), entry.get("args") or []
    if not isinstance(command, str | list | None):
        return Declaration(name, keys, problem=f"in the server {name!r}, command must be a string")
    if not isinstance(args, list) or any(isinstance(word, dict | list) for word in (*items(command), *args)):
        return Declaration(name, keys, problem=f"in the server {name!r}, args must be a list of strings")
    words = tuple(map(scalar, (*(items(command) or [command]), *args)))
    words, url = words if words[0].strip() else (), scalar(_first(entry, clients.URL_KEYS))
    if not (words or url):
        if entry.keys() & {"settings", "source", "uses"} or entry.get("type") in ("sdk", "inline_python"):
            return Declaration(name, keys, skipped=_FROM_ELSEWHERE)
        return Declaration(name, keys, problem=f"the server {name!r} has no command and no url")
    if not url and scalar(entry.get("port")).isdecimal():
        url = f"http://127.0.0.1:{entry['port']}/{'sse' if entry.get('type') == 'sse' else 'mcp'}"
    # Each client reads its own key, so one must not hide another.
    sections = [entry[key] for key in clients.ENV_KEYS if entry.get(key)]
    env = {key: value for section in sections for key, value in table(section).items()}
    if not all(map(table, sections)) or any(isinstance(value, dict | list) for value in env.values()):
        return Declaration(name, keys, problem=f"in the server {name!r}, env must be an object of strings")
    if not all(re.fullmatch(r"[^=\0]+", key) for key in env):
        return Declaration(name, keys, problem=f"in the server {name!r}, a key of env is not a variable name")
    env = {key: f"${{{key}}}" for key in _forwarded(entry)} | {key: one for key, one in env.items() if one is not None}
    headers = {key: value for holder in clients.HEADER_KEYS for key, value in table(entry.get(holder)).items()}
    env_files = _first(entry, clients.ENV_FILE_KEYS)
    return Declaration(
        name,
        keys,
        words,
        env={key: scalar(value) for key, value in env.items()},
        cwd=scalar(entry.get("cwd")),
        url=url,
        headers={key: scalar(value) for key, value in headers.items()},
        env_files=tuple(map(scalar, items(env_files) or filter(None, [env_files]))),
        settings=settings,
    )


def _forwarded(entry: dict[str, Any]) -> Iterator[str]:
    for value in map(entry.get, clients.FORWARDING_KEYS):
        for one in (value, *items(value), *table(value).values()):
            name = table(one).get("name", one)
            if isinstance(name, str) and name.isidentifier():
                yield name
