import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fumehood.intake.files import Files
from fumehood.intake.parts.executables import read_binary
from tests.support.compiled import compile_c


def read(content):
    files = Files("")
    files.contents["a"] = content
    return read_binary(files, "a")


def elf(machine, *, width=2, order=1, system=0, kind=2):
    ident = b"\x7fELF" + bytes((width, order, 1, system)) + bytes(8)
    return ident + struct.pack("<>"[order - 1] + "HH", kind, machine) + bytes(44)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (elf(62), "for Linux on x86_64 (ELF), and the chamber runs Linux on aarch64"),
        (elf(40, width=1), "for Linux on arm (32-bit)"),
        (elf(183, width=1), "processor number 183 (32-bit)"),
        (elf(22, order=2), "s390x"),
        (elf(183, system=9), "for FreeBSD on aarch64"),
        (elf(183, kind=1), "an object file"),
        (elf(183)[:30], "a damaged ELF file"),
        (b"MZ" + bytes(58) + b"\x40\0\0\0PE\0\0\x64\xaa", "for Windows on arm64 (PE)"),
        (b"\xcf\xfa\xed\xfe\x0c\0\0\x01", "for macOS on arm64 (Mach-O)"),
        (b"\xca\xfe\xba\xbe\0\0\0\2\1\0\0\7" + bytes(16) + b"\1\0\0\x0c", "macOS on x86_64 and arm64"),
        (b"\0asm\x0d\0\1\0", "a WebAssembly component"),
        (b"\0asm", "a damaged WebAssembly file"),
    ],
    ids=lambda one: one if isinstance(one, str) else "",
)
def test_what_the_chamber_cannot_run_is_named(content, reason):
    assert reason in read(content).why_not_on("aarch64")


def test_only_the_chamber_s_processor_counts():
    assert [read(one).why_not_on("aarch64") for one in (elf(183), b"\0asm\1\0\0\0")] == [None, None]


@pytest.mark.parametrize("content", [b"", b"MZ is a postcode", b"\xca\xfe\xba\xbe\0\0\0\x41", b"#!/bin/sh"])
def test_text_and_java_classes_are_not_compiled_programs(content):
    assert read(content) is None


@pytest.mark.parametrize(
    ("flag", "has_loader", "is_library"),
    [("-pie", True, False), ("-static", False, False), ("-static-pie", False, False), ("-shared", False, True)],
)
def test_how_it_was_linked(tmp_path, flag, has_loader, is_library):
    content = compile_c(tmp_path / "a", "int main() {}", "-fPIC", flag).read_bytes()
    binary = read(content)
    assert (bool(binary.loader), "shared library" in binary.flaw) == (has_loader, is_library)
    assert bool(binary.real_clock) != has_loader
    assert "damaged" in read(content[:1000]).flaw


@settings(max_examples=60, deadline=None)
@given(st.sampled_from([elf(62)[:8], b"MZ\0", b"\xca\xfe\xba\xbf\0\0\0\3"]), st.binary(min_size=60, max_size=200))
def test_no_header_raises(start, rest):
    assert read(start + rest).format
