"""The digest that a scan of a target would report. Nothing of the target runs."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import cache

from fumehood.chamber.connection import Chamber
from fumehood.chamber.deadline import Deadline, OutOfTimeError
from fumehood.chamber.drivers import choose_driver
from fumehood.exercise.fetch import ask_chamber
from fumehood.host.cache import Cache
from fumehood.host.programs import Host, cache_folder
from fumehood.intake.ecosystems.registries import Registries
from fumehood.intake.supply import Supply
from fumehood.intake.take_in import take_in
from fumehood.intake.target import Target, parse_target
from fumehood.model.artifact import Artifact, Slot
from fumehood.model.errors import FumehoodError
from fumehood.model.messages import Platform
from fumehood.model.options import Options


def identify(target: str) -> str:
    with taken_in(parse_target(target), Options()) as (artifact, _):
        return artifact.digest


@contextlib.contextmanager
def taken_in(wanted: Target, options: Options, pasted: Sequence[Slot] = ()) -> Iterator[tuple[Artifact, Cache]]:
    """The cache holds its tree."""
    host, deadline = Host(wanted.folder), Deadline(options.scan_seconds)

    driver = cache(lambda: choose_driver(options.chamber, host))

    @cache
    def platform() -> Platform:
        """Only a package needs it: for the choice of its file, or to find its registry."""
        with Chamber(driver(), deadline) as chamber:
            return chamber.platform

    def ask(argv: Sequence[str]) -> str:
        return ask_chamber(driver(), deadline, platform(), files, argv)

    with contextlib.ExitStack() as stack:
        files = stack.enter_context(Cache(cache_folder()))
        registries = stack.enter_context(Registries(host, files, platform, lambda: deadline.left, ask))
        try:
            yield (
                take_in(wanted.place, options.intended_use, pasted, Supply(host, registries, files, deadline.check)),
                files,
            )
        except OutOfTimeError as error:
            raise FumehoodError(f"{wanted.text} could not be read in time") from error
