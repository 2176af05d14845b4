"""A network with no way out: every address is local, and every connection lands on the sink."""

import os
import socket
import struct
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from fumehood.model.messages import SINK_DNS_PORT, SINK_TCP_PORT
from fumehood.supervisor import linux

OWN_ADDRESSES = ("192.0.2.23", "2001:db8:0:1::23")
RESOLVER = "192.0.2.1"

_LOOPBACK = {socket.AF_INET: (16, b"\x7f"), socket.AF_INET6: (24, bytes(15) + b"\x01")}


def has_ipv6() -> bool:
    switch = Path("/proc/sys/net/ipv6/conf/lo/disable_ipv6")
    return os.path.exists("/proc/net/if_inet6") and not (switch.exists() and int(switch.read_text()))


def configure_aside(spares: Sequence[int]) -> Callable[[], None]:
    """Set the networks up in a child, which hides pyroute2's slow import and returns its memory afterwards."""
    if (child := os.fork()) == 0:
        try:
            _configure()
            for spare in spares:
                linux.setns(spare)
                _configure()
        except Exception as error:
            print(f"network set-up (nftables): {error}", file=sys.stderr, flush=True)
            os._exit(1)
        os._exit(0)

    def wait() -> None:
        if os.waitpid(child, 0)[1]:
            os._exit(1)

    return wait


def _configure() -> None:
    from pyroute2 import IPRoute

    families = (socket.AF_INET, socket.AF_INET6) if has_ipv6() else (socket.AF_INET,)
    with IPRoute() as routes:
        routes.link("set", index=1, state="up")
        for family, address, length, everything in zip(
            families, OWN_ADDRESSES, (32, 128), ("0.0.0.0/0", "::/0"), strict=False
        ):
            routes.addr("add", index=1, address=address, prefixlen=length)
            routes.route("add", dst=everything, oif=1, type="local", table=255, scope="host", family=family)
    for family in families:
        _redirect(family)


def _redirect(family: socket.AddressFamily) -> None:
    from pyroute2.nftables.expressions import genex, verdict
    from pyroute2.nftables.main import NFTables

    def value(data: bytes) -> dict[str, Any]:
        return {"attrs": [("NFTA_DATA_VALUE", data)]}

    def equals(data: bytes) -> Any:
        return genex("cmp", {"sreg": 1, "op": 0, "data": value(data)})

    def header(layer: int, offset: int, data: bytes) -> list[Any]:
        return [genex("payload", {"dreg": 1, "base": layer, "offset": offset, "len": len(data)}), equals(data)]

    def protocol(number: int) -> list[Any]:
        return [genex("meta", {"dreg": 1, "key": 16}), equals(bytes([number]))]

    def to(port: int) -> list[Any]:
        load = genex("immediate", {"dreg": 1, "data": value(struct.pack("!H", port))})
        return [load, genex("redir", {"reg_proto_min": 1})]

    rules = (
        (header(1, *_LOOPBACK[family]), verdict(1)),
        (protocol(socket.IPPROTO_UDP), header(2, 2, struct.pack("!H", 53)), to(SINK_DNS_PORT)),
        (protocol(socket.IPPROTO_TCP), to(SINK_TCP_PORT)),
    )
    with NFTables(nfgen_family=int(family)) as tables:
        tables.table("add", name="nat")
        tables.chain("add", table="nat", name="output", hook="output", type="nat", policy=1)
        for rule in rules:
            tables.rule("add", table="nat", chain="output", expressions=rule)
