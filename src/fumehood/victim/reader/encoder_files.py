"""The encoder's pretrained files: where they lie, and how they get there. They are pinned by digest."""

import contextlib
import os
import shutil
import sys
import threading
from pathlib import Path

from fumehood.host.cache import Cache, cache_folder, digest_of
from fumehood.host.deadline import Deadline
from fumehood.host.portability import rename
from fumehood.host.scratch import scratch_folder
from fumehood.model.errors import DiskError, InputError, RegistryError

NAME = "sentence-transformers/all-MiniLM-L6-v2"
VARIABLE = "FUMEHOOD_ENCODER"
WEIGHTS, _VOCABULARY = "model.safetensors", "vocab.txt"
DIGESTS = {
    _VOCABULARY: "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
    WEIGHTS: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
}
NOTICE = "fetching the victim's encoder (91 MB), which is needed only once"
REMEDY = f"run `fumehood doctor` with a network, or set {VARIABLE} to a folder with its {' and '.join(DIGESTS)}"
INSTALLED = Path(sys.prefix, "share", "fumehood", "encoder")
"""Where a set-up may put them, for every user of that installation."""

_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_HUB = "https://huggingface.co"
_FETCH_SECONDS, _SECONDS_BETWEEN_TRIES = 900, 600


def folder() -> Path:
    if named := os.environ.get(VARIABLE):
        return Path(named).expanduser().absolute()
    return INSTALLED if _are_in(INSTALLED) else cache_folder() / "encoder"


def are_there() -> bool:
    return _are_in(folder())


def vocabulary(place: Path) -> dict[str, int]:
    return {piece: number for number, piece in enumerate((place / _VOCABULARY).read_text("utf-8").split("\n"))}


def provide(cache: Cache, cancel: threading.Event | None = None, *, insist: bool = False) -> str | None:
    """Check the files, and fetch those that are missing. Returns why that failed, if it did.

    A network that drops packets would cost every scan a long wait, so a failure stands for a while.
    """
    place = folder()
    wanting = [name for name in DIGESTS if not _is_right(place / name, cache)]
    if wanting and (place == INSTALLED or os.environ.get(VARIABLE)):
        remedy = f"delete {place}" if place == INSTALLED else f"put the right one there, or unset {VARIABLE}"
        raise InputError(f"{place / wanting[0]} is missing, or is not that of {NAME}: {remedy}")
    if not wanting:
        return None
    failure = ("encoder", _hub())
    try:
        for name in wanting:
            (place / name).unlink(missing_ok=True)
        if not insist and (last := cache.recall(*failure)) and last.age_seconds < _SECONDS_BETWEEN_TRIES:
            return str(last.value)
        fetch(place, cancel)
    # The last two come of an address or a proxy that httpx cannot use.
    except (RegistryError, DiskError, OSError, ValueError, ImportError) as error:
        if not all(_is_right(place / name, cache) for name in DIGESTS):  # Another scan may have been quicker.
            cache.remember(why := f"the victim's encoder, {NAME}, could not be fetched: {error}", *failure)
            return why
    return None


def fetch(place: Path, cancel: threading.Event | None = None) -> None:
    """A file gets its name only when it is whole and has its digest."""
    from fumehood.intake.ecosystems.web import Settings, Web, without_login

    deadline, (hub, login) = Deadline(_FETCH_SECONDS, cancel), without_login(_hub())
    logins = {f"{hub.partition(':')[2]}/": login} if login else {}
    place.mkdir(parents=True, exist_ok=True)
    with (
        scratch_folder(place.parent) as scratch,
        Cache(scratch) as own,
        contextlib.closing(Web(Settings(logins=logins), own, deadline.left_unless_cancelled)) as web,
    ):
        for name in (one for one in DIGESTS if not (place / one).exists()):
            digest = web.download(f"{hub}/{NAME}/resolve/{_REVISION}/{name}", "sha256", DIGESTS[name])
            with own.open(digest) as source, (scratch / name).open("wb") as copy:
                shutil.copyfileobj(source, copy)
            rename(scratch / name, place / name)


def _hub() -> str:
    return (os.environ.get("HF_ENDPOINT") or _HUB).rstrip("/")


def _are_in(place: Path) -> bool:
    return all(os.path.isfile(place / name) for name in DIGESTS)


def _is_right(path: Path, cache: Cache) -> bool:
    """A file is hashed again only when it has changed."""
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            key = (DIGESTS[path.name], str(path), status.st_size, status.st_mtime_ns, status.st_ino)
            if cache.recall(*key):
                return True
            if digest_of(file) != f"sha256:{DIGESTS[path.name]}":
                return False
    except OSError:
        return False
    cache.remember(True, *key)
    return True
