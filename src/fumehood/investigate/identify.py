"""The digest that a scan of a target would report. Nothing of the target runs."""

import contextlib
import functools
from collections.abc import Iterator, Sequence

from fumehood.chamber.connection import Chamber
from fumehood.chamber.drivers import choose_driver
from fumehood.exercise.fetch import open_supply
from fumehood.host.cache import Cache, cache_folder
from fumehood.host.deadline import Deadline, OutOfTimeError
from fumehood.host.programs import Host
from fumehood.intake.take_in import take_in
from fumehood.intake.target import Target, parse_target
from fumehood.model.artifact import Artifact, Slot
from fumehood.model.errors import FumehoodError
from fumehood.model.options import Options


def identify(target: str) -> str:
    with taken_in(parse_target(target), Options()) as (artifact, _):
        return artifact.digest


@contextlib.contextmanager
def taken_in(wanted: Target, options: Options, pasted: Sequence[Slot] = ()) -> Iterator[tuple[Artifact, Cache]]:
    """The cache holds its tree."""
    host, deadline = Host(wanted.folder), Deadline(options.scan_seconds)

    @functools.cache
    def booted() -> Chamber:
        """Only a package needs one, and only to learn its platform."""
        with Chamber(choose_driver(options.chamber, host), deadline) as chamber:
            _ = chamber.platform  # It is known once the chamber has answered.
        return chamber

    with Cache(cache_folder()) as cache, open_supply(host, cache, deadline, booted) as supply:
        try:
            yield take_in(wanted.place, options.intended_use, pasted, supply), cache
        except OutOfTimeError as error:
            raise FumehoodError(f"{wanted.text} could not be read in time") from error
