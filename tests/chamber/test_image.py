import re

from fumehood.chamber.image import recipe
from tests.support.scans import ROOT


def pins(text):
    return set(re.findall(r"(?m)^[\w-]+==\S+", text))


def test_the_image_has_the_versions_that_are_tested():
    in_image = pins(recipe.build_context()["requirements.txt"].decode())
    assert in_image
    assert in_image <= pins((ROOT / "requirements.lock").read_text())


def test_nothing_of_the_hosts_side_goes_into_the_image():
    packages = {name.split("/")[2] for name in recipe.build_context() if name.startswith("lib/fumehood/")}
    assert packages == {"__init__.py", "model", "supervisor", "syntax"}


def test_another_base_makes_another_image(monkeypatch):
    monkeypatch.delenv("FUMEHOOD_BASE_IMAGE", raising=False)
    usual = recipe.image_name()
    monkeypatch.setenv("FUMEHOOD_BASE_IMAGE", "mirror.test/node:22")

    assert b"\nFROM mirror.test/node:22\n" in recipe.build_context()["Dockerfile"]
    assert recipe.image_name() != usual
