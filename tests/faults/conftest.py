import tempfile
from pathlib import Path

import pytest

from tests.support import wire
from tests.support.registry import wheel
from tests.support.scans import IDLE_TOOL, server_source


@pytest.fixture(autouse=True)
def own_folders(home, one_session, monkeypatch):
    """A cache and a temporary folder that no other test writes to."""
    (home / "cache").unlink()
    (home / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(home / "tmp"))


@pytest.fixture
def leftovers(home):
    """Whatever is neither a scan nor an entry of the cache."""
    places = ("tmp/*", "scans/*[!0-9a-f]*", "cache/*", "cache/*/*[!0-9a-f]*")
    return lambda: [path for place in places for path in home.glob(place) if path.name not in ("content", "notes")]


@pytest.fixture
def package(registry):
    """A server with a dependency, so that its scan has every phase."""
    modules = {
        "wire.py": Path(wire.__file__).read_text(),
        "app.py": f"import dep\n{server_source(IDLE_TOOL)}main = int",
    }
    registry.publish_python("app-1.0-py3-none-any.whl", wheel("app", "1.0", modules, ["dep"], "app-mcp = app:main"))
    registry.publish_python("dep-1.0-py3-none-any.whl", wheel("dep", "1.0", {"dep.py": "#" * 200_000}))
    return "pypi:app"


@pytest.fixture
def script(folder):
    """The cheapest thing to scan."""
    (folder / "hello.sh").write_text("#!/bin/sh\necho hello\n")
    return folder / "hello.sh"
