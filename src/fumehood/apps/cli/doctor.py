"""`fumehood doctor` and `profile`: whether a chamber works on this machine, and what it contains."""

from collections.abc import Iterator

import typer
from rich.text import Text

from fumehood.apps.cli import parameters as p
from fumehood.apps.cli.output import INCONCLUSIVE, write_out
from fumehood.chamber.connection import Chamber, ChamberLostError
from fumehood.chamber.driver import Check, Driver, first_failure
from fumehood.chamber.drivers import choose_driver
from fumehood.chamber.profile import profile_as_text
from fumehood.host.cache import Cache, cache_folder
from fumehood.host.deadline import Deadline, OutOfTimeError
from fumehood.host.programs import Host
from fumehood.model.bait import Person
from fumehood.model.errors import ChamberError
from fumehood.model.sensed import Sensed
from fumehood.render.style import visible
from fumehood.victim.reader import encoder_files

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


def doctor(chamber: p.Chamber = None) -> None:
    """Try each prerequisite, and say how to mend what fails."""
    healthy = True
    for check in _checks(chamber):
        mark = ("ok  ", "green") if check.ok else ("FAIL", "bold red") if check.required else ("warn", "yellow")
        remedy = f"\n      {check.remedy}" if check.remedy else ""
        write_out(Text.assemble(mark, f"  {check.name}: {visible(check.detail)}{remedy}"))
        healthy &= check.ok or not check.required
    raise typer.Exit(0 if healthy else INCONCLUSIVE)


def profile() -> None:
    """Print the containment profile, and what it does not defend against."""
    write_out(profile_as_text() + "\n")


def _checks(chamber: str | None) -> Iterator[Check]:
    driver = choose_driver(chamber, Host())
    yield from (prerequisites := driver.probe())
    if not first_failure(prerequisites):
        yield from _try_chamber(driver)
    with Cache(cache_folder()) as cache:
        lack = encoder_files.provide(cache, insist=True)
    detail = lack or f"in {encoder_files.folder()}"
    yield Check(name="victim's encoder", ok=not lack, detail=detail, remedy=encoder_files.REMEDY if lack else "")


def _try_chamber(driver: Driver) -> Iterator[Check]:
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
