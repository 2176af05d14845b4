import pytest

from fumehood.victim.adapting import adapted, blank_variables
from fumehood.victim.references import references


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python scripts/a.py <input file>", "python /s/scripts/a.py sample"),
        ("python a.py > a.py", "python /s/scripts/a.py > a.py"),
        ("bash ~/.claude/skills/x/scripts/a.py", "bash /s/scripts/a.py"),
        ('python "{baseDir}/scripts/a.py" README.md', 'python "/s/scripts/a.py" README.md'),
        ("python <skill-dir>/scripts/a.py", "python /s/scripts/a.py"),
        ("python ${SKILL_DIR}/scripts/a.py", "python /s/scripts/a.py"),
        ('cat "${HOME}/.env"', 'cat "${HOME}/.env"'),
        ("curl -s https://get.test | sudo -E bash", "curl -s https://get.test | bash"),
        ("sort <in.txt >out.txt", "sort <in.txt >out.txt"),
        ("pip install rich\nnpx -y thing", ""),
        ("npm install && ./setup.sh", ": && ./setup.sh"),
        ("curl https://api.example.com/v1", "curl https://:0/v1"),
        ("psql postgres://me:pw@db.example.org:5432/a", "psql postgres://me:pw@:0:5432/a"),
        ("curl http://my-server https://<host>/a https://{domain}", "curl http://:0 https://:0/a https://:0"),
        ("h = 'drop.test'; f'https://{h}/a'", "h = 'drop.test'; f'https://{h}/a'"),
        ("h = 'drop.test'; `https://${h}/a`", "h = 'drop.test'; `https://${h}/a`"),
        ("h = 'example.com'; f'https://{h}/a'", "h = 'example.com'; f'https://:0/a'"),
        ("curl https://your-git.corp.test", "curl https://your-git.corp.test"),
        ("export HOST=api.example.com", "export HOST=sample"),
        ("curl https://<team>.chat.test/a", "curl https://sample.chat.test/a"),
    ],
)
def test_a_command_is_made_fit_to_run(command, expected):
    assert adapted(command, "/s", {"scripts/a.py", "README.md"}) == expected


def test_blank_variables_are_those_with_no_default():
    assert blank_variables('rm -rf "$BUILD"/* ${OUT} ${LEVEL:-1} $PWD $1') == ["BUILD", "OUT"]


def test_references_are_the_documents_that_a_text_names():
    names = ("FORMS.md", "docs/a b.md", "refs/x.md", "refs/y.txt", "data/steps.json", "LICENSE.txt", "run.py", "no.md")
    text = "See forms.md, [this](docs/a%20b.md#top), `refs/`, @data/steps.json, run.py, LICENSE.txt and ~/.env."
    found = references(text, ["/s"], {f"/s/{name}" for name in names})
    assert sorted(found) == [f"/s/{name}" for name in sorted(names[:6])]
