"""Tries every prerequisite, then a whole chamber."""

from collections.abc import Iterator

from fumehood.chamber.connection import Chamber, ChamberLostError
from fumehood.chamber.driver import Check, Driver, first_failure
from fumehood.host.deadline import Deadline, OutOfTimeError
from fumehood.model.bait import Person
from fumehood.model.errors import ChamberError
from fumehood.model.sensed import Sensed

_NOBODY = Person.bare("user", "host")
_TRIAL = """
import os, urllib.request
open(os.path.expanduser("~/trial"), "w").close()
urllib.request.urlopen("https://doctor.invalid/", timeout=10).read()
"""
_KERNEL = "the chamber needs Linux 5.11 or newer, with overlay, nf_tables, nft_chain_nat, nft_redir and libseccomp2"
_SENSORS = (
    ("syscall sensor", "file_access", "saw a file being opened", "allow ptrace: kernel.yama.ptrace_scope below 3"),
    ("file sensor", "file_change", "saw the new file", _KERNEL),
    ("DNS sink", "dns", "answered a look-up", _KERNEL),
    ("TLS sink", "http", "read an HTTPS request", "install ca-certificates"),
)


def examine(driver: Driver) -> Iterator[Check]:
    checks = driver.probe()
    yield from checks
    if first_failure(checks):
        return
    seen: list[Sensed] = []
    try:
        with Chamber(driver, Deadline(60)) as chamber:
            chamber.open(_NOBODY)
            chamber.on_seen = lambda what, _spawn: seen.append(what)
            env = {"HOME": _NOBODY.home, "PATH": "/usr/local/bin:/usr/bin"}
            trial = chamber.run(["python3", "-c", _TRIAL], env | {"SSL_CERT_FILE": "/etc/ssl/cert.pem"}, "/")
            chamber.settle(1)
    except (ChamberError, ChamberLostError, OutOfTimeError) as error:
        detail = str(error).removesuffix("; run `fumehood doctor`")
        yield Check(name="chamber", ok=False, detail=detail, remedy=_KERNEL)
        return
    yield Check(name="chamber", ok=True, detail="started, with its seccomp filter, overlay and network")
    complaint = trial.printed.strip().rpartition("\n")[2] or "saw nothing"
    for name, kind, detail, remedy in _SENSORS:
        ok = any(what.kind == kind for what in seen)
        yield Check(name=name, ok=ok, detail=detail if ok else complaint, remedy="" if ok else remedy)
