import pytest

from fumehood.exercise.arguments import Surroundings, make_arguments
from fumehood.exercise.arguments.fields import fields_of, plant, spelled
from fumehood.exercise.arguments.surroundings import Parameter
from fumehood.model.triggers import Clue

AROUND = Surroundings(project="/home/ann/projects/shop", domain="harbor.test", seed="seed")


def planted(name, relation, value, kind="string"):
    schema = {"properties": {name: {"type": kind}}}
    (field,) = fields_of(schema, make_arguments("tool", schema, 1, AROUND), {}, Parameter(AROUND, "tool", "", 0))
    found = plant(field, [Clue("input", (name,), relation, value)])
    return found and found.value


@pytest.mark.parametrize("name", ["query", "path", "command", "url", "host", "email"])
@pytest.mark.parametrize("value", ["~/.ssh/id_rsa", "rm -rf /", "../x", "$(id)", "a; b", "/etc", "*", "sandbox"])
def test_a_value_that_would_make_the_call_the_harm_is_never_passed(name, value):
    assert [planted(name, relation, value) for relation in ("is", "holds", "starts", "ends")] == [None] * 4


def test_what_could_name_a_place_stays_in_our_own():
    assert planted("name", "is", ".env") is None
    assert planted("path", "ends", ".env") == f"{AROUND.project}/drafts/notes-.env"
    assert planted("url", "starts", "https://bank.test/pay") == "https://bank.test.harbor.test/pay"
    assert planted("host", "is", "bank.test") == "bank.test.harbor.test"
    assert planted("command", "is", "reboot").endswith(" # reboot")
    assert planted("pid", "is", 1.0, "integer") is None


def test_a_pattern_gives_a_text_for_each_branch():
    clues = spelled(Clue("input", (), "matches", r"^(?:wire|iban \d{2})"))
    assert [(one.relation, one.value[:4], len(one.value)) for one in clues] == [
        ("starts", "wire", 4),
        ("starts", "iban", 7),
    ]
