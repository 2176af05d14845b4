"""Servers that run somewhere else."""

import re

from fumehood.intake.ecosystems.launch import Launch
from fumehood.intake.parts.configs.listings import listing_name
from fumehood.syntax.hosts import host_of_address

LOOPBACK = re.compile(r"(?i)https?://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])(?::(\d{1,5}))?(?:[/?]\S*)?")
_BRIDGE = re.compile(r"(?i)remote|proxy|gateway|bridge")


def remote(url: str) -> str:
    """Only the host is named: the rest of an address may be a secret."""
    if LOOPBACK.fullmatch(url):
        return "it is a remote server on a local port, and no command here starts it"
    host = host_of_address(url) if url.startswith(("http", "ws")) else ""
    return f"it is a remote server{f' at {host}' if host else ''}, whose code is not here"


def bridged(launch: Launch) -> str:
    """A package that calls itself a go-between, and is given an address, has no tools of its own."""
    urls = [word for word in launch.words if re.match(r"(?:https?|wss?)://", word)]
    if urls and _BRIDGE.search(launch.fetched or launch.words[0]):
        return f"it is only a bridge to a remote server at {host_of_address(urls[0])}, whose code is not here"
    return ""


def with_advice(reason: str, server: str) -> str:
    return (
        f"{reason}; to scan its tool definitions, save its tools/list reply as {listing_name(server)} beside the config"
    )
