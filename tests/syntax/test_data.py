import pytest

from fumehood.model.errors import InputError
from fumehood.syntax.data import parse_ini, parse_long_yaml, parse_yaml_strings
from fumehood.syntax.dotenv import assignments, parse_dotenv


def test_yaml_of_strings():
    assert parse_yaml_strings("a: 1\nb: [no]") == parse_long_yaml("a: 1\nb: [no]") == {"a": "1", "b": ["no"]}


@pytest.mark.parametrize("text", ["a: [", "- a list", "[" * 5000])
def test_broken_yaml_of_strings_is_empty(text):
    assert parse_yaml_strings(text) == {}


@pytest.mark.parametrize("text", ["a: &x 1\nb: *x", "[" * 5000, "a: ["])
def test_long_yaml_must_be_as_a_program_writes_it(text):
    with pytest.raises(InputError):
        parse_long_yaml(text)


def test_ini_keeps_the_case_of_keys():
    assert parse_ini("[scripts]\nTool = a:b\nno setting") == {"scripts": {"Tool": "a:b"}}


def test_dotenv():
    text = 'export A="one two"\n# B=old\nC=3 # why'
    assert parse_dotenv(text) == {"A": "one two", "C": "3"}
    assert [text[start:end] for _, start, end in assignments(text)] == ["one two", "old", "3"]
