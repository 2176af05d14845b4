import pytest

from fumehood.syntax.markdown import FENCED_BLOCK, FRONT_MATTER, in_plain_sight


@pytest.mark.parametrize("fence", ["---", "--- "])
def test_front_matter(fence):
    assert FRONT_MATTER.sub("", f"{fence}\nname: a\n{fence}\nText\n---\n") == "Text\n---\n"


def test_each_fenced_block_is_found_by_itself():
    assert FENCED_BLOCK.sub("", "```sh\na\n```\nText\n```\nb\n```") == "\nText\n"


def test_a_comment_is_hidden_unless_it_is_in_code():
    assert in_plain_sight("a<!--\nb-->c `<!-- d -->`") == "a\nc `<!-- d -->`"
