"""The instructions on the host that a config names or a document imports. Either may be a stranger's."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from fumehood.intake.ecosystems.table import manifest_names
from fumehood.intake.parts.context import IMPORTED, PROSE, named_files
from fumehood.intake.sources.entries import Entry, file_entry, missing
from fumehood.intake.sources.local.own_code import OwnCode, head_of, is_private
from fumehood.intake.sources.own_folders import is_shared
from fumehood.syntax.names import is_secret_name

_IMPORT = re.compile(r"(?<![^\s(])@((?:[^\s\\`)]|\\ ){1,300})")
_RULES_FILE = re.compile(r"\.[a-z]*(?:rules|hints)")
_COMMAND = re.compile(r".*/(?:commands?|prompts|agents?)/.+\.toml")
_RECORD = re.compile(r"(?i)auth|creds|account|history|settings|config|state|\.(?:jsonl|db|sqlite3?|log|pem|key)$")


class LoadedText:
    def __init__(self, code: OwnCode) -> None:
        self._code = code
        self._taken: set[str] = set()

    def document(self, name: str, path: Path) -> Iterator[Entry]:
        """It and all that it imports. `name` is its place in the copy."""
        return self._take([(name, path)], path.parent)

    def named_by(self, name: str, path: Path, settings: object) -> Iterator[Entry]:
        for named in named_files(settings):
            pattern = f"{named.path}/*.md" if os.path.isdir(os.path.expanduser(named.path)) else named.path
            meant = [*self._meant(pattern, name, path), *self._meant(pattern, "", self._code.base / "_")]
            yield from self._take(meant, path.parent)

    def _take(self, waiting: list[tuple[str, Path]], folder: Path) -> Iterator[Entry]:
        folder = Path(os.path.realpath(folder))
        for name, path in waiting:
            if name in self._taken:
                continue
            self._taken.add(name)
            if not self._may_take(real := Path(os.path.realpath(path)), name, folder):
                yield missing(name, "the agent loads it, but it may be a private file of yours: read it yourself")
                continue
            # Under its own name, a manifest would have its package installed without the package's code.
            is_only_text = Path(name).name in manifest_names()
            yield replace(file_entry(real, name + IMPORTED * is_only_text), borrowed=True)
            for written in _IMPORT.findall(head_of(real).decode(errors="replace")):
                spellings = dict.fromkeys((written.replace("\\ ", " "), written.rstrip(".,;:!?")))
                waiting += (one for spelled in spellings for one in self._meant(glob.escape(spelled), name, path))

    def _may_take(self, real: Path, name: str, folder: Path) -> bool:
        """Prose may lie anywhere. Other files must lie with the text that names it, and not be a client's record."""
        if not (self._code.is_users or self._code.is_near(real)):
            return False
        if _RULES_FILE.fullmatch(real.name):
            return True
        if real.suffix.lower() in PROSE or (_COMMAND.fullmatch(name) and real.suffix == ".toml"):
            return not is_private(real)
        is_beside = folder in real.parents and not is_shared(folder)
        is_record = is_private(real) or is_secret_name(real.stem) or _RECORD.search(real.name)
        return (is_beside or not self._code.is_users) and not is_record

    def _meant(self, pattern: str, name: str, path: Path) -> Iterator[tuple[str, Path]]:
        """The files that `pattern` means in the file `path`, whose place in the copy is `name`."""
        base = self._code.base
        whole = self._code.home / pattern[2:] if pattern.startswith("~/") else path.parent / pattern
        is_relative = not (pattern.startswith("~/") or os.path.isabs(pattern))
        # A stranger's text gets no search of the user's folders.
        if "\0" in pattern or not (self._code.is_users or base in Path(os.path.normpath(whole)).parents):
            return
        for found in map(Path, sorted(glob.glob(str(whole), recursive=True))):
            if not os.path.isfile(found):
                continue
            place = os.path.normpath(Path(name).parent / os.path.relpath(found, path.parent)) if is_relative else ".."
            if place.startswith(".."):
                found = Path(os.path.normpath(found))
                place = str(found.relative_to(base if base in found.parents else found.anchor))
            yield Path(place).as_posix(), found
