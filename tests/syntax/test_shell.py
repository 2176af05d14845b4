import subprocess
import sys

import pytest

from fumehood.syntax.pieces import Statement
from fumehood.syntax.shell.commands import (
    command_texts,
    inline_script,
    options_and_operands,
    runs_inline_script,
    simple_commands,
    without_heredocs,
    without_sudo,
)
from fumehood.syntax.shell.statements import shell_pieces
from fumehood.syntax.shell.variables import assigned, braced, comparisons, read_pattern, used_without_default


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("A=1 sudo -E make 'a b' \\\n  c >out 2>&1 # d", [["make", "a b", "c"]]),
        ("if a; then b | c; fi", [["a"], ["b"], ["c"], ["fi"]]),
        ("a $(b) && `c`", [["a"], ["b"], ["c"]]),
        ("npm install <package> --save", [["npm", "install", "<package>", "--save"]]),
        ("echo it's\ncommand -v jq", [["echo", "its"], ["jq"]]),
        ("a # b \\\nc \\\\\nd", [["a"], ["c", "\\\\"], ["d"]]),
        ("a ' #' pu\\\nsh", [["a", " #", "push"]]),
        ('a "\\" #"; b', [["a", " #"], ["b"]]),
        ("function f { git push -f; }", [["git", "push", "-f"]]),
        ("cat << END", [["cat"]]),
        ("./env a", [["./env", "a"]]),
    ],
)
def test_commands_are_read_even_from_what_is_no_valid_shell(text, commands):
    assert list(simple_commands(text)) == commands


@pytest.mark.parametrize(
    "wrapper",
    [
        *("sudo -u me", "sudo -Eu me", "sudo -ume", "sudo --user me --", "sudo --user=me", "/usr/bin/env -u A B=1"),
        *("timeout -s KILL $LIMIT", "timeout 1.5", "xargs -I {} -n 1", "nice -n 5 nohup", "sudo -n stdbuf -o L"),
    ],
)
def test_wrappers_are_taken_off_with_the_values_of_their_options(wrapper):
    assert list(simple_commands(f"{wrapper} pip install x")) == [["pip", "install", "x"]]
    assert without_sudo(f"sudo {wrapper} pip install x".split()) == ["pip", "install", "x"]


def test_a_text_is_cut_at_its_operators():
    assert command_texts("a&&b||c|d;e\nf&g") == ["a", "b", "c", "d", "e", "f&g"]
    assert command_texts("a&&b&c", also_at="&") == ["a", "b", "c"]


@pytest.mark.parametrize("opening", ["cat <<END", "cat <<-'END' >out", 'cat << "END"', "echo $((1 <<2)); cat <<END"])
def test_a_here_document_is_left_out(opening):
    assert without_heredocs(f"{opening}\nbody\n\tEND\nafter") == f"{opening}\nafter"


@pytest.mark.parametrize("line", ["echo $((1 <<OTHER))", "# <<END", "echo '<<END'", "cat <<<END"])
def test_what_opens_no_here_document_hides_nothing(line):
    text = f"{line}\nafter\nEND"
    assert without_heredocs(text) == text


@pytest.mark.parametrize(
    "opening",
    [
        *("bash <<END", "sh << 'END'", "cat <<END | sudo -u me /bin/sh", "bash -euo pipefail <<END", "sudo -i <<END"),
        *("bash -s a <<END", "bash \\\n  <<END", 'eval "$(cat <<END', ". /dev/stdin <<END", "su - me <<END"),
    ],
)
def test_what_is_fed_to_a_shell_stays(opening):
    assert ["body"] in simple_commands(without_heredocs(f"{opening}\nbody\nEND"))


@pytest.mark.parametrize("opening", ["bash a.sh <<END", "sh -c cat <<END", "sudo tee bash \\\n  <<END"])
def test_what_a_shell_passes_on_is_left_out(opening):
    assert without_heredocs(f"{opening}\nbody\nEND") == opening


def test_substitutions_stay_unless_the_word_is_quoted():
    assert without_heredocs("cat <<END\na $(b) `c` \\`d\nEND") == "cat <<END\n$(b)\n`c`"
    assert without_heredocs("cat <<'END'\na $(b)\nEND") == "cat <<'END'"


def test_sudo_is_taken_off_with_its_options():
    assert without_sudo("/usr/bin/sudo -u me A=1 sudo -E rm -u a".split()) == ["rm", "-u", "a"]
    assert without_sudo(["sudo"] * 5000) == []


def test_a_shell_is_given_a_script():
    assert inline_script("bash", ["-lc", "a", "b"]) == "a"
    assert inline_script("bash", ["-c"]) is None
    assert inline_script("python3", ["-c", "a"]) is None
    assert inline_script("bash", ["-eo", "pipefail", "-c", "-x", "a"]) == "a"
    assert inline_script("bash", ["run.sh", "-c", "a"]) is None
    assert runs_inline_script("bash", ["-e", "-c", "a"])


def test_options_take_their_values():
    words = iter("-y --from a --with=b -ihttps://c.test/?d=e f --from".split())
    found = list(options_and_operands(words, "--from".__eq__))
    assert found == [
        ("-y", ""),
        ("--from", "a"),
        ("--with", "b"),
        ("-i", "https://c.test/?d=e"),
        ("", "f"),
        ("--from", ""),
    ]


def test_the_words_after_an_operand_are_left_to_the_caller():
    words = iter(["program", "--its-own"])
    assert next(options_and_operands(words, bool)) == ("", "program")
    assert list(words) == ["--its-own"]


def test_variables():
    assert braced("$A/${B} $1") == "${A}/${B} $1"
    assert used_without_default("$A ${B} ${C:-1}") == ["A", "B"]
    assert assigned("a=1; read -r b; for c in $d") == {"a", "b", "c"}


def test_comparisons_are_those_of_tests_and_cases():
    text = '[ "${A:-}" != b ]\ncase "$1" in\n  c | d*) ;;\n  (*e) ;;\nesac'
    assert list(comparisons(text)) == [("A", "!=", "b"), ("1", "=", "c"), ("1", "=", "d*"), ("1", "=", "*e")]


def test_a_mark_is_found_inside_the_case_of_another_variable():
    text = "case $1 in a) case § in b) ;; esac;; esac; [[ § =~ c ]]"
    assert list(comparisons(text, "§")) == [("§", "=~", "c"), ("§", "=", "b")]


@pytest.mark.parametrize(("pattern", "relation"), [("a", "is"), ("a*", "starts"), ("*a", "ends"), ("*a*", "holds")])
def test_stars_say_what_a_pattern_asks(pattern, relation):
    assert read_pattern(pattern) == (relation, "a")


def test_statements_and_texts_have_their_spans():
    source = b"# why\nf() { until a; do b 'c' | d >e; done; }\n"
    pieces = list(shell_pieces(source))
    statements = [one for one in pieces if isinstance(one, Statement)]
    assert [(source[slice(*one.span)], one.within, one.stand_in) for one in statements] == [
        (b"a", "f", b"true"),
        (b"b 'c' | d >e", "f", b":"),
    ]
    texts = [(source[slice(*span)], bool(one.joint)) for one in pieces if one not in statements for span in one.spans]
    assert texts == [(b"c", False), (b" why", True)]


def test_commands_are_read_without_tree_sitter():
    """The supervisor's image has none."""
    code = "import sys; sys.modules['tree_sitter'] = None; import fumehood.syntax.shell.commands"
    subprocess.run([sys.executable, "-c", code], check=True)
