import contextlib
import json

import pytest

from fumehood.intake.ecosystems.pypi.registry import listed_files
from fumehood.intake.ecosystems.web import Page
from fumehood.model.errors import RegistryError


def test_a_files_name_need_not_be_in_its_address():
    body = json.dumps({"files": [{"filename": "../a-1-py3-none-any.whl", "url": "/files/7"}]}).encode()
    (file,) = listed_files(Page(url="https://index.test/a/", content_type="application/json", body=body))
    assert (file.filename, file.url) == ("a-1-py3-none-any.whl", "https://index.test/files/7")


def read(body, form="html"):
    return list(listed_files(Page("https://index.test/a/", f"application/vnd.pypi.simple.v1+{form}", body.encode())))


def test_links_start_at_the_pages_base():
    (file,) = read('<base href="/files/"><base href="/other/"><a href="a-1.tar.gz">a-1.tar.gz</a>')
    assert file.url == "https://index.test/files/a-1.tar.gz"
    assert read('<base href="file:///etc/"><a href="a-1.tar.gz">a-1.tar.gz</a>') == []


def test_a_link_says_as_much_as_json_does():
    attributes = 'data-upload-time="2020-01-02T03" data-dist-info-metadata="true" data-requires-python="&gt;=3"'
    (file,) = read(f'<a href>top</a><a href="a-1.tar.gz#SHA256=AB" data-yanked {attributes}>download</a>')
    assert file == ("a-1.tar.gz", "https://index.test/a/a-1.tar.gz", "sha256", "ab", ">=3", True, True, "2020-01-02")


def test_a_broken_address_is_the_indexs_fault():
    with pytest.raises(RegistryError, match="cannot be read"):
        read('<a href="http://[">a</a>')


def test_markup_that_the_parser_rejects_is_the_indexs_fault():
    with contextlib.suppress(RegistryError):  # Newer Pythons take it for a comment.
        assert read("<![x y]>") == []


@pytest.mark.parametrize(
    ("body", "form"),
    [('<meta name="pypi:repository-version" content="V">', "html"), ('{"meta": {"api-version": "V"}}', "json")],
)
def test_only_a_newer_major_version_is_refused(body, form):
    assert read(body.replace("V", "1.12"), form) == []
    with pytest.raises(RegistryError, match="newer version of its API"):
        read(body.replace("V", "2.0"), form)
