"""A host with a chamber, but with no npm of its own."""

from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from fumehood.chamber.deadline import Deadline
from fumehood.exercise.npm_default import ask_chambers_npm
from fumehood.host.cache import Cache
from fumehood.host.programs import Host
from fumehood.intake.ecosystems.registry.settings import npm_settings, public_registries
from fumehood.model.errors import RegistryError
from tests.support.registry import TOKEN

NO_NPM = SimpleNamespace(npm=None)


def test_the_chambers_npm_is_asked_once(chamber, tmp_path):
    url = ask_chambers_npm(chamber.driver, Deadline(60), chamber.platform, Cache(tmp_path))

    assert urlsplit(url).hostname == public_registries(Host())[0] == public_registries(NO_NPM, lambda: url)[0]
    cannot_start = SimpleNamespace(name=chamber.driver.name)
    assert ask_chambers_npm(cannot_start, Deadline(60), chamber.platform, Cache(tmp_path)) == url


def test_the_users_own_registry_comes_first(registry):
    settings = npm_settings(NO_NPM, lambda: "https://default.test/")

    assert settings.indexes == {"": f"http://{registry.address}/npm/"}
    assert settings.logins == {f"//{registry.address}/npm/": f"Bearer {TOKEN}"}


def test_with_nothing_configured_the_default_serves(registry, tmp_path):
    (tmp_path / "npmrc").unlink()

    assert npm_settings(NO_NPM, lambda: "https://default.test").indexes == {"": "https://default.test/"}
    with pytest.raises(RegistryError, match="install node and npm, or use `--chamber docker`"):
        npm_settings(NO_NPM)
