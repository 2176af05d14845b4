"""For a declaration that names no command, but lies in the source of the server that it means."""

import re

from fumehood.intake.ecosystems.table import ECOSYSTEMS
from fumehood.intake.files import Files
from fumehood.intake.parts.project.serving import described, own_server
from fumehood.intake.subfolder import subfolder
from fumehood.model.marks import FOLDER
from fumehood.model.options import IntendedUse

_MOST_SOURCES = 200


def own_command(files: Files, root: str) -> tuple[str, ...]:
    """How the package in that folder starts its server, if it has one."""
    inner = subfolder(files, root)
    manifest = described(inner)
    servers = own_server(inner, manifest.name, manifest, IntendedUse(kind="mcp"), ())
    command = servers[0].command if servers else ()
    return tuple(word.replace(FOLDER, FOLDER if root == "." else f"{FOLDER}/{root}") for word in command)


def listening_on(files: Files, root: str, name: str, port: str) -> tuple[str, ...]:
    """A local port may as well be another program's, so the code must name it, or bear the entry's name."""
    inner = subfolder(files, root)
    suffixes = tuple(suffix for one in ECOSYSTEMS for suffix in one.suffixes)
    sources = sorted(one for one in inner.names if one.endswith(suffixes) and "node_modules/" not in one)
    manifests = inner.text("package.json") + inner.text("pyproject.toml")
    bears_name = re.search(rf'(?m)(?:"name" *:|^name *=) *"(?:@[\w-]+/)?{re.escape(name)}"', manifests)
    names_port = port and any(re.search(rf"\b{port}\b", inner.text(one)) for one in sources[:_MOST_SOURCES])
    return own_command(files, root) if bears_name or names_port else ()
