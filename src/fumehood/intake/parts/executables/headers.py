"""What a compiled file is for, from its headers. They may be cut short, or lie."""

import struct

from fumehood.intake.files import Files, Window
from fumehood.intake.parts.executables.elf import ELF, read_elf
from fumehood.model.binary import Binary

WASM = b"\0asm"
_MACH_O = {b"\xcf\xfa\xed\xfe": "<", b"\xce\xfa\xed\xfe": "<", b"\xfe\xed\xfa\xcf": ">", b"\xfe\xed\xfa\xce": ">"}
_UNIVERSAL = (b"\xca\xfe\xba\xbe", b"\xca\xfe\xba\xbf")
# A Java class begins like a universal binary, and has its version where that has its number of processors.
_FIRST_JAVA_VERSION = 45
_APPLE_MACHINES = {7: "i386", 0x1000007: "x86_64", 12: "arm", 0x100000C: "arm64", 18: "ppc", 0x1000012: "ppc64"}
_WINDOWS_MACHINES = {0x14C: "x86", 0x8664: "x86_64", 0x1C4: "arm", 0xAA64: "arm64"}
_UNKNOWN = "an unknown processor"
_COMPONENT = "a WebAssembly component, and only core modules are run: build it for wasm32-wasip1 and scan that"


def compiled_format(head: bytes) -> str | None:
    magic = head[:4]
    if magic in _MACH_O or (magic in _UNIVERSAL and 0 < int.from_bytes(head[4:8]) < _FIRST_JAVA_VERSION):
        return "Mach-O"
    if head.startswith(b"MZ") and b"\0" in head[:64]:
        return "PE"
    return {ELF: "ELF", WASM: "WebAssembly"}.get(magic)


def read_binary(files: Files, path: str) -> Binary | None:
    """None if the file is not compiled."""
    read = files.window(path)
    if not (form := compiled_format(read(0, 64))):
        return None
    try:
        return {"ELF": read_elf, "PE": _read_pe, "Mach-O": _read_mach_o, "WebAssembly": _read_wasm}[form](read)
    except struct.error:
        return Binary.model_validate({"format": form, "flaw": f"a damaged {form} file: its headers are cut short"})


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
