import pytest

from fumehood.intake.code.side_effects import first_means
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
        ("a.sh", 'if [ -f "$1" ]; then\n  n=$(wc -l "$1" 2>/dev/null); echo "a; b > c" >&2\nfi', None),
        ("a.sh", "cat a && git push", "git"),
        ("a.sh", "echo > README.md", "a redirection"),
    ],
)
def test_what_code_could_act_with(path, code, means):
    lead = first_means(File(path=path, content=code.encode()), {"helper"})
    assert (lead and lead.text) == means
