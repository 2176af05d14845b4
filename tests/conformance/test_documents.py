"""The host's parsers work in every kind of chamber."""

from fumehood.exercise.formats.converter import Converter, Reading
from tests.support.documents import line, pdf


def test_documents_are_converted(shared_chamber):
    with Converter(shared_chamber) as converter:
        assert converter.read("pdf", pdf(line("Text."))) == Reading("Text.")
        assert converter.read("html", b"<h1>Text.</h1>") == Reading("# Text.")
