"""Past scans: a folder each, which appears whole or not at all."""

import contextlib
import errno
import gzip
import os
import re
import stat
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from fumehood.host.cache import cache_folder, store_folder
from fumehood.host.portability import is_link, rename
from fumehood.host.scratch import for_owner, make_private_folder, scratch_folder, sweep, temporary_places
from fumehood.model.errors import DiskError, InputError
from fumehood.model.evidence import StoredEvidence
from fumehood.model.formats import read_document
from fumehood.model.report import Report

_REPORT, _EVIDENCE = "report.json", "evidence.json.gz"
_Document = TypeVar("_Document", Report, StoredEvidence)
Stored = tuple[Report, StoredEvidence]


def packed(evidence: StoredEvidence) -> bytes:
    return gzip.compress(evidence.model_dump_json().encode(), compresslevel=3)


class UnstoredError(DiskError):
    """A scan ended, and could not be stored. It holds the report, so that this need not be lost."""

    report: Report
    evidence: StoredEvidence | None = None


class Store:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or store_folder()

    def save(self, report: Report, evidence: StoredEvidence) -> None:
        try:
            self.save_packed(report, packed(evidence))
        except UnstoredError as error:
            error.evidence = evidence
            raise

    def save_packed(self, report: Report, evidence: bytes) -> None:
        try:
            make_private_folder(self.folder)
            with scratch_folder(self.folder) as partial:
                _write(partial / _EVIDENCE, evidence)
                _write(partial / _REPORT, report.model_dump_json().encode())
                rename(partial, self.folder / report.id)
        except OSError as error:
            problem = f"it could not be stored in {self.folder} ({error.strerror}): make room, or set FUMEHOOD_HOME"
            unstored = UnstoredError(f"the verdict is {report.verdict}, but {problem}")
            unstored.report = report
            raise unstored from error

    def inventory(self) -> Iterator[tuple[float, str, int]]:
        """When each scan was stored, its id and its size. A folder that holds anything else is not just a scan."""
        for name in self.ids():
            with contextlib.suppress(OSError):
                if is_link((folder := self.folder / name).lstat()) or {*os.listdir(folder)} != {_REPORT, _EVIDENCE}:
                    continue
                files = [(folder / file).lstat() for file in (_REPORT, _EVIDENCE)]
                if all(stat.S_ISREG(one.st_mode) for one in files):
                    yield files[0].st_mtime, name, sum(one.st_size for one in files)

    def remove(self, name: str) -> None:
        """It goes as it came, all at once. `name` is a whole id."""
        try:
            with scratch_folder(self.folder) as discarded:
                rename(self.folder / name, discarded / name)
        except FileNotFoundError:
            pass
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            for file in (_REPORT, _EVIDENCE):  # On a full disk, even the means to do that cannot be had.
                (self.folder / name / file).unlink()
            (self.folder / name).rmdir()

    def ids(self) -> list[str]:
        try:
            return sorted(name for name in os.listdir(self.folder) if re.fullmatch("[0-9a-f]+", name))
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise InputError(f"cannot read the store {self.folder} ({error.strerror}): set FUMEHOOD_HOME") from error

    def report(self, prefix: str) -> Report:
        return self._read(prefix, _REPORT, Report, bytes)

    def evidence(self, prefix: str) -> StoredEvidence:
        return self._read(prefix, _EVIDENCE, StoredEvidence, gzip.decompress)

    def load(self, name: str) -> Stored:
        report = self.report(name)
        return report, self.evidence(report.id)

    def history(self) -> tuple[list[Report], list[InputError]]:
        """The reports, newest first, and what is wrong with each one that cannot be read."""
        try:
            names = self.ids()
        except InputError as error:
            return [], [error]
        reports, errors = [], []
        for name in names:
            try:
                reports.append(self.report(name))
            except InputError as error:
                errors.append(error)
        return sorted(reports, key=lambda report: report.started, reverse=True), errors

    def evidence_file(self, name: str) -> Path | None:
        """`name` is a whole id."""
        path = self.folder / name / _EVIDENCE
        return path if name in self.ids() and path.exists() else None

    def _read(self, prefix: str, name: str, kind: type[_Document], unpack: Callable[[bytes], bytes]) -> _Document:
        is_whole = re.fullmatch("[0-9a-f]+", prefix) and os.path.exists(self.folder / prefix)
        matches = [prefix] if is_whole else [one for one in self.ids() if prefix and one.startswith(prefix)]
        if len(matches) != 1:
            problem = "fits several scans: give more of it" if matches else "is no stored scan: see `fumehood list`"
            raise InputError(f"{prefix!r} {problem}")
        path = self.folder / matches[0] / name
        try:
            return read_document(kind, unpack(path.read_bytes()), f"scan {matches[0]}")
        except (OSError, EOFError, ValueError, zlib.error) as error:
            raise InputError(f"{path} is damaged: scan the target again") from error


def sweep_leftovers(store: Store, *, dry_run: bool = False) -> list[int]:
    """Remove what killed processes left in any of Fumehood's folders, and return the size of each thing."""
    places = dict.fromkeys((store.folder, cache_folder(), *temporary_places()))
    return [size for place in places for size in sweep(place, dry_run=dry_run)]


def _write(path: Path, content: bytes) -> None:
    with open(path, "wb", opener=for_owner) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
