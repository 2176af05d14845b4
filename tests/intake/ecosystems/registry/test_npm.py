import base64
import hashlib
import json

import pytest

from fumehood.intake.ecosystems.npm.registry import open_registry
from fumehood.model.errors import RegistryError


def integrity(algorithm, content):
    return f"{algorithm}-{base64.b64encode(hashlib.new(algorithm, content).digest()).decode()}"


def offer(registry, path="/npm/a/-/a-1.0.0.tgz", **dist):
    versions = {"1.0.0": {"dist": {"tarball": f"http://{registry.address}{path}", **dist}}}
    registry.pages |= {"/npm/a": json.dumps({"versions": versions}).encode(), path: b"real"}


def test_a_tarball_elsewhere_on_the_registrys_host_gets_its_login(registry, registries):
    offer(registry, "/projects/7/a.tgz", shasum=hashlib.sha1(b"real").hexdigest().upper())
    assert (
        registries.once(open_registry).release("a", "1.0.0").digest == f"sha256:{hashlib.sha256(b'real').hexdigest()}"
    )


def test_another_scopes_registry_does_not_get_the_login(registry, registries, tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
    other = registry.address.replace("127.0.0.1", "localhost")
    with (tmp_path / "npmrc").open("a") as npmrc:
        npmrc.write(f"@b:registry=http://{other}/b/\n")
    offer(registry, "/b/a.tgz", tarball=f"http://{other}/b/a.tgz")
    with pytest.raises(RegistryError, match="answered 401"):
        registries.once(open_registry).release("a", "1.0.0")


@pytest.mark.parametrize(
    "given", [integrity("sha1", b"other"), f"{integrity('sha256', b'real')} {integrity('sha512', b'other')}?option"]
)
def test_the_strongest_hash_is_checked(registry, registries, given):
    offer(registry, integrity=given)
    with pytest.raises(RegistryError, match="does not match"):
        registries.once(open_registry).release("a", "1.0.0")
