from pathlib import Path

import pytest

from fumehood.apps.batch.items import combined, is_pinned, is_public, items_of, own_options
from fumehood.apps.batch.listing import Entry, read_list
from fumehood.intake.target import parse_target
from fumehood.model.errors import InputError
from fumehood.model.options import Options
from tests.support.scans import ROOT

FIRST, SECOND, WORDS = "npm:@a/b@1.0.0", "pypi:c[d,e]==2", "--secret KEY -- . x,y"
TOKEN = "ghp_" + "a1B2" * 9


def read(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_list(folder / name)


def items(*rows):
    return list(items_of(Entry(number, *row) for number, row in enumerate(rows, 1)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.txt", f"# ours\n{FIRST}  # why\n\n{SECOND} {WORDS}\n"),
        ("pasted.txt", f"```text\n{FIRST}\r\n{SECOND} {WORDS}\r\n```"),
        ("bare.tsv", f"{FIRST}\t\n{SECOND}\t{WORDS}\n"),
        ("more.tsv", f"target\targuments\tnote\n{FIRST}\n{SECOND}\t{WORDS}\ta, b; c\n"),
        ("comma.csv", f'\ufeffTarget,Arguments\n{FIRST},\n,\n"{SECOND}","{WORDS}"\n'),
        ("sheet.csv", f'target,arguments\n{FIRST},\n"{SECOND}","{WORDS}"\ntarget,arguments\n'),
        ("excel.csv", f"sep=;\nOur servers;\nargs;package\n;{FIRST}\n{WORDS};{SECOND}\n"),
        ("unicode.txt", f"target\targuments\r\n{FIRST}\t\r\n{SECOND}\t{WORDS}\r\n".encode("utf-16")),
    ],
)
def test_every_form_of_a_list_reads_the_same(tmp_path, name, content):
    assert [one[1:] for one in read(tmp_path, name, content)] == [(FIRST, "", ""), (SECOND, WORDS, "")]


def test_the_survey_s_list_reads_as_it_is():
    listed = ROOT / "bench/survey.tsv"
    found = list(items_of(read_list(listed)))
    assert [one.entry.problem for one in found] == [""] * (len(listed.read_text().splitlines()) - 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "names no target"),
        ("target,arguments\n", "names no target"),
        (b"PK\x03\x04\x00\x00", "save a spreadsheet as CSV"),
        (f'target,arguments\n{FIRST},"-- x\n{FIRST},\n', "line 2: a quote is not closed"),
    ],
)
def test_what_is_no_list_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, "list.csv", content)


def test_a_cell_too_many_spoils_only_its_row(tmp_path):
    faulty, sound = read(tmp_path, "list.csv", f"target,arguments\n{FIRST},-- a,b\n{FIRST},-- a\n")
    assert "more cells than columns" in faulty.problem
    assert sound == Entry(3, FIRST, "-- a")


def test_a_path_may_start_from_the_list(tmp_path):
    (tmp_path / "my server").mkdir()
    assert read(tmp_path, "list", "my server\n")[0].target == str(tmp_path / "my server")


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ((FIRST, "--chamber daytona"), "a row cannot give --chamber"),
        ((FIRST, "--model-url=https://x.test"), "a row cannot give --model-url"),
        ((FIRST, "hunter2"), "a word that is no option"),
        ((FIRST, "--env A"), "--env NAME=VALUE"),
        ((FIRST, "--secret"), "--secret has no value"),
        ((FIRST, "-- 'x"), "not closed"),
        (("installed:", ""), "your own configs"),
        (("", "-- x"), "no target"),
    ],
)
def test_a_faulty_row_says_its_line_and_why(row, problem):
    (item,) = items(row)
    assert item.target is None
    assert item.entry.problem.startswith("line 1: ")
    assert problem in item.entry.problem


def test_a_row_adds_to_the_options_but_cannot_raise_the_timeout():
    shared = Options.given(env={"A": "1", "B": "1"}, args=["all"], secrets=(), timeout=60)
    options = combined(shared, own_options(r"'--env B=C:\x --timeout=90 -- 'one word'"))
    assert (options.env, options.args, options.timeout) == ({"A": "1", "B": r"C:\x"}, ("one word",), 60)


def test_a_repeat_is_dropped_and_other_arguments_get_a_report_of_their_own():
    first, second = items(("pypi:A_b==1", ""), ("pypi:a-b==1", ""), ("pypi:a-b==1", "-- x"))
    assert second.name == f"{first.name}-2"


def test_a_name_is_a_plain_file_name_and_no_credential_is_shown():
    found = items(("https://me:hunter2@git.test/a/b.git", f"--env KEY={TOKEN}"), ("../../no/such", ""))
    assert [Path(one.name).name for one in found] == [one.name for one in found]
    shown = str([(one.name, one.shown, one.shown_arguments) for one in found])
    assert "git.test/a/b" in shown
    assert "hunter2" not in shown
    assert TOKEN not in shown


def test_workers_fetch_only_what_needs_no_login():
    targets = (FIRST, "https://git.test/a.git", "https://me:pw@git.test/a.git", "git@git.test:a/b.git", ".")
    assert [is_public(parse_target(one)) for one in targets] == [True, True, False, False, False]


def test_only_an_exact_version_is_pinned():
    targets = ("npm:a@1.0.0", "npm:a@latest", "npm:a")
    assert [is_pinned(parse_target(one), "1.0.0") for one in targets] == [True, False, False]


@pytest.mark.parametrize("total", ["Total,", "TOTAL: 2 servers,", "Grand total,2", ",Total", "2,Sum"])
def test_a_spreadsheets_total_is_no_target(tmp_path, total):
    (path := tmp_path / "list.csv").write_text(f"target,owner\nnpm:total,Ann\npypi:b,Total\n{total}\n")
    assert [one.target for one in read_list(path)] == ["npm:total", "pypi:b"]
