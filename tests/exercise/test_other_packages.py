import pytest

from fumehood.intake.ecosystems.npm.install import LeftOut

LOCKED = {
    "node_modules/tool": {"engines": {"node": ">=99"}, "hasInstallScript": True, "dependencies": {"core": "1"}},
    "node_modules/core": {"engines": {"node": ">=99"}, "peerDependencies": {"peer": "1"}},
    "node_modules/peer": {},
}


@pytest.mark.parametrize(("guessed", "wanted"), [((), ["node_modules/tool"]), (("tool",), [])])
def test_a_package_for_a_newer_node_is_installed_only_if_a_manifest_asks_for_it(guessed, wanted):
    assert LeftOut(LOCKED, (), guessed).wanted == wanted


def test_what_such_a_package_needs_is_installed_with_it():
    assert not any("engines" in one for one in LeftOut(LOCKED, (), ()).unlimited().values())
