"""Every test here runs in every kind of chamber."""

import contextlib
import os
import subprocess
from unittest import mock

import pytest

from fumehood.chamber.drivers import choose_driver
from fumehood.chamber.profile import PROFILE
from fumehood.host.programs import Host
from fumehood.model.limits import MIB
from tests.support.chambers import open_chamber
from tests.support.daytona_service import daytona_service
from tests.support.engine import BASE

# Low, so that a hog soon reaches them.
LIMITS = {"memory_bytes": 400 * MIB, "tasks": 64, "disk_bytes": 64 * MIB, "output_bytes": 8 * MIB}
ON_THE_ENGINE = pytest.mark.xdist_group("engine")
SERVICE = pytest.StashKey()
KINDS = [
    pytest.param("bwrap", marks=pytest.mark.xdist_group("bwrap")),
    *(pytest.param(name, marks=ON_THE_ENGINE) for name in ("docker", "gvisor", "daytona")),
    *[pytest.param("podman", marks=ON_THE_ENGINE)] * ("TEST_PODMAN" in os.environ),
]


@pytest.fixture(scope="package", params=KINDS)
def kind(request):
    """What the report calls it."""
    with contextlib.ExitStack() as stack:
        if request.param != "bwrap":
            engine = request.getfixturevalue("engine")
        if request.param == "daytona":
            request.config.stash[SERVICE] = stack.enter_context(daytona_service(engine))
        if request.param == "podman":
            subprocess.run(f"docker save {BASE} | podman load", shell=True, check=True)
        if request.param == "gvisor":
            stack.enter_context(mock.patch.dict(os.environ, FUMEHOOD_GVISOR="1"))
        yield request.param


@pytest.fixture
def pass_expiry(kind, request, shared_chamber):
    """A rented box cannot tell that its client was killed, and goes when its time is up. The shared one stays."""
    if kind != "daytona":
        return lambda: None
    service = request.config.stash[SERVICE]
    earlier = list(service.alive)
    return lambda: [box.reach_age(10**6) for box in service.alive if box not in earlier]


@pytest.fixture(scope="package")
def option(kind):
    """What --chamber calls it."""
    return "docker" if kind == "gvisor" else kind


@pytest.fixture(scope="package")
def driver(kind, option):
    chosen = choose_driver(option, Host())
    assert chosen.name == kind
    return chosen


@pytest.fixture(scope="package")
def shared_chamber(driver):
    small = PROFILE.model_copy(update={"limits": PROFILE.limits.model_copy(update=LIMITS)})
    with contextlib.ExitStack() as stack:
        with mock.patch("fumehood.chamber.connection.PROFILE", small):
            opened = stack.enter_context(open_chamber(driver, 1200))
        opened.limits = small.limits
        opened.save("empty")
        yield opened


@pytest.fixture
def chamber(shared_chamber):
    shared_chamber.restore("empty")
    shared_chamber.seen.clear()
    return shared_chamber
