"""Compiled files: what each is for, by headers that may be cut short or lie, and how a module is started."""

import json
import struct
from collections.abc import Sequence
from typing import Any

from fumehood.intake.files import Files, Window
from fumehood.model.base import untrusted
from fumehood.model.marks import PROJECT
from fumehood.model.needs import PythonNeeds
from fumehood.model.parts import Binary
from fumehood.model.wasi import RUNNER, Bounds, Settings

_MACH_O = {b"\xcf\xfa\xed\xfe": "<", b"\xce\xfa\xed\xfe": "<", b"\xfe\xed\xfa\xcf": ">", b"\xfe\xed\xfa\xce": ">"}
_UNIVERSAL = (b"\xca\xfe\xba\xbe", b"\xca\xfe\xba\xbf")
# A Java class begins like a universal binary, and has its version where that has its number of processors.
_FIRST_JAVA_VERSION = 45
_APPLE_MACHINES = {7: "i386", 0x1000007: "x86_64", 12: "arm", 0x100000C: "arm64", 18: "ppc", 0x1000012: "ppc64"}
_WINDOWS_MACHINES = {0x14C: "x86", 0x8664: "x86_64", 0x1C4: "arm", 0xAA64: "arm64"}
_UNKNOWN = "an unknown processor"
_COMPONENT = "a WebAssembly component, and only core modules are run: build it for wasm32-wasip1 and scan that"

_PIE = 0x08000000
_MOST_SEGMENTS, _MOST_BYTES = 256, 1 << 16
_SYSTEMS = {0: "Linux", 3: "Linux", 1: "HP-UX", 2: "NetBSD", 6: "Solaris", 7: "AIX", 9: "FreeBSD", 12: "OpenBSD"}
# These leave the header's field at 0, and name themselves in a note.
_NOTED_SYSTEMS = ("NetBSD", "OpenBSD", "FreeBSD", "DragonFly", "Android")
# By processor, bits and byte order.
_ELF_MACHINES = {
    ("EM_386", 32, "<"): "i686 (32-bit)",
    ("EM_X86_64", 64, "<"): "x86_64",
    ("EM_X86_64", 32, "<"): "x32 (32-bit)",
    ("EM_ARM", 32, "<"): "arm (32-bit)",
    ("EM_AARCH64", 64, "<"): "aarch64",
    ("EM_RISCV", 64, "<"): "riscv64",
    ("EM_PPC64", 64, "<"): "ppc64le",
    ("EM_PPC64", 64, ">"): "ppc64",
    ("EM_S390", 64, ">"): "s390x",
    ("EM_MIPS", 32, ">"): "mips (32-bit)",
    ("EM_MIPS", 32, "<"): "mipsel (32-bit)",
    ("EM_LOONGARCH", 64, "<"): "loongarch64",
}
_NO_PROGRAMS = {"ET_REL": "an object file, not a program: link it first", "ET_CORE": "a core dump, not a program"}
_LIBRARY = "a shared library, not a program: scan a program that loads it"

RUNTIME = PythonNeeds(requirements=("wasmtime==49.0.0",))
BOUNDS = Bounds()
USUAL_PREOPENS = ((PROJECT, "/"),)
"""WASI has no working folder: relative paths start at the root."""


def compiled_format(head: bytes) -> str | None:
    magic = head[:4]
    if magic in _MACH_O or (magic in _UNIVERSAL and 0 < int.from_bytes(head[4:8]) < _FIRST_JAVA_VERSION):
        return "Mach-O"
    if head.startswith(b"MZ") and b"\0" in head[:64]:
        return "PE"
    return {b"\x7fELF": "ELF", b"\0asm": "WebAssembly"}.get(magic)


def read_binary(files: Files, path: str) -> Binary | None:
    """None if the file is not compiled."""
    read = files.window(path)
    if not (form := compiled_format(read(0, 64))):
        return None
    try:
        return {"ELF": _read_elf, "PE": _read_pe, "Mach-O": _read_mach_o, "WebAssembly": _read_wasm}[form](read)
    except struct.error:
        return Binary.model_validate({"format": form, "flaw": f"a damaged {form} file: its headers are cut short"})


def module_command(path: str, preopens: Sequence[tuple[str, str]], *, serves: bool) -> tuple[str, ...]:
    """Each folder is also given under its own name, which is how the explorer and the user's arguments call it."""
    both = dict.fromkeys((*preopens, *((folder, folder) for folder, _ in preopens)))
    settings = Settings(preopens=tuple(both), serves=serves, bounds=BOUNDS)
    return ("python3", "-I", RUNNER, json.dumps(settings.model_dump()), path)


