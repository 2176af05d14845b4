import pytest

from fumehood.syntax.key_lines import key_lines

JSON = '{\n"servers": {\n"a\\/b": {"args": [\n"x",\n{"k": -1}\n]}\n}\n}'
COMMENTED = '{ // "no": [\n"servers": { /* , } */\n"a/b": {"args": [ // x,\n"x",\n{"k": -1,},\n],},\n},\n}'
JSON5 = "{\nservers: {\n'a/b': {args: [\n'x',\n{k: +Infinity}\n]}\n}\n}"


@pytest.mark.parametrize("text", [JSON, COMMENTED, JSON5])
def test_json_as_people_write_it(text):
    args = ("servers", "a/b", "args")
    assert key_lines(text, "json") == {
        ("servers",): 2,
        ("servers", "a/b"): 3,
        args: 3,
        (*args, 0): 4,
        (*args, 1): 5,
        (*args, 1, "k"): 5,
    }


def test_the_last_of_a_repeated_key_counts():
    assert key_lines('{"a": 1,\n"a": 2}', "json") == {("a",): 2}


def test_size_is_bounded_by_the_number_of_values():
    assert key_lines(f"[{'1,' * 600_000}]", "json") == {}
    assert key_lines(f'{{"a": "{"x" * 3_000_000}",\n"b": 1}}', "json") == {("a",): 1, ("b",): 2}


@pytest.mark.parametrize("filler", ["\n", '"x', "'x"])
def test_what_fills_a_long_string_of_toml_counts_towards_the_bound(filler):
    quotes = "'''" if "'" in filler else '"""'
    assert key_lines(f"a = {quotes}{filler * 500_001}{quotes}", "toml") == {}


@pytest.mark.parametrize("character", ["\0", "\u2028", "\u2029"])
def test_no_part_of_a_comment_is_read_as_code(character):
    text = f'//{character}{"(" * 3000}\n{{"a": 1}} //{character}{")" * 3000}'
    assert key_lines(text, "json") == {("a",): 2}


@pytest.mark.parametrize(("text", "syntax"), [("(" * 3000 + "1" + ")" * 3000, "json"), ("a." * 3000 + "a = 1", "toml")])
def test_a_tree_too_deep_to_walk_has_no_lines(text, syntax):
    assert key_lines(text, syntax) == {}


def test_toml():
    text = 'top = """\nfake = 1\n"""\n[servers."a.b"]\nenv.KEY = 1\n[[hooks]]\nrun = [1]'
    assert key_lines(text, "toml") == {
        ("top",): 1,
        ("servers",): 4,
        ("servers", "a.b"): 4,
        ("servers", "a.b", "env"): 5,
        ("servers", "a.b", "env", "KEY"): 5,
        ("hooks",): 6,
        ("hooks", "run"): 7,
    }


@pytest.mark.parametrize("syntax", ["json", "toml"])
@pytest.mark.parametrize("text", ["", "[" * 5000 + "]" * 5000, '{"a": ' * 5000, "a = " + "[" * 5000, "= \0 ]"])
def test_deep_and_broken_text_raises_nothing(text, syntax):
    assert all(len(keys) <= 6 for keys in key_lines(text, syntax))
