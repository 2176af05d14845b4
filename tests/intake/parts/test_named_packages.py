import pytest

from fumehood.intake.parts.programs.needs import installings, packages_in_manual


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('sudo python3 -m pip install -U "A_b[x]>=2" c==1 # d', [("a-b", ""), ("c", "")]),
        ("cd a && npm i -g @a/b@2 c", [("@a/b", ""), ("c", "")]),
        ("npx -y a@latest install https://b.test", [("a", "")]),
        ("npm create a@latest -- b", [("create-a", "")]),
        ("uvx --from a b c", [("a", "")]),
        ("brew install a b/tap/c", [("a", ""), ("b/tap/c", "the repository of b")]),
        ("pip install a -i https://b.test/simple", [("a", "https://b.test/simple")]),
        ("NPM_CONFIG_REGISTRY=https://b.test npx a", [("a", "https://b.test")]),
        ("pip install -e git+https://b.test/a", [("git+https://b.test/a", "git+https://b.test/a")]),
        ("cargo install --git https://b.test/a", [("https://b.test/a", "https://b.test/a")]),
        ("npm i a/b", [("a/b", "the repository of a")]),
        ("pip install -r requirements.txt <package> your-package ./a", []),
        ("echo pip install a", []),
    ],
)
def test_a_line_names_its_packages_and_where_they_come_from(line, expected):
    assert [(one.name, one.source) for found in installings(line) for one in found.packages] == expected


def test_a_manual_names_them_only_in_code():
    text = "Use npx directly, or `npm i a`.\n\n```sh\npip install \\\n  b\n```\n"
    assert [one.name for one in packages_in_manual(text)] == ["a", "b"]
