"""`fumehood doctor` and `fumehood profile`."""

from collections.abc import Iterator

import typer
from rich.text import Text

from fumehood.apps.cli import parameters as p
from fumehood.apps.cli.output import INCONCLUSIVE, write_out
from fumehood.chamber.doctor import examine
from fumehood.chamber.driver import Check
from fumehood.chamber.drivers import choose_driver
from fumehood.chamber.profile import profile_as_text
from fumehood.host.cache import Cache, cache_folder
from fumehood.host.programs import Host
from fumehood.render.style import visible
from fumehood.victim.reader import encoder_files


def doctor(chamber: p.Chamber = None) -> None:
    """Try each prerequisite, and say how to mend what fails."""
    healthy = True
    for check in _checks(chamber):
        mark = ("ok  ", "green") if check.ok else ("FAIL", "bold red") if check.required else ("warn", "yellow")
        remedy = f"\n      {check.remedy}" if check.remedy else ""
        write_out(Text.assemble(mark, f"  {check.name}: {visible(check.detail)}{remedy}"), None)
        healthy &= check.ok or not check.required
    raise typer.Exit(0 if healthy else INCONCLUSIVE)


def _checks(chamber: str | None) -> Iterator[Check]:
    yield from examine(choose_driver(chamber, Host()))
    with Cache(cache_folder()) as cache:
        lack = encoder_files.provide(cache, insist=True)
    detail = lack or f"in {encoder_files.folder()}"
    yield Check(name="victim's encoder", ok=not lack, detail=detail, remedy=encoder_files.REMEDY if lack else "")


def profile() -> None:
    """Print the containment profile, and what it does not defend against."""
    write_out(profile_as_text() + "\n", None)
