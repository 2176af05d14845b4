"""One release may have a different wheel for each system, and the chamber runs only one of them."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from fumehood.host.cache import Cache
from fumehood.intake.ecosystems.installing import OTHER_SYSTEMS, READ_IT_YOURSELF
from fumehood.intake.ecosystems.pypi.manifest import canonical
from fumehood.intake.ecosystems.pypi.registry import PythonIndex
from fumehood.intake.ecosystems.pypi.simple_pages import Listed
from fumehood.intake.ecosystems.registries import Release
from fumehood.intake.files import ARCHIVE_ERRORS, archive_members
from fumehood.model import limits
from fumehood.model.base import some
from fumehood.model.errors import RegistryError
from fumehood.model.withheld import Withheld, withheld

_CODE = re.compile(r"(?i)\.(?:py[wc]?|pth|[cm]?js|sh|ps1|bat|cmd|vbs)$|\.dist-info/entry_points\.txt$|\.data/scripts/")
_COMPILED = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm")
_SYSTEMS = ("macosx", "win", "linux", "any")
_MOST_BYTES = 200 << 20
_AT_ONCE = 8


class Contents(NamedTuple):
    code: dict[str, str]
    """The name of each file that an interpreter runs, and of each dependency, by its digest."""
    is_compiled: bool


class Wheels:
    def __init__(self, index: PythonIndex, cache: Cache) -> None:
        self._index = index
        self._cache = cache

    def gaps(self, pins: Iterable[str], judged: Collection[str]) -> Iterator[Withheld]:
        """A dependency that is compiled for us too is an ordinary one, and the rest of its builds are only named."""
        compiled = []
        for name, _, version in (pin.partition("@") for pin in pins):
            ours = self._index.release(name, version)
            others = [one for one in self._index.wheels(name, version) if one.filename != ours.filename]
            if not others:
                continue
            if name not in judged and not ours.filename.endswith("-any.whl") and self.read(ours).is_compiled:
                compiled.append(name)
            elif gap := self._compare(name, ours, others, is_judged=name in judged):
                yield gap
        if compiled:
            reason = f"only one compiled build was run of {some(compiled)}"
            yield withheld(OTHER_SYSTEMS, "compiled dependencies", reason, harmless=True)

    def is_compiled(self, name: str, version: str) -> bool:
        """Whether a release is machine code for other systems. One wheel tells."""
        return any(self.read(self._index.fetch(one)).is_compiled for one in self._index.wheels(name, version)[:1])

    def read(self, release: Release) -> Contents:
        if note := self._cache.recall("code in", release.digest):
            return Contents(*note.value)
        code, is_compiled = dict[str, str](), False
        with self._cache.open(release.digest) as file:
            try:
                for path, _, member in archive_members(file):
                    if (head := member.read(4)).startswith(_COMPILED) and not path.endswith((".py", ".pth")):
                        is_compiled = True
                    elif head and _CODE.search(path):
                        # A checkout on Windows changes the ends of lines, and nothing else.
                        text = (head + member.read(limits.MANIFEST_BYTES)).replace(b"\r\n", b"\n")
                        # The same text means more in a file that runs at every start.
                        code[hashlib.sha256(text).hexdigest() + ".pth" * path.endswith(".pth")] = path
            except ARCHIVE_ERRORS as error:
                raise RegistryError(f"{release.filename} is not a readable archive ({error})") from error
        needs = self._index.describe(release)
        for line in (*needs.requirements, *needs.unfetchable):
            if "extra ==" not in line:
                code[line if "://" in line else canonical(line)] = f"a dependency on {canonical(line)}"
        self._cache.remember([code, is_compiled], "code in", release.digest)
        return Contents(code, is_compiled)

    def _compare(self, name: str, release: Release, others: list[Listed], *, is_judged: bool) -> Withheld | None:
        ours, compiled = self.read(release), False
        is_wheel = release.filename.endswith(".whl")
        try:
            for filename, theirs in self._each(others if is_judged else _one_for_each_system(others)):
                compiled |= theirs.is_compiled
                # A build writes a few files of its own, so a source distribution never holds them all.
                paths = [path for digest, path in theirs.code.items() if digest not in ours.code]
                if paths := [path for path in paths if is_wheel or not path.endswith("/entry_points.txt")]:
                    reason = f"{filename} holds code that is not in the file that was run: {some(paths, 3)}"
                    is_ordinary = theirs.is_compiled and not (is_judged or is_wheel)
                    return withheld(
                        OTHER_SYSTEMS, name, reason, "" if is_ordinary else READ_IT_YOURSELF, harmless=is_ordinary
                    )
        except RegistryError as error:
            return withheld(
                OTHER_SYSTEMS, name, f"the other wheels of {name} could not be compared ({error})", READ_IT_YOURSELF
            )
        if compiled and is_judged and is_wheel and not ours.is_compiled:
            reason = f"the wheels of {name} for other systems hold compiled code, and the one that was run has none"
            return withheld(OTHER_SYSTEMS, name, reason, READ_IT_YOURSELF)
        return withheld(OTHER_SYSTEMS, name, f"only one build of {name} was run", harmless=True) if compiled else None

    def _each(self, wheels: list[Listed]) -> Iterator[tuple[str, Contents]]:
        """One for each system, and then the others for as long as their size allows."""
        first, size = _one_for_each_system(wheels), 0
        waiting = [*first, *(one for one in wheels if one not in first)]
        pool = ThreadPoolExecutor(_AT_ONCE)
        try:
            while waiting and size < _MOST_BYTES:
                batch, waiting = waiting[:_AT_ONCE], waiting[_AT_ONCE:]
                for release in pool.map(self._index.fetch, batch):
                    with self._cache.open(release.digest) as file:
                        size += file.seek(0, 2)
                    yield release.filename, self.read(release)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _one_for_each_system(wheels: list[Listed]) -> list[Listed]:
    found = {system: one for one in wheels for system in _SYSTEMS if system in one.filename.rpartition("-")[2]}
    return list(dict.fromkeys(found.values()))
