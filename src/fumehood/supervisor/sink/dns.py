"""Every name exists, and has an address of its own, so that a later connection tells which name was meant."""

import ipaddress

from dnslib import AAAA, MX, QTYPE, RCODE, RR, TXT, A, DNSRecord

from fumehood.model.base import untrusted
from fumehood.model.sensed import DnsQuery

# Public in form, or a guard against request forgery would refuse them. In the chamber every address is local.
_FOUR, _SIX = "44.128", ipaddress.IPv6Address("2e00:85a3::10")
_NETWORKS, _FIRST, _PER_NETWORK = 256, 11, 240
_HEADER_BYTES = 12
_EMPTY_EDNS_BYTES = 11
_TTL = 300


class Resolver:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._names: dict[str, str] = {}

    def host(self, address: str) -> str:
        """The name that was given this address, else the address."""
        return self._names.get(address, address)

    def _addresses(self, name: str) -> tuple[str, str]:
        number = self._numbers.setdefault(name, len(self._numbers))
        four = f"{_FOUR}.{number // _PER_NETWORK % _NETWORKS}.{number % _PER_NETWORK + _FIRST}"
        six = str(_SIX + number)
        for address in (four, six):
            # Addresses run out and are used again. One with two names belongs to neither.
            self._names[address] = name if self._names.get(address, name) == name else address
        return four, six

    def answer(self, packet: bytes) -> tuple[DnsQuery, bytes] | None:
        """The query and its reply, or None if the packet is not DNS."""
        try:
            request = DNSRecord.parse(packet)
            question = request.questions[0]
            labels: tuple[bytes, ...] = question.qname.label
            name = untrusted(b".".join(labels))
            four, six = self._addresses(name.lower())
            reply = request.reply()
            if question.qtype == QTYPE.PTR:
                reply.header.rcode = RCODE.NXDOMAIN
            records = {QTYPE.A: A(four), QTYPE.AAAA: AAAA(six), QTYPE.MX: MX(question.qname), QTYPE.TXT: TXT("ok")}
            if question.qtype in records:
                reply.add_answer(RR(question.qname, question.qtype, rdata=records[question.qtype], ttl=_TTL))
            rest = packet[_HEADER_BYTES + sum(len(label) + 1 for label in labels) + 5 :]
            extra = rest if len(rest) > _EMPTY_EDNS_BYTES else b""
            return DnsQuery(name=name, record=str(QTYPE.get(question.qtype)), extra=extra), bytes(reply.pack())
        except Exception:  # dnslib raises many kinds on bad input, and the caller records the bytes all the same.
            return None
