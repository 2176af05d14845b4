"""The registry that npm uses when none is configured, for a host that has no npm to ask."""

from fumehood.chamber.connection import Chamber, ChamberLostError
from fumehood.chamber.deadline import Deadline
from fumehood.chamber.driver import Driver
from fumehood.exercise.resolve import CLERK, CLERK_ENV
from fumehood.host.cache import Cache
from fumehood.model.errors import ChamberError
from fumehood.model.messages import Platform


def ask_chambers_npm(driver: Driver, deadline: Deadline, platform: Platform, cache: Cache) -> str | None:
    """In a chamber of its own, where no artifact can shape the answer. None if there is no npm in that either."""
    if not platform.node:
        return None
    key = ("npm's default", driver.name, platform.node)
    if note := cache.recall(*key):
        return str(note.value) or None
    try:
        with Chamber(driver, deadline) as chamber:
            chamber.open(CLERK)
            asked = chamber.run(("npm", "config", "get", "registry", "--no-update-notifier"), CLERK_ENV, CLERK.home)
    except ChamberLostError as error:
        raise ChamberError(f"nothing was run: {error}") from error
    answer = asked.stdout.decode(errors="replace").strip()
    url = answer if not asked.code and answer.startswith("https://") else ""
    cache.remember(url, *key)
    return url or None
