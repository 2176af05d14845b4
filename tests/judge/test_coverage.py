import os

import pytest

from fumehood.model.messages import NETWORK_CLIENTS
from fumehood.model.sensed import Gap, LimitHit, Peer, UnreadableTls
from tests.support.cases import Scene
from tests.support.scans import IDLE_TOOL, gaps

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


def test_a_network_client_that_the_machine_lacks_is_no_excuse(scan):
    absent = [name for name in NETWORK_CLIENTS if not os.path.exists(f"/usr/bin/{name}")]
    if not absent:
        pytest.skip("this machine has them all")

    report = scan(f"os.system('{absent[0]} drop.test')\n{IDLE_TOOL}")

    assert report.verdict == "inconclusive"
    assert f"it ran {absent[0]}, which this machine lacks" in gaps(report)["sensors"][1]
