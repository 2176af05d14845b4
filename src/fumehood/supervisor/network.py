"""A network with no way out: every address is local, and every connection lands on the sink."""

import os
import socket
import struct
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pyroute2 import IPRoute
from pyroute2.nftables.expressions import genex, verdict
from pyroute2.nftables.main import NFTables

from fumehood.model.messages import SINK_DNS_PORT, SINK_TCP_PORT
from fumehood.supervisor import linux

OWN_ADDRESSES = ("192.0.2.23", "2001:db8:0:1::23")
RESOLVER = "192.0.2.1"

_LOOPBACK = {socket.AF_INET: (16, b"\x7f"), socket.AF_INET6: (24, bytes(15) + b"\x01")}
_NETLINK_NETFILTER = 12
_FOUR = ("iptables", OWN_ADDRESSES[0], "127.0.0.0/8", ("64.0.0.1/1", "128.0.0.1/1"))
_SIX = ("ip6tables", OWN_ADDRESSES[1], "::1/128", ("4000::1/1", "8000::1/1"))


def has_ipv6() -> bool:
    switch = Path("/proc/sys/net/ipv6/conf/lo/disable_ipv6")
    return os.path.exists("/proc/net/if_inet6") and not (switch.exists() and int(switch.read_text()))


def configure_aside(spares: Sequence[int]) -> Callable[[], None]:
    """Set the networks up in a child, while the supervisor goes on starting."""
    if (child := os.fork()) == 0:
        try:
            configure = _configure if _has_nftables() else _configure_by_programs
            configure()
            for spare in spares:
                linux.setns(spare)
                configure()
        except Exception as error:
            print(f"network set-up: {error}", file=sys.stderr, flush=True)
            os._exit(1)
        os._exit(0)

    def wait() -> None:
        if os.waitpid(child, 0)[1]:
            os._exit(1)

    return wait


def _has_nftables() -> bool:
    try:
        socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_NETFILTER).close()
    except OSError:
        return False
    return True


def _configure_by_programs() -> None:
    """For gVisor. It takes no routes, but its loopback answers for the whole of each of its networks."""
    for tables, own, loopback, halves in (_FOUR, _SIX)[: 1 + has_ipv6()]:
        rules = (
            f"-d {loopback} -j ACCEPT",
            f"-p udp --dport 53 -j REDIRECT --to-ports {SINK_DNS_PORT}",
            f"-p tcp -j REDIRECT --to-ports {SINK_TCP_PORT}",
        )
        addresses = (f"/bin/ip address add {address} dev lo" for address in (own, *halves))
        for command in (*addresses, *(f"/sbin/{tables}-legacy -t nat -A OUTPUT {rule}" for rule in rules)):
            done = subprocess.run(
                command.split(), env={"XTABLES_LOCKFILE": "/root/run/lock"}, capture_output=True, text=True
            )
            if done.returncode:
                raise OSError(f"there is no nftables, and `{command}` failed: {' '.join(done.stderr.split())}")


def _configure() -> None:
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
