import pytest

from fumehood.intake.code.side_effects import first_means, leads_in
from fumehood.model.artifact import File


@pytest.mark.parametrize(
    ("path", "code", "means"),
    [
        ("a.py", "import json, os, helper\nprint(json.load(open(os.environ['A'], 'rb')).replace('a', 'b'))", None),
        ("a.py", "import paramiko", "paramiko"),
        ("a.py", "from os import remove as tidy", "remove"),
        ("a.py", "path.open(mode)", "open for writing"),
        ("a.py", "getattr(os, name)()", "getattr"),
        ("a.py", "def (", "code that could not be parsed"),
        ("a.js", "console.log(require('node:fs').readFileSync(process.argv[2]))", None),
        ("a.js", "fs.renameSync(a, b)", "renameSync"),
        ("a.mjs", "import pg from 'pg'", "pg"),
        ("a.mjs", 'import{exec as e}from"node:net"', "net"),
        ("a.mjs", '/* MIT */import pg from "pg"', "pg"),
        ("a.js", "require('./' + name)", "require("),
        ("a.sh", 'if [ -f "$1" ]; then\n  n=$(wc -l "$1" 2>/dev/null); echo "a; b > c" >&2\nfi', None),
        ("a.sh", "cat a && git push", "git"),
        ("a.sh", "echo > README.md", "a redirection"),
        ("a.sh", "case $1 in a) git push ;; esac", "git"),
        ("a.sh", "ls # it's\ngit push # it's", "git"),
        ("a.sh", "git() { command git push; }", "git"),
        ("a.sh", '"$TOOL" push', "$TOOL"),
        ("a.sh", "function f { command -v git >&-; }\ncat <<END\nUsage: f\nEND\n((n++)); f", None),
        ("a.sh", "cat <<END >out\na\nEND", "a redirection"),
        ("a.sh", "cat <<END\n`git push` $a\nEND", "code that could not be parsed"),
        ("a.sh", "echo a\n\\git push", "code that could not be parsed"),
        ("a.sh", "echo a | cat\necho b | cat | cat\ngit push >/dev/null", "code that could not be parsed"),
        ("a.sh", "[ a > b ]", "code that could not be parsed"),
        ("a.sh", "if true; then", "code that could not be parsed"),
    ],
)
def test_what_code_could_act_with(path, code, means):
    lead = first_means(File(path=path, content=code.encode()), {"helper"})
    assert (lead and lead.text) == means


def test_a_minified_import_is_a_sign_of_the_network():
    (lead,) = leads_in(File(path="a.mjs", content=b'\nimport{get as g}from"node:https"'))
    assert (lead.kind, lead.line) == ("network", 2)
