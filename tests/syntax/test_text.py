import pytest

from fumehood.intake.secrets.scrub import scrub
from fumehood.syntax.text import decode, decode_by_mark, decode_verbatim, encode_verbatim


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_text_reads_the_same_however_it_was_saved(encoding, line_end):
    assert decode(f"a = é{line_end}b = 語".encode(encoding)) == "a = é\nb = 語"


@pytest.mark.parametrize("content", [b"", b"a", b"\0", b"\0\0\0\x18ftyp some words", b"\1\0\0\0some words"])
def test_short_and_binary_input_is_not_taken_for_utf32(content):
    assert decode(content) == content.decode()


@pytest.mark.parametrize("content", [b"\xef\xbb\xbfa=1\r\n", b"caf\xe9\r", b"\0\0\0\2\xff"])
def test_verbatim_text_keeps_every_byte(content):
    assert encode_verbatim(decode_verbatim(content)) == content


def test_the_words_in_a_binary_file_survive_a_leading_zero():
    assert decode_by_mark(b"\0asm some words") == "\0asm some words"
    assert decode_by_mark("some words".encode("utf-16")) == "some words"


@pytest.mark.parametrize("start", [b"\0\n", b"#\0\n"])
def test_a_stray_zero_hides_no_secret_of_a_utf8_file(start):
    content = start + b"API_KEY=q8Zr3LmX0vTb7KpW2nYc5HdJ\n"
    assert decode(content) == content.decode()
    assert [slot.name for slot in scrub(".env", content).removed] == ["API_KEY"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["{}", "# 設定\nA=1"])
def test_two_plain_characters_show_utf16_with_no_mark(text, encoding):
    assert decode_verbatim(text.encode(encoding)) == text


def test_broken_utf16_is_still_read():
    assert decode_verbatim("a=1".encode("utf-16") + b"\0") == "a=1\ufffd"
