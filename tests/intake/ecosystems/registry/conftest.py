import pytest

from fumehood.host.cache import Cache
from fumehood.host.programs import Host
from fumehood.intake.ecosystems.registries import Registries
from fumehood.model.messages import Platform

PLATFORM = Platform.model_construct(machine="x86_64", python=(3, 12, 0), glibc=(2, 36))


@pytest.fixture
def registries(registry, tmp_path):
    with Cache(tmp_path / "cache") as cache, Registries(Host(), cache, lambda: PLATFORM, lambda: 60) as both:
        yield both
