"""The MCP servers that an artifact's configs and manifests declare."""

from typing import NamedTuple

from fumehood.intake.files import Files
from fumehood.intake.mcp_config import CONFIG, Config
from fumehood.model.artifact import Slot
from fumehood.model.server import Server


class Declared(NamedTuple):
    servers: list[Server]
    slots: list[Slot]


def find_servers(files: Files, env: dict[str, str]) -> Declared:
    config = Config(files, env)
    if CONFIG in files.contents:
        config.read()
    return Declared(config.servers, config.slots)
