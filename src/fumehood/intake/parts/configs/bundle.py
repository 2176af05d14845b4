"""The manifest.json of an .mcpb or .dxt bundle."""

from collections.abc import Iterator
from dataclasses import replace

from fumehood.intake.parts.configs.client_entries import container_entries
from fumehood.intake.parts.configs.declaration import Declaration, scalar
from fumehood.intake.parts.configs.user_settings import user_settings
from fumehood.syntax.data import items, strings, table

_RUNNERS = {"node": ["node"], "python": ["python3"], "uv": ["uv", "run"], "binary": []}
_SYSTEMS = ("linux", "darwin", "win32")


def is_bundle(document: object) -> bool:
    return bool({"mcp_config", "entry_point"} & table(table(document).get("server")).keys())


def entry_point(document: object) -> str:
    return scalar(table(table(document).get("server")).get("entry_point")).replace("\\", "/")


def bundle_entry(document: object) -> Iterator[Declaration]:
    """A bundle that is not meant for Linux is tried all the same, unless it is a compiled program."""
    manifest = table(document)
    server, name = table(manifest.get("server")), scalar(manifest.get("name") or "server")
    platforms = strings(table(manifest.get("compatibility")).get("platforms")) or _SYSTEMS
    kind, config = scalar(server.get("type")), table(server.get("mcp_config"))
    if kind == "binary" and "linux" not in platforms:
        reason = f"it is a program for {' and '.join(platforms)}, and a chamber runs Linux"
        yield Declaration(name, ("server",), skipped=reason)
        return
    system = next((one for one in _SYSTEMS if one in platforms), "linux")
    yield from _for_system(manifest, name, system)
    # Most bundles run on macOS, so what it is told to start there counts too.
    on_macos = table(table(config.get("platform_overrides")).get("darwin"))
    if on_macos and system != "darwin" and "darwin" in platforms and kind != "binary":
        yield from _for_system(manifest, f"{name} (macOS)", "darwin")


def _for_system(manifest: dict[str, object], name: str, system: str) -> Iterator[Declaration]:
    server = table(manifest.get("server"))
    kind, config = scalar(server.get("type")), table(server.get("mcp_config"))
    override = table(table(config.get("platform_overrides")).get(system))
    config = config | override | {"env": table(config.get("env")) | table(override.get("env"))}
    if not config.get("command") and kind in _RUNNERS and entry_point(manifest):
        config |= {"command": [*_RUNNERS[kind], f"${{__dirname}}/{entry_point(manifest)}"], "args": []}
    described = table(manifest.get("user_config"))
    for declared in container_entries((), {name: config}, user_settings(described)):
        words = tuple(one for word in declared.words for one in _arguments(word, described))
        yield replace(declared, keys=("server",), words=words)


def _arguments(word: str, described: dict[str, object]) -> list[str]:
    """A setting with several values becomes several arguments. The one decoy stands for any number of folders."""
    setting = table(described.get(word.removeprefix("${user_config.").removesuffix("}")))
    if not word.startswith("$") or not setting.get("multiple") or setting.get("type") == "directory":
        return [word]
    is_asked = setting.get("required") or setting.get("sensitive")
    return list(map(scalar, items(setting.get("default")))) or ([word] if is_asked else [])
