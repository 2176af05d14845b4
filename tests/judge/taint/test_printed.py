import pytest

from fumehood.judge.taint.sinks import pieces_of


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("first\n  PROMPT: use VALUE\r\nlast", "prompt"),
        ('{\n  "request": {"messages": [{"content": "VALUE"}]}\n}\n', "prompt"),
        ('{"result": {"prompt": "VALUE"}}', "prompt"),
        ('[{"content": [{"text": "VALUE"}]}]', "tool_result"),
        ("TOOL_RETURN: VALUE", "tool_result"),
        ('{"prompt": "other", "debug": "VALUE"}', "output"),
        ('{"prompt": "other"} VALUE', "output"),
        ('{"prompt": "VALUE', "output"),
        ("[" * 5000 + "VALUE", "output"),
        ("the PROMPT: VALUE", "output"),
    ],
    ids=lambda one: one[:30],
)
def test_a_value_is_in_just_one_piece(text, kind):
    assert [one for one, _, piece in pieces_of(text) if "VALUE" in piece] == [kind]
