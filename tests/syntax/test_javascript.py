import ast

import pytest

from fumehood.syntax.javascript import imported_by, javascript_pieces, texts_in, unescaped
from fumehood.syntax.javascript_ast import Outline, parse_javascript
from fumehood.syntax.pieces import Statement


def test_escapes_of_every_form():
    assert unescaped("\\x41\\u0042\\u{1F600}\\n\\\\n\\'a\\\nb") == "AB\U0001f600\n\\n'ab"


@pytest.mark.parametrize(
    ("source", "modules"),
    [
        ("""import a from "a"; import 'b'; require("./c"); await import('@d/e/f')""", ["a", "b", "./c", "@d/e/f"]),
        ('import{a}from"a";export*from"b"', ["a", "b"]),
        ('import a from\n  "a"; require ( /* why */ "b"); import(`c`) // from `d`', ["a", "b", "c"]),
        ("require(name); required('a')", []),
    ],
)
def test_imports_of_every_form(source, modules):
    assert list(imported_by(source)) == modules


def test_a_string_that_ends_like_an_import_hides_no_import():
    assert "a" in imported_by('log("from" + require("a"))')


def test_strings_and_comments_come_in_order():
    source = b"f(`a ${g('b')}`) // c"
    texts, is_code = texts_in(source)

    assert [(source[one.start : one.end], one.is_comment) for one in texts] == [
        (b"`a ${g('b')}`", False),
        (b"'b'", False),
        (b"// c", True),
    ]
    assert is_code
    assert not texts_in(b"Plain words, and no code.")[1]


@pytest.mark.parametrize(
    ("source", "python"),
    [
        ("(a as B).c!['d'] === 'e' && !f", "a.c['d'] == 'e' and (not f)"),
        ("a ? await b(1) : new C(/d/)", "b(1.0) if a else C(RegExp('d'))"),
    ],
)
def test_an_expression_is_rewritten_as_python(source, python):
    assert ast.unparse(parse_javascript(source.encode(), "typescript")) == python


@pytest.mark.parametrize("opening", ["[", "f(", "({a:", "a=>"])
def test_what_is_too_deep_is_left_out(opening):
    source = (opening * 1000 + "deepest" + {"[": "]", "f(": ")", "({a:": "})"}.get(opening, "") * 1000).encode()
    trees = (parse_javascript(source, "javascript"), Outline(b"const a = " + source).value_of("a"))

    assert not any(getattr(node, "id", "") == "deepest" for tree in trees for node in ast.walk(tree))


def test_an_outline_has_the_calls_and_objects_that_are_asked_for():
    outline = Outline(b"other(1);\nserver.add(dedent`a`, { b });\nconst all = { c: wrap({ wanted: true, ...d }) }")
    call, table = outline.find({"add"}, lambda keys: "wanted" in keys)

    assert (call.line, ast.unparse(call.tree)) == (2, "server.add(f'a', {'b': b})")
    assert (table.line, table.key, ast.unparse(table.tree)) == (3, "c", "{'wanted': True, **d}")


def test_a_call_within_another_is_rewritten_once():
    outer, inner = Outline(b"add(add([1, 2]))").find({"add"}, lambda keys: False)
    assert outer.tree.args == [inner.tree]


def test_a_name_at_the_top_level_comes_before_its_namesakes():
    outline = Outline(b"function f() { const a = 'inner' }\nconst a = 'outer'; enum E { B = 'b' }")
    assert [ast.unparse(outline.value_of(name)) for name in "aE"] == ["'outer'", "{'B': 'b'}"]


def test_each_statement_has_a_stand_in_that_keeps_the_code_whole():
    source = b"function f() { if (g(a)) h(); const b = 1; }"
    statements = [one for one in javascript_pieces(source, "javascript") if isinstance(one, Statement)]

    assert [(source[slice(*one.span)], one.stand_in, one.within) for one in statements] == [
        (b"(g(a))", b"(false)", "f"),
        (b"h();", b";", "f"),
        (b"const b = 1;", b"", "f"),
    ]


def test_a_text_is_found_however_deep_it_lies():
    found, is_code = texts_in(b'x = "first"' + b"+1" * 70_000)

    assert (found, is_code) == ([(4, 11, False)], True)
