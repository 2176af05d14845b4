import hashlib

import pytest

from fumehood.intake.ecosystems.pypi.settings import open_index
from fumehood.model.errors import RegistryError

PLAIN, REBUILT, SOURCE = "a-1-py3-none-any.whl", "a-1-2-py3-none-any.whl", "a-1.tar.gz"


def offer(registry, files, fragment=""):
    links = "".join(f'<a href="/files/{name}{fragment}" {marks}>{name}</a>' for name, marks in files.items())
    registry.pages |= {"/simple/a/": links.encode()} | {f"/files/{name}": name.encode() for name in files}


@pytest.mark.parametrize(
    ("files", "taken"),
    [
        ({SOURCE: "", PLAIN: ""}, PLAIN),
        ({PLAIN: "", "a-1-10-py3-none-any.whl": "", REBUILT: ""}, "a-1-10-py3-none-any.whl"),
        ({PLAIN: "", REBUILT: "data-yanked"}, PLAIN),
        ({PLAIN: "data-yanked", SOURCE: ""}, SOURCE),
        ({PLAIN: 'data-requires-python="&lt;3"', SOURCE: ""}, SOURCE),
        ({SOURCE: "data-yanked", PLAIN: "data-yanked"}, PLAIN),
    ],
)
def test_the_file_is_the_one_that_pip_would_install(registry, registries, files, taken):
    offer(registry, files)
    assert registries.once(open_index).release("a", "1").filename == taken


@pytest.mark.parametrize("algorithm", ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"])
def test_any_of_the_standard_hashes_is_checked(registry, registries, algorithm):
    offer(registry, {PLAIN: ""}, f"#{algorithm}={hashlib.new(algorithm, b'other').hexdigest().upper()}")
    with pytest.raises(RegistryError, match="does not match"):
        registries.once(open_index).release("a", "1")
    registry.pages[f"/files/{PLAIN}"] = b"other"
    assert registries.once(open_index).release("a", "1").digest == f"sha256:{hashlib.sha256(b'other').hexdigest()}"
