"""A batch's folder: a report for each target, and a ledger of what each report answers."""

import contextlib
import errno
import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Self

from fumehood.host.portability import rename
from fumehood.host.scratch import for_owner, make_private_folder
from fumehood.model.errors import DiskError, FumehoodError, InputError, NewerFormatError
from fumehood.model.formats import read_document
from fumehood.model.report import Report
from fumehood.model.sheet import RESULTS, Row
from fumehood.render.json import render_json

LEDGER = "ledger.sqlite"
_PARTIAL = ".partial"
_FORMAT = 1
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_TABLES = f"""
    CREATE TABLE IF NOT EXISTS targets (
        name TEXT PRIMARY KEY, subject TEXT, position INT, key TEXT, rank INT, row TEXT
    );
    CREATE INDEX IF NOT EXISTS subjects ON targets (subject);
    CREATE TEMP TABLE changes (rank INT, row TEXT);
    PRAGMA user_version = {_FORMAT};
"""


class Record(NamedTuple):
    name: str
    subject: str
    key: str
    """A digest of all that was asked: the target's content, the options and the version of Fumehood."""
    row: Row


class Results:
    """A target that has left the list has no position. Its report stays, and serves if it comes back."""

    def __init__(self, folder: Path, *, to_write: bool) -> None:
        self.folder = folder
        path = folder / LEDGER
        if not (to_write or os.path.isfile(path)):
            raise InputError(f"{folder} has no {LEDGER}, so it holds no batch: give the --output of an earlier one")
        if os.path.islink(path):
            raise InputError(f"{path} is a link: delete it, or give another folder")
        try:
            if to_write:
                make_private_folder(folder)
                path.touch(0o600)
                with contextlib.suppress(PermissionError):
                    path.chmod(0o600)
            self._ledger = sqlite3.connect(path, timeout=0.5)
            self._ledger.execute("PRAGMA locking_mode = EXCLUSIVE")
            if (version := self._ledger.execute("PRAGMA user_version").fetchone()[0]) > _FORMAT:
                self._ledger.close()
                raise NewerFormatError(path, version)
            self._ledger.executescript(_TABLES if to_write else "SELECT 1 FROM targets LIMIT 1")
        except OSError as error:
            if error.errno in _NO_ROOM:
                raise _full(folder, error.strerror) from error
            raise InputError(f"cannot write to {folder} ({error.strerror}): give another folder") from error
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise InputError(f"another batch is using {folder}: wait for it, or give another folder") from error
            # Out of room, SQLite may also fail to make or to write its journal.
            cannot_write = error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
            if cannot_write or not shutil.disk_usage(folder).free:
                raise _full(folder, error) from error
            raise InputError(f"cannot use {path} ({error}): if it is damaged, delete it and scan anew") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self._ledger.close()
        if isinstance(error, sqlite3.Error):
            raise FumehoodError(f"cannot keep {self.folder / LEDGER} ({error}): make room, and resume") from error

    def enlist(self, targets: Iterable[tuple[str, str]], *, afresh: bool) -> int:
        """Take each one's name and subject, and return how many there are."""
        with self._ledger:
            self._ledger.execute("DELETE FROM targets" if afresh else "UPDATE targets SET position = NULL")
            return self._ledger.executemany(
                "INSERT INTO targets (name, subject, position) VALUES (:name, :subject, :at) "
                "ON CONFLICT (name) DO UPDATE SET subject = :subject, position = :at",
                ({"name": name, "subject": ascii(subject), "at": at} for at, (name, subject) in enumerate(targets)),
            ).rowcount

    def record(self, name: str, key: str, row: Row) -> None:
        with self._ledger:
            values = (key, RESULTS.index(row.verdict), row.model_dump_json(), name)
            self._ledger.execute("UPDATE targets SET key = ?, rank = ?, row = ? WHERE name = ?", values)

    def find(self, name: str) -> Record | None:
        return next(self._records("AND name = ?", name), None)

    def of_subject(self, subject: str) -> Iterator[Record]:
        return self._records("AND subject = ? ORDER BY position", subject)

    def records(self) -> Iterator[Record]:
        """The worst first, and then in the list's order."""
        return self._records("ORDER BY rank, position")

    def _records(self, clause: str, *values: str) -> Iterator[Record]:
        query = f"SELECT name, subject, key, row FROM targets WHERE position NOT NULL AND row NOT NULL {clause}"
        for name, subject, key, row in self._ledger.execute(query, values):
            yield Record(name, subject, key, self._row(row))

    def _row(self, text: str) -> Row:
        try:
            return Row.model_validate_json(text)
        except ValueError as error:
            problem = "is damaged, or from a newer Fumehood: upgrade, or delete it and scan anew"
            raise InputError(f"{self.folder / LEDGER} {problem}") from error

    def rows(self) -> Iterator[Row]:
        return (one.row for one in self.records())

    def note_changes(self, rows: Iterable[Row]) -> None:
        with self._ledger:
            ranked = ((not (one.since and one.since.adds_power), one.model_dump_json()) for one in rows)
            self._ledger.executemany("INSERT INTO changes VALUES (?, ?)", ranked)

    def changes(self) -> Iterator[Row]:
        found = self._ledger.execute("SELECT row FROM changes ORDER BY rank, rowid")
        return (Row.model_validate_json(row) for (row,) in found)

    def report(self, record: Record) -> Report | None:
        """None unless the file is sound, and is the one that the record speaks of."""
        with contextlib.suppress(OSError, ValueError):
            path = self.folder / Path(record.row.report).name
            report = read_document(Report, path.read_bytes(), str(path))
            return report if report.id == record.row.scan else None
        return None

    def write_report(self, name: str, report: Report) -> None:
        self.write(name, [render_json(report)])

    def write(self, name: str, pieces: Iterable[str]) -> None:
        """Whole or not at all, and never through a link."""
        partial, path = self.folder / _PARTIAL, self.folder / name
        self.remove(_PARTIAL)
        try:
            with open(partial, "x", encoding="utf-8", newline="", opener=for_owner) as file:
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            rename(partial, path)
        except OSError as error:
            self.remove(_PARTIAL)
            if error.errno in _NO_ROOM:
                raise _full(path, error.strerror) from error
            raise FumehoodError(f"cannot write {path} ({error.strerror}): mend that, and resume") from error

    def remove(self, name: str) -> None:
        with contextlib.suppress(OSError):
            (self.folder / name).unlink()


def _full(place: Path, cause: object) -> DiskError:
    return DiskError(f"cannot write to {place} ({cause}): make room, and run the same command to resume")
