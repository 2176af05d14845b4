"""Past scans: a folder each, which appears whole or not at all."""

import contextlib
import gzip
import os
import re
import shutil
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from fumehood.intake.host import store_folder
from fumehood.intake.systems import rename
from fumehood.model.errors import FumehoodError, InputError
from fumehood.model.evidence import Evidence
from fumehood.model.formats import read_document
from fumehood.model.report import Report

_REPORT, _EVIDENCE = "report.json", "evidence.json.gz"
_PARTIAL = ".partial-"
_ABANDONED_SECONDS = 3600
_Stored = TypeVar("_Stored", Report, Evidence)


def packed(evidence: Evidence) -> bytes:
    return gzip.compress(evidence.model_dump_json().encode(), compresslevel=3)


class Store:
    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder or store_folder()
        self._swept = False

    def save(self, report: Report, evidence: Evidence) -> None:
        self.save_packed(report, packed(evidence))

    def save_packed(self, report: Report, evidence: bytes) -> None:
        partial = None
        try:
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._sweep()
            partial = Path(tempfile.mkdtemp(prefix=_PARTIAL, dir=self._folder))
            _write(partial / _EVIDENCE, evidence)
            _write(partial / _REPORT, report.model_dump_json().encode())
            rename(partial, self._folder / report.id)
        except OSError as error:
            problem = f"it could not be stored in {self._folder} ({error.strerror}): make room, or set FUMEHOOD_HOME"
            raise FumehoodError(f"the verdict is {report.verdict}, but {problem}") from error
        finally:
            if partial:
                shutil.rmtree(partial, ignore_errors=True)

    def ids(self) -> list[str]:
        return sorted(path.name for path in self._folder.glob("*") if re.fullmatch("[0-9a-f]+", path.name))

    def report(self, prefix: str) -> Report:
        return self._load(prefix, _REPORT, Report, bytes)

    def evidence(self, prefix: str) -> Evidence:
        return self._load(prefix, _EVIDENCE, Evidence, gzip.decompress)

    def evidence_file(self, name: str) -> Path | None:
        """`name` is a whole id."""
        path = self._folder / name / _EVIDENCE
        return path if name in self.ids() and path.exists() else None

    def _load(self, prefix: str, name: str, kind: type[_Stored], unpack: Callable[[bytes], bytes]) -> _Stored:
        is_whole = re.fullmatch("[0-9a-f]+", prefix) and os.path.exists(self._folder / prefix)
        matches = [prefix] if is_whole else [one for one in self.ids() if prefix and one.startswith(prefix)]
        if len(matches) != 1:
            problem = "fits several scans: give more of it" if matches else "is no stored scan: see `fumehood list`"
            raise InputError(f"{prefix!r} {problem}")
        path = self._folder / matches[0] / name
        try:
            return read_document(kind, unpack(path.read_bytes()), f"scan {matches[0]}")
        except (OSError, EOFError, ValueError, zlib.error) as error:
            raise InputError(f"{path} is damaged: scan the target again") from error

    def _sweep(self) -> None:
        """Remove what a killed process left half written. Only once, since a batch saves very many scans."""
        if self._swept:
            return
        self._swept = True
        for path in self._folder.glob(f"{_PARTIAL}*"):
            with contextlib.suppress(OSError):
                if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(path)


def _write(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
