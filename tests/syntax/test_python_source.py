import ast

import pytest

from fumehood.syntax.pieces import Member, Statement
from fumehood.syntax.python import (
    PARSE_ERRORS,
    imports_among,
    last_word,
    parse_python,
    python_pieces,
    python_tree,
    receiver_of,
)


@pytest.mark.parametrize("source", ["def (", "\0", "(" * 5000, "a + " * 50_000 + "a"], ids=range(4))
def test_broken_source_is_empty_unless_the_caller_wants_to_know(source):
    assert parse_python(source).body == []
    with pytest.raises(PARSE_ERRORS):
        python_tree(source)


def test_huge_source_is_not_parsed():
    assert parse_python("a = 1\n" + " " * (1 << 20)).body == []


def test_imports_of_every_form():
    tree = parse_python("import a.b as c, d\nfrom e.f import g\nfrom . import h\ndef late():\n    from ..i import j")

    assert [(one.line, one.level, one.dotted) for one in imports_among(ast.walk(tree))] == [
        (1, 0, "a.b"),
        (1, 0, "d"),
        (2, 0, "e.f.g"),
        (3, 1, "h"),
        (5, 2, "i.j"),
    ]


@pytest.mark.parametrize(("source", "word"), [("a", "a"), ("a.b", "b"), ("a['b']", "b"), ("a[0]", ""), ("a()", "")])
def test_what_an_expression_is_called(source, word):
    assert last_word(parse_python(source).body[0].value) == word


def test_only_a_method_has_a_receiver():
    method, function = (line.value for line in parse_python("a.b()\nb()").body)
    assert (receiver_of(method).id, receiver_of(function)) == ("a", None)


def test_pieces_are_placed_in_the_bytes_of_the_file_s_own_encoding():
    source = "# coding: latin-1\né = 1; table = {'key': {}}\n".encode("latin-1")
    placed = (one for one in python_pieces(source) if isinstance(one, Statement | Member))

    assert [source[slice(*one.span)] for one in placed] == [b"\xe9 = 1", b"table = {'key': {}}", b"'key': {}"]
