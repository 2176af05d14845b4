import pytest

from fumehood.chamber.containers import Docker
from fumehood.host.programs import Host

LOCAL = ("unix:///run/docker.sock", "npipe:////./pipe/docker_engine", "tcp://127.0.0.1:2375", "ssh://me@localhost")
REMOTE = ("ssh://me@build.test", "tcp://build.test:2376", "tcp://localhost.build.test:2376")


@pytest.mark.parametrize("address", [*LOCAL, *REMOTE])
def test_an_engine_on_another_machine_is_known_as_such(monkeypatch, address):
    monkeypatch.setenv("DOCKER_HOST", address)
    assert Docker(Host()).remote == (address in REMOTE)
