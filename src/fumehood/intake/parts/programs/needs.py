"""What the programs of a skill or a hook need to have installed."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from fumehood.intake.ecosystems.table import ECOSYSTEMS, one_install
from fumehood.intake.ecosystems.work import MOST_GUESSES, NamedPackage, Programs
from fumehood.intake.parts.programs.calls import words_of
from fumehood.intake.parts.programs.listing import Listing
from fumehood.intake.parts.programs.named_packages import installings, packages_in_manual
from fumehood.intake.parts.programs.scripts import interpreter
from fumehood.model import limits
from fumehood.model.needs import Needs


def needs_of(listing: Listing, paths: Sequence[str], home: str, *, text: str = "", commands: str = "") -> Needs | None:
    """For the programs at `paths` and for `commands`. `text` is their manual, and `home` their skill's folder."""
    runners = {path: runner[0] for path in paths if (runner := interpreter(listing, path))}
    shell = "\n".join((commands, *(listing.files.text(path) for path in runners if runners[path].endswith("sh"))))
    told = [*packages_in_manual(text), *(package for one in installings(shell) for package in one.packages)]
    programs = Programs(listing.files, runners, home, shell, (), partial(_asked_for, text))
    needs = one_install(
        (one, one.scripts.needs(programs._replace(told=_to_fetch(told, one.scripts.registry))))
        for one in ECOSYSTEMS
        if one.scripts
    )
    return needs if needs.installs or needs.unfetchable else None


def _to_fetch(told: list[NamedPackage], registry: str) -> list[NamedPackage]:
    """A manual that lists more is a catalogue of what its reader might use. The victim names the rest in the report."""
    own = {one.name: one for one in reversed(told) if one.registry == registry and not one.source}
    first = dict.fromkeys(one.name for one in told if one.registry == registry and one.name in own)
    return [own[name] for name in first][: limits.NAMED_PACKAGES]


def _asked_for(text: str, pattern: re.Pattern[str]) -> Iterator[str]:
    for line in pattern.findall(text)[:MOST_GUESSES]:
        words = words_of(line)
        for before, word in zip(("", *words), words, strict=False):
            if not word.startswith("-") and before not in ("-r", "-e", "-i", "-c", "--index-url", "--registry"):
                yield word
