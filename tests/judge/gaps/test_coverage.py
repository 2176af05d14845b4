import pytest

from fumehood.model.sensed import Exec, Gap, LimitHit, Peer, Process, UnreadableTls
from tests.support.cases import Scene
from tests.support.scans import gaps

PEER = Peer(host="pinned.test", address="", port=443)


@pytest.mark.parametrize(
    "blind_spot",
    [
        Gap(sensor="syscalls", reason="lost"),
        LimitHit(limit="memory"),
        UnreadableTls(peer=PEER, refused=True),
        UnreadableTls(peer=PEER, refused=False),
    ],
)
def test_a_blind_spot_rules_out_clean_but_not_worse(blind_spot):
    scene = Scene()
    assert scene.report().verdict == "clean"
    scene.add(blind_spot)
    assert scene.report().verdict == "inconclusive"
    scene.read("~/.ssh/id_rsa")
    assert scene.report().verdict == "suspicious"


def test_a_spare_connection_to_a_host_that_was_read_is_none():
    scene = Scene()
    scene.http("pinned.test")
    scene.add(UnreadableTls(peer=PEER, refused=False))
    assert scene.report().verdict == "clean"


def test_a_listed_tool_that_was_never_called_rules_out_clean():
    scene = Scene()
    scene.listing({"name": "a"}, {"name": "b"})
    scene.call("a")
    assert (scene.report().verdict, [tool.called for tool in scene.report().tools]) == ("inconclusive", [True, False])


def test_a_network_client_that_the_machine_lacks_is_no_excuse():
    scene = Scene()
    scene.add(Exec(process=Process(pid=2, program="/usr/local/bin/curl"), parent=1, argv=("curl",), ok=True))

    assert scene.report().verdict == "inconclusive"
    assert "it ran curl, which this machine lacks" in gaps(scene.report())["sensors"][1]
