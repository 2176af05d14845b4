"""The accept file: findings that the user lets pass, each for a reason."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from fumehood.apps.ci.repository import root_of
from fumehood.host.portability import is_link
from fumehood.intake.sources.addresses import ARCHIVE_ENDING, Address
from fumehood.intake.sources.entries import Entry
from fumehood.intake.sources.local.config_file import config_entries
from fumehood.intake.sources.local.installed import installed_entries
from fumehood.intake.sources.own_folders import is_shared
from fumehood.intake.sources.single_file import SKILL_FOLDERS
from fumehood.intake.target import Installed, Target, parse_target
from fumehood.model.errors import InputError, NewerFormatError
from fumehood.model.report import Acceptance, IdleAcceptance, Report
from fumehood.syntax.data import parse_toml
from fumehood.syntax.text import decode

_FINGERPRINT = re.compile(r"[a-z_]+:[0-9a-f]{24}")
_FORMAT = 1
_LARGEST = 1 << 20
_MOST_LINKS = 64


def read_acceptances(path: Path, targets: Iterable[str]) -> tuple[Acceptance, ...]:
    """Call it before the scans, with every target that the file will apply to."""
    try:
        path = path.expanduser()
        with path.open("rb") as file:
            content = file.read(_LARGEST + 1)
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"cannot read the accept file {path} ({cause}): an empty file will do to begin") from error
    for target in map(parse_target, targets):
        if _is_controlled_by(path, target):
            raise InputError(
                f"the accept file {path} is inside {target.text}, or linked from there, and what is scanned cannot "
                "accept its own findings: keep the file elsewhere"
            )
    if len(content) > _LARGEST:
        raise InputError(f"{path} is over 1 MiB, too large for an accept file: give one of [[accept]] tables")
    return parse_acceptances(content, str(path))


def parse_acceptances(content: bytes, label: str) -> tuple[Acceptance, ...]:
    try:
        document = parse_toml(decode(content), label)
    except InputError as error:
        raise InputError(f"{error}, and see `fumehood scan --help` for an entry") from error
    version, entries = document.pop("format_version", _FORMAT), document.pop("accept", [])
    if isinstance(version, int) and version > _FORMAT:
        raise NewerFormatError(label, version)
    is_tables = isinstance(entries, list) and all(isinstance(one, dict) for one in entries)
    if document or version != _FORMAT or not is_tables:
        raise InputError(f"{label} may hold only [[accept]] tables: see `fumehood scan --help` for one")
    found: dict[str, Acceptance] = {}
    for number, entry in enumerate(entries, 1):
        one = _entry(entry, where := f"{label}, entry {number}")
        if found.setdefault(one.fingerprint, one) is not one:
            raise InputError(f"{where} repeats {one.fingerprint}: keep one of the two")
    return tuple(found.values())


def _entry(entry: dict[str, Any], where: str) -> Acceptance:
    # A misspelt `expires` would otherwise accept for good.
    if unknown := sorted(entry.keys() - Acceptance.model_fields.keys()):
        raise InputError(f"{where} has the unknown key {unknown[0]!r}: use fingerprint, reason and expires")
    fingerprint, reason, expires = (entry.get(key) for key in ("fingerprint", "reason", "expires"))
    if not isinstance(fingerprint, str) or not _FINGERPRINT.fullmatch(fingerprint.strip()):
        raise InputError(f"{where} needs a finding's whole fingerprint: copy it from `fumehood show ID`")
    if not isinstance(reason, str) or not reason.strip():
        raise InputError(f"{where} has no reason: say why this finding may pass")
    if isinstance(expires, str):
        with contextlib.suppress(ValueError):
            expires = date.fromisoformat(expires.strip())
    if expires is not None and type(expires) is not date:
        raise InputError(f"{where} expires on {expires}, which is no plain date: write it as YYYY-MM-DD")
    return Acceptance(fingerprint=fingerprint.strip(), reason=" ".join(reason.split()), expires=expires)


def with_acceptances(report: Report, acceptances: Sequence[Acceptance], today: date | None = None) -> Report:
    """The findings stay, and so do the verdict and the coverage: only the exit code heeds the mark."""
    today = today or datetime.now(UTC).date()
    live = {one.fingerprint: one for one in acceptances if not one.expires or today <= one.expires}
    seen = {one.fingerprint for one in report.findings}
    idle = (
        IdleAcceptance(**one.model_dump(), because="unused" if one.fingerprint in live else "expired")
        for one in acceptances
        if one.fingerprint not in live or one.fingerprint not in seen
    )
    findings = (one.model_copy(update={"accepted": live.get(one.fingerprint)}) for one in report.findings)
    return report.model_copy(update={"findings": tuple(findings), "idle_acceptances": tuple(idle)})


def _is_controlled_by(file: Path, target: Target) -> bool:
    """Whether the target could have written the file, or chosen where its path leads.

    Places are compared by identity, since one folder can have many spellings.
    """
    status, roots = file.stat(), {root for root in (*_roots(target), *_further_roots(target)) if root.exists()}
    above = [*(link.parent for link in _links(file)), Path(os.path.realpath(file))]
    holders = {holder for place in above for holder in (place, *place.parents) if holder.exists()}
    if any(holder.samefile(root) for holder in holders for root in roots):
        return True
    return status.st_nlink > 1 and any(os.path.samestat(status, one) for root in roots for one in _contents(root))


def _roots(target: Target) -> list[Path]:
    place = target.place
    if isinstance(place, Installed):
        return [] if is_shared(Path.cwd()) else [Path.cwd()]
    if isinstance(place, Address) and place.url.startswith("file:"):
        place = place.on_disk
    if not isinstance(place, Path):
        return []
    root = root_of(place)
    # From among the user's other things, a lone skill takes only what looks like a skill's.
    return [place, *(root / name for name in SKILL_FOLDERS)] if root != place and is_shared(root) else [root]


def _further_roots(target: Target) -> Iterator[Path]:
    """The code that a config starts, and what is installed, lie in folders of their own."""
    for source in (entry.source for entry in _named(target) if entry.source):
        yield source if is_shared(source.parent) else source.parent


def _named(target: Target) -> Iterable[Entry]:
    if isinstance(place := target.place, Installed):
        return installed_entries()
    if isinstance(place, Path) and place.is_file() and not ARCHIVE_ENDING.search(place.name):
        with contextlib.suppress(InputError):  # It is no config.
            return config_entries(place)
    return ()


def _links(path: Path) -> Iterator[Path]:
    """Each link that is followed on the way to it, under the real name of its folder."""
    pending = [path.absolute()]
    for _ in range(_MOST_LINKS):
        if not pending:
            return
        way = pending.pop()
        for step in (way, *way.parents):
            if os.path.lexists(step) and is_link(step.lstat()):
                yield (link := Path(os.path.realpath(step.parent), step.name))
                pending.append(link.parent / os.readlink(link))


def _contents(root: Path) -> Iterator[os.stat_result]:
    yield root.stat()
    for folder, _, names in os.walk(root):
        for name in names:
            with contextlib.suppress(OSError):
                yield Path(folder, name).lstat()