def _read_elf(read: Window) -> Binary:
    """With pyelftools' structures alone: its `ELFFile` follows counts and section headers without bound."""
    from elftools.elf.enums import ENUM_E_MACHINE
    from elftools.elf.structs import ELFStructs

    width, byte_order, _, abi = struct.unpack("4B", read(4, 4))
    if width not in (1, 2) or byte_order not in (1, 2):
        return Binary(format="ELF", flaw="a damaged ELF file: its class or byte order is unknown")
    order, bits = "<>"[byte_order - 1], 32 * width
    forms = ELFStructs(little_endian=order == "<", elfclass=bits)
    forms.create_basic_structs()
    forms.create_advanced_structs()
    header = _parsed(forms.Elf_Ehdr, read, 0)
    segments = _segments(read, header, forms.Elf_Phdr)
    loader = next(iter(segments["PT_INTERP"]), b"").partition(b"\0")[0]
    notes, dynamic = b"".join(segments["PT_NOTE"]), next(iter(segments["PT_DYNAMIC"]), b"")
    size = forms.Elf_Dyn.sizeof()
    entries = (forms.Elf_Dyn.parse(dynamic[end - size : end]) for end in range(size, len(dynamic) + 1, size))
    tags = {entry.d_tag: entry.d_val for entry in entries}
    is_started_alone = loader or tags.get("DT_FLAGS_1", 0) & _PIE or (header.e_entry and "DT_NEEDED" not in tags)
    flaw = ""
    if header.e_type not in ("ET_EXEC", "ET_DYN"):
        flaw = _NO_PROGRAMS.get(header.e_type, "an ELF file that is no program")
    elif header.e_type == "ET_DYN" and not is_started_alone:
        flaw = _LIBRARY
    noted = (name for name in _NOTED_SYSTEMS if f"{name}\0".encode() in notes)
    processor = ENUM_E_MACHINE.get(header.e_machine, header.e_machine)
    return Binary(
        format="ELF",
        system=next(noted, _SYSTEMS.get(abi, f"system number {abi}")),
        machine=_ELF_MACHINES.get((header.e_machine, bits, order), f"processor number {processor} ({bits}-bit)"),
        loader=untrusted(loader[:300]) if loader else None,
        flaw=flaw,
        real_clock="statically linked" if not loader else "written in Go" if b"Go\0\0" in notes else "",
    )


def _segments(read: Window, header: Any, form: Any) -> dict[str, list[bytes]]:
    """The contents of those that tell how it is started, by type."""
    found: dict[str, list[bytes]] = {"PT_DYNAMIC": [], "PT_INTERP": [], "PT_NOTE": []}
    for number in range(min(header.e_phnum, _MOST_SEGMENTS) if header.e_phentsize else 0):
        segment = _parsed(form, read, header.e_phoff + number * header.e_phentsize)
        if segment.p_filesz and not read(segment.p_offset + segment.p_filesz - 1, 1):
            raise struct.error("a segment lies beyond the end")
        if segment.p_type in found:
            found[segment.p_type].append(read(segment.p_offset, min(segment.p_filesz, _MOST_BYTES)))
    return found


def _parsed(form: Any, read: Window, start: int) -> Any:
    if len(data := read(start, form.sizeof())) < form.sizeof():
        raise struct.error("a header lies beyond the end")
    return form.parse(data)


def _read_pe(read: Window) -> Binary:
    (start,) = struct.unpack("<I", read(60, 4))
    if read(start, 4) != b"PE\0\0":
        return Binary(format="PE", system="DOS", machine="x86")
    (machine,) = struct.unpack("<H", read(start + 4, 2))
    return Binary(format="PE", system="Windows", machine=_WINDOWS_MACHINES.get(machine, _UNKNOWN))


def _read_mach_o(read: Window) -> Binary:
    magic = read(0, 4)
    if magic in _MACH_O:
        places, order = [4], _MACH_O[magic]
    else:
        size = 20 if magic == _UNIVERSAL[0] else 32
        places, order = [8 + size * number for number in range(int.from_bytes(read(4, 4)))], ">"
    machines = (_APPLE_MACHINES.get(struct.unpack(f"{order}I", read(at, 4))[0], _UNKNOWN) for at in places)
    return Binary(format="Mach-O", system="macOS", machine=" and ".join(dict.fromkeys(machines)))


def _read_wasm(read: Window) -> Binary:
    """The rest is for wasmtime to check, in the chamber."""
    _, layer = struct.unpack("<HH", read(4, 4))
    return Binary(format="WebAssembly", flaw=_COMPONENT if layer == 1 else "")
