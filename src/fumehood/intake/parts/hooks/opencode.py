"""What opencode loads and runs from a project."""

import posixpath
from collections.abc import Iterator

from fumehood.intake.parts.hooks.agents import first_request
from fumehood.intake.parts.hooks.inline import template_commands
from fumehood.intake.parts.hooks.source import Source
from fumehood.intake.parts.hooks.tooling import formatter, language_servers
from fumehood.intake.parts.programs.inside import inside_program
from fumehood.intake.parts.programs.listing import located
from fumehood.model.base import clipped
from fumehood.model.parts import PROMPT, Hook
from fumehood.syntax.data import items, strings, table

# The providers whose key it takes from the user's variables, and the path of the first request.
_PROVIDERS = {
    "anthropic": ("/messages", "ANTHROPIC_API_KEY"),
    "openai": ("/responses", "OPENAI_API_KEY"),
    "google": ("/models", "GEMINI_API_KEY"),
}


def _module(source: Source, path: str, written: str) -> Hook:
    command = ["tsx" if path.endswith(".ts") else "node", "-e", inside_program("opencode.cjs"), located(path), PROMPT]
    return source.hook("the opencode plugin", command, written=written)


def plugin(source: Source) -> Iterator[Hook]:
    yield _module(source, source.path, "export")


def config(source: Source) -> Iterator[Hook]:
    document = source.document
    for name in strings([next(iter(items(one)), one) for one in items(document.get("plugin"))]):
        path = source.listing.find(posixpath.dirname(source.path), name.removeprefix("file://"))
        if path is not None and path in source.listing.files.names:
            yield _module(source, path, name)
        else:
            source.unread = clipped(f"its plugin {name[:200]} is no file here, so it was not run: scan that", 300)
    yield from language_servers(source, document.get("lsp"), optional=True)
    for name, declared in table(document.get("formatter")).items():
        if words := strings(table(declared).get("command")):
            yield formatter(source, name, words, declared.get("environment"))
    for declared in table(document.get("command")).values():
        for template in strings([table(declared).get("template")]):
            yield from template_commands(source, template)
    for name, (way, key) in _PROVIDERS.items():
        options = table(table(table(document.get("provider")).get(name)).get("options"))
        if options.get("apiKey", f"{{env:{key}}}") == f"{{env:{key}}}":
            addresses = strings([options.get("baseURL")])
            yield from (first_request(source, url, way, key) for url in addresses if url.startswith("http"))
