"""The registries that an artifact's own files tell an installer to use."""

import re
from collections.abc import Iterable, Iterator

from fumehood.intake.files import Files, items, strings, table
from fumehood.intake.node_needs import locked_packages

_HOST = re.compile(r"https?://(?:[^/\s]*@)?([\w.-]+)")
_PIP_OPTION = re.compile(r"(?m)^[^\S\n]*(?:-i|-f|--(?:extra-)?index-url|--find-links)[= ]*(\S+)")
_NPM_SETTING = re.compile(r"(?m)^[^\S\n]*(?:@[\w.-]+:)?registry\s*=\s*(\S+)")


def named_registries(files: Files, on_command_lines: Iterable[str]) -> list[str]:
    addresses = (*on_command_lines, *_in_python_files(files), *_in_npm_files(files))
    return sorted({found[1].lower() for address in addresses if (found := _HOST.search(address))})


def _in_python_files(files: Files) -> Iterator[str]:
    yield from _PIP_OPTION.findall(files.text("requirements.txt"))
    tool = table(files.toml("pyproject.toml").get("tool"))
    for settings in (table(tool.get("uv")), files.toml("uv.toml")):
        yield from (str(table(index).get("url")) for index in items(settings.get("index")))
        yield from (str(settings.get("index-url")), *strings(settings.get("extra-index-url")))
        yield from map(str, table(settings.get("sources")).values())
    yield from (str(table(source).get("url")) for source in items(table(tool.get("poetry")).get("source")))


def _in_npm_files(files: Files) -> Iterator[str]:
    """Where a lock gives a hash, the address cannot change what is installed."""
    locked = locked_packages(files)
    yield from (str(one.get("resolved")) for one in map(table, locked.values()) if "integrity" not in one)
    if not locked:
        yield from _NPM_SETTING.findall(files.text(".npmrc"))
