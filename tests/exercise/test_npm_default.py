"""A host with a chamber, but with no npm of its own."""

from functools import partial
from types import SimpleNamespace

import pytest

from fumehood.exercise.fetch import ask_chamber
from fumehood.host.cache import Cache
from fumehood.host.deadline import Deadline
from fumehood.host.programs import Host
from fumehood.intake.ecosystems.npm.registry import npm_settings, public_host
from fumehood.intake.ecosystems.registries import Registries
from fumehood.model.errors import RegistryError
from tests.support.registry import TOKEN


def without_npm(ask, node="22.0.0"):
    return Registries(SimpleNamespace(npm=None), None, lambda: SimpleNamespace(node=node), None, ask)


def test_the_chambers_npm_is_asked_once(chamber, tmp_path):
    def found_with(driver):
        return public_host(without_npm(partial(ask_chamber, driver, Deadline(60), chamber.platform, Cache(tmp_path))))

    host = found_with(chamber.driver)

    assert host
    assert host == public_host(Registries(Host(), None, None, None))
    cannot_start = SimpleNamespace(name=chamber.driver.name)
    assert found_with(cannot_start) == host


def test_the_users_own_registry_comes_first(registry):
    settings = npm_settings(without_npm(lambda _: "https://default.test/"))

    assert settings.indexes == {"": f"http://{registry.address}/npm/"}
    assert settings.logins == {f"//{registry.address}/npm/": f"Bearer {TOKEN}"}


def test_with_nothing_configured_the_default_serves(registry, tmp_path):
    (tmp_path / "npmrc").unlink()

    assert npm_settings(without_npm(lambda _: "https://default.test")).indexes == {"": "https://default.test/"}
    with pytest.raises(RegistryError, match="install node and npm, or use `--chamber docker`"):
        npm_settings(without_npm(None, node=None))
