import pytest

from fumehood.chamber.containers import Docker
from fumehood.host.programs import Host

LOCAL = ("unix:///run/docker.sock", "npipe:////./pipe/docker_engine", "tcp://127.0.0.1:2375", "ssh://me@localhost")
REMOTE = ("ssh://me@build.test", "tcp://build.test:2376", "tcp://localhost.build.test:2376")


@pytest.mark.parametrize("address", [*LOCAL, *REMOTE])
def test_an_engine_on_another_machine_is_known_as_such(monkeypatch, address):
    monkeypatch.setenv("DOCKER_HOST", address)
    assert Docker(Host()).remote == (address in REMOTE)


# The first `rm` comes too early, and finds no container.
SLOW_ENGINE = """#!/bin/sh
cd "$(dirname "$0")"
case "$1" in
  info) echo {} ;;
  rm) [ -e missed ] && touch removed; touch missed ;;
  run) echo "its last words" >&2; until [ -e removed ]; do sleep 0.02; done ;;
esac
"""


def test_a_container_is_removed_until_its_command_ends(tmp_path, monkeypatch):
    (engine := tmp_path / "docker").write_text(SLOW_ENGINE)
    engine.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    link = Docker(Host()).start(10)

    with link.reader, link.writer:
        assert (link.destroy(), link.destroy()) == ("its last words", "its last words")
    assert (tmp_path / "removed").exists()
