"""The few facts of an ELF file that decide whether, and how, it runs."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from fumehood.intake.files import Window
from fumehood.model.base import untrusted
from fumehood.model.binary import Binary

ELF = b"\x7fELF"
_EXECUTABLE, _SHARED = 2, 3
_DYNAMIC, _INTERPRETER, _NOTE = 2, 3, 4
_NEEDED, _FLAGS_1, _PIE = 1, 0x6FFFFFFB, 0x08000000
_MOST_SEGMENTS, _MOST_BYTES = 256, 1 << 16
_SYSTEMS = {0: "Linux", 3: "Linux", 1: "HP-UX", 2: "NetBSD", 6: "Solaris", 7: "AIX", 9: "FreeBSD", 12: "OpenBSD"}
# These leave the header's field at 0, and name themselves in a note.
_NOTED_SYSTEMS = ("NetBSD", "OpenBSD", "FreeBSD", "DragonFly", "Android")
# By processor, bits and byte order.
_MACHINES = {
    (3, 32, "<"): "i686 (32-bit)",
    (62, 64, "<"): "x86_64",
    (62, 32, "<"): "x32 (32-bit)",
    (40, 32, "<"): "arm (32-bit)",
    (183, 64, "<"): "aarch64",
    (243, 64, "<"): "riscv64",
    (21, 64, "<"): "ppc64le",
    (21, 64, ">"): "ppc64",
    (22, 64, ">"): "s390x",
    (8, 32, ">"): "mips (32-bit)",
    (8, 32, "<"): "mipsel (32-bit)",
    (258, 64, "<"): "loongarch64",
}
_NO_PROGRAMS = {1: "an object file, not a program: link it first", 4: "a core dump, not a program"}
_LIBRARY = "a shared library, not a program: scan a program that loads it"


class _Segment(NamedTuple):
    type: int
    content: bytes


def read_elf(read: Window) -> Binary:
    """Raises struct.error if the file ends too soon."""
    width, byte_order, _, abi = struct.unpack("4B", read(4, 4))
    if width not in (1, 2) or byte_order not in (1, 2):
        return Binary(format="ELF", flaw="a damaged ELF file: its class or byte order is unknown")
    order, word, bits = "<>"[byte_order - 1], "IQ"[width - 1], 32 * width
    form = struct.Struct(f"{order}HHI3{word}IHHH")
    kind, processor, _, entry, table, _, _, _, size, count = form.unpack(read(16, form.size))
    segments = list(_segments(read, order, bits, range(table, table + size * min(count, _MOST_SEGMENTS), size or 1)))
    loader = next((one.content.partition(b"\0")[0] for one in segments if one.type == _INTERPRETER), None)
    notes = b"".join(one.content for one in segments if one.type == _NOTE)
    dynamic = next((one.content for one in segments if one.type == _DYNAMIC), b"")
    tags = dict(struct.iter_unpack(f"{order}2{word}", dynamic[: len(dynamic) // 16 * 16]))
    flaw = ""
    if kind not in (_EXECUTABLE, _SHARED):
        flaw = _NO_PROGRAMS.get(kind, "an ELF file that is no program")
    elif kind == _SHARED and not (loader or tags.get(_FLAGS_1, 0) & _PIE) and (_NEEDED in tags or not entry):
        flaw = _LIBRARY
    noted = (name for name in _NOTED_SYSTEMS if f"{name}\0".encode() in notes)
    return Binary(
        format="ELF",
        system=next(noted, _SYSTEMS.get(abi, f"system number {abi}")),
        machine=_MACHINES.get((processor, bits, order), f"processor number {processor} ({bits}-bit)"),
        loader=untrusted(loader[:300]) if loader else None,
        flaw=flaw,
        real_clock="statically linked" if not loader else "written in Go" if b"Go\0\0" in notes else "",
    )


def _segments(read: Window, order: str, bits: int, places: range) -> Iterator[_Segment]:
    form = struct.Struct(order + ("I4xQ16xQ" if bits == 64 else "II8xI"))
    for place in places:
        kind, start, size = form.unpack(read(place, form.size))
        if size and not read(start + size - 1, 1):
            raise struct.error("a segment lies beyond the end")
        if kind in (_DYNAMIC, _INTERPRETER, _NOTE):
            yield _Segment(kind, read(start, min(size, _MOST_BYTES)))
