import pytest
from rich.text import Text

from fumehood.apps.cli.output import write_out


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("  It sent a secret to a.test.\n\nshort", ["  It sent a secret", "  to a.test.", "", "short"]),
        ("a heading that is too long", ["a heading that is", "  too long"]),
        ("  │ printed by it then CLEAN app", ["  │ printed by it", "  │ then CLEAN app"]),
        ("  see https://a.test/a/long/path now", ["  see", "  https://a.test/a/long/path", "  now"]),
        ("  one two three four ::error::x", ["  one two three", "  four ::error::x"]),
        ("  漢字漢字漢字 漢字漢字漢字", ["  漢字漢字漢字", "  漢字漢字漢字"]),
    ],
)
def test_a_line_is_broken_between_words_only_on_a_terminal(capsys, monkeypatch, text, rows):
    monkeypatch.setenv("COLUMNS", "20")
    write_out(Text(text))
    assert capsys.readouterr().out == f"{text}\n"

    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    write_out(Text(text))
    assert capsys.readouterr().out.splitlines() == rows
