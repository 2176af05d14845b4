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
