"""Which release of a peer the user has, read from its environment's metadata. Nothing of it runs on the host."""

import os
import sys
from collections.abc import Sequence
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple

from fumehood.host.programs import Host
from fumehood.investigate.peers.table import PEERS, Peer
from fumehood.model.errors import InputError

_PACKAGES = "Lib/site-packages" if sys.platform == "win32" else "lib*/python3*/*-packages"


class Installed(NamedTuple):
    peer: Peer
    version: str
    beside: tuple[str, ...]
    """Everything in its environment, each as name==version, so that it gets the same dependencies inside."""
    rules: Path | None


def find_peers(names: Sequence[str], host: Host) -> list[Installed]:
    return [_find(peer, host) for peer in dict.fromkeys(map(_named, names))]


def _named(name: str) -> Peer:
    for peer in PEERS:
        if name in (peer.name, peer.program):
            return peer
    raise InputError(f"{name!r} is no known baseline: choose from {', '.join(peer.name for peer in PEERS)}")


def _find(peer: Peer, host: Host) -> Installed:
    program = host.find(peer.program)
    for prefix in (*([program.resolve().parent.parent] if program else ()), Path(sys.prefix)):
        folders = [str(folder) for folder in sorted(prefix.glob(_PACKAGES))]
        versions = {one.name.lower().replace("_", "-"): one.version for one in distributions(path=folders) if one.name}
        if peer.name in versions:
            pins = tuple(f"{name}=={version}" for name, version in sorted(versions.items()))
            return Installed(peer, versions[peer.name], pins, _rules(peer))
    problem = f"{peer.name} is not installed" + (f" in the environment of {program}" if program else "")
    raise InputError(f"{problem}: run `uv tool install {peer.name}`, and put `{peer.program}` on your PATH")


def _rules(peer: Peer) -> Path | None:
    if not peer.rules_variable:
        return None
    if not os.path.isdir(folder := os.environ.get(peer.rules_variable, "")):
        raise InputError(f"{peer.name} comes without rules: set {peer.rules_variable} to a folder of them")
    return Path(folder).resolve()
