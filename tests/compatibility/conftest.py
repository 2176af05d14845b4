import shutil
from pathlib import Path

import pytest


@pytest.fixture
def samples(home, monkeypatch):
    """What the first release stored of the specimen notes-mcp, as the store and the current folder.

    These files stand for those that users keep, so they are never made again. A new format gets a folder of its own.
    """
    shutil.copytree(Path(__file__).with_name("format_1"), home, dirs_exist_ok=True)
    monkeypatch.chdir(home)
    return home
