"""First inputs that are files: folders as JSON objects from path to content, archives, and executables' headers."""

import bz2
import contextlib
import gzip
import io
import json
import lzma
import re
import struct
import tarfile
import tomllib
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

from fuzzing import seeds

_FILE_NAME = re.compile(r"[\w./-]*\.[a-z]\w*")


def _parsed(content: Any) -> Any:
    for parse in (json.loads, tomllib.loads) if isinstance(content, str) else ():
        with contextlib.suppress(ValueError):
            return parse(content) or content
    return content


def folders(tests: str, usual: Sequence[str], patterns: Sequence[str]) -> Iterator[bytes]:
    """An object in the tests that is no folder is given one of the `usual` paths."""
    for number, one in enumerate(seeds.objects(tests)):
        is_folder = any(map(_FILE_NAME.fullmatch, one))
        files = {path: _parsed(one[path]) for path in one} if is_folder else {usual[number % len(usual)]: one}
        yield json.dumps(files, default=str).encode()
    for file in seeds.zoo(*patterns):
        path = "/".join(file.relative_to(seeds.ROOT / "zoo").parts[1:])
        yield json.dumps({path: _parsed(file.read_text())}, default=str).encode()


def archives() -> Iterator[bytes]:
    files = {"app/package.json": b'{"name": "app"}', "app/.env": b"API_KEY=k8Xq2mVt7RbN4wLp9ZcY\n", "app/é/a.md": b"#"}
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        for extra in ("__MACOSX/._a", "app-1.dist-info/WHEEL", "../out", "app/link"):
            with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
                for name, content in (files | {extra: b"package.json"}).items():
                    info = zipfile.ZipInfo(name)
                    info.external_attr = (0o120777 if name == "app/link" else 0o100644) << 16
                    archive.writestr(info, content, method)
            yield buffer.getvalue()
    for form in (tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT):
        for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.DIRTYPE, tarfile.FIFOTYPE, tarfile.GNUTYPE_SPARSE):
            with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w", format=form) as tar:
                for name, content in files.items():
                    member = tarfile.TarInfo(name)
                    member.size = len(content)
                    tar.addfile(member, io.BytesIO(content))
                member = tarfile.TarInfo(f"app/{'deep/' * 22}odd")
                member.type, member.linkname, member.pax_headers = kind, "app/.env", {"mtime": "1.5", "size": "0"}
                tar.addfile(member)
            yield (plain := buffer.getvalue().rstrip(b"\0") + bytes(1024))
        yield from (gzip.compress(plain, mtime=0), bz2.compress(plain), lzma.compress(plain))


def executables() -> Iterator[bytes]:
    contents = {3: b"/lib/ld-linux.so.2\0", 2: struct.pack("<2Q", 1, 1), 4: b"Go\0\0"}
    head = b"\x7fELF\2\1\1".ljust(16, b"\0") + struct.pack("<HHI3QI6H", 3, 62, 1, 4096, 64, 0, 0, 64, 56, 3, 0, 0, 0)
    table = (struct.pack("<I4xQ16xQ16x", kind, 232 + 32 * at, 32) for at, kind in enumerate(contents))
    yield b"".join((head, *table, *(one.ljust(32, b"\0") for one in contents.values())))
    yield b"MZ".ljust(60, b"\0") + struct.pack("<I4sH", 64, b"PE", 0x8664)
    yield from (magic.ljust(64, b"\0") for magic in (b"\xcf\xfa\xed\xfe\7", b"\xca\xfe\xba\xbe\0\0\0\2", b"\0asm\1"))
