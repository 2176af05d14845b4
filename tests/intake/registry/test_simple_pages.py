import json

from fumehood.intake.registry.simple_pages import listed_files
from fumehood.intake.registry.web import Page


def test_a_files_name_need_not_be_in_its_address():
    body = json.dumps({"files": [{"filename": "../a-1-py3-none-any.whl", "url": "/files/7"}]}).encode()
    (file,) = listed_files(Page(url="https://index.test/a/", content_type="application/json", body=body))
    assert (file.filename, file.url) == ("a-1-py3-none-any.whl", "https://index.test/files/7")
