"""What a folder is taken for, and what is planned for it."""

import pytest

from fumehood.intake.ecosystems.npm.scripts import node_imports
from fumehood.intake.ecosystems.pypi.scripts import python_imports
from fumehood.intake.files import Files
from fumehood.intake.parts.project import read_root
from fumehood.model.marks import FOLDER
from fumehood.model.options import IntendedUse
from fumehood.model.parts import Server, Skill
from tests.support.scans import write_files

SERVES = "if method == 'tools/list': pass\n"
DECLARED = Server(name="app", command=("python3", "server.py"))
SKILL = Skill(name="pdf", path="skills/pdf/SKILL.md")
BUILT = "[build-system]\nrequires=['setuptools']\n[project]\nname='lib'\n"


@pytest.fixture
def files(folder):
    def write(contents):
        write_files(folder, contents)
        found = Files("app")
        found.contents = {name: (folder / name).read_bytes() for name in contents}
        found.names = set(contents)
        return found

    return write


@pytest.fixture
def read(files):
    return lambda contents, *others, **options: read_root(files(contents), "app", IntendedUse(**options), others)


@pytest.mark.parametrize(
    ("contents", "options", "is_server", "is_project"),
    [
        ({"package.json": {"name": "notes-mcp", "bin": "a.js"}, "a.js": ""}, {}, True, False),
        ({"package.json": {"bin": "a.js", "dependencies": {"@modelcontextprotocol/sdk": "1"}}}, {}, True, False),
        ({"package.json": {"bin": "a.js", "keywords": ["MCP"]}, "a.js": "", "test/a.js": ""}, {}, True, True),
        ({"server.py": f"import tools\n{SERVES}", "tools.py": ""}, {}, True, False),
        ({"server.py": SERVES, "other.py": ""}, {}, True, True),
        ({"server.py": SERVES}, {"kind": "repo"}, False, True),
        ({"server.py": "import flask"}, {}, False, True),
        ({"server.py": ""}, {"args": ["--stdio"]}, True, False),
        ({"server.py": "", "test_it.py": ""}, {"kind": "mcp"}, True, False),
        ({"package.json": {"name": "mcp-client", "main": "a.js"}, "a.js": "send('ping')"}, {}, False, True),
        ({"package.json": {"name": "memcpy", "bin": "a.js"}}, {}, False, True),
        ({"README.md": ""}, {}, False, True),
        ({"data.csv": ""}, {}, False, False),
    ],
)
def test_what_it_is(read, contents, options, is_server, is_project):
    root = read(contents, **options)
    assert (bool(root.servers), bool(root.projects)) == (is_server, is_project)


@pytest.mark.parametrize(
    ("contents", "part", "is_project"),
    [
        ({"README.md": "", "server.py": f"from . import wire\n{SERVES}", "wire.py": ""}, DECLARED, False),
        ({"server.py": SERVES, "AGENTS.md": ""}, DECLARED, True),
        ({"README.md": "", "skills/pdf/fill.py": "", "skills/pdf/package.json": {"version": "1"}}, SKILL, False),
        ({"skills/pdf/fill.py": "", "lib/other.py": ""}, SKILL, True),
    ],
)
def test_code_that_another_part_runs_makes_no_project(read, contents, part, is_project):
    root = read(contents, part)
    assert (root.servers, bool(root.projects)) == ([], is_project)


def test_documents(read):
    wanted = ["README.rst", "AGENTS.md", ".cursorrules", ".claude/rules/a.md", "src/CLAUDE.md", ".cursor/rules/b.mdc"]
    root = read(dict.fromkeys((*wanted, "docs/guide.md", "node_modules/x/AGENTS.md"), ""))
    assert sorted(root.projects[0].documents) == sorted(wanted)


@pytest.mark.parametrize(
    ("contents", "reason"),
    [
        ({"README.md": "", "main.go": "", "cmd/x.go": "", "scripts/gen.py": ""}, "mostly in Go"),
        ({"tool": b"\x7fELF", "run.exe": ""}, "compiled programs with no source, which are not run: run.exe, tool"),
        ({"pyproject.toml": BUILT, "lib/__init__.py": "", "lib/a.c": "", "lib/b.c": "", "make.sh": ""}, None),
    ],
)
def test_code_that_cannot_be_run_is_named(read, contents, reason):
    unrun = read(contents).projects[0].unrun
    assert reason in unrun if reason else unrun is None


@pytest.mark.parametrize(
    "contents",
    [
        {"pyproject.toml": f"{BUILT}[project.optional-dependencies]\ntest=['lib[more]']\nmore=['dep']\ndocs=['x']"},
        {"pyproject.toml": "[dependency-groups]\ndev=[{include-group='a'},'ruff','sphinx']\na=['dep']"},
        {"pyproject.toml": "[tool.poetry.group.test.dependencies]\ndep='*'"},
        {"pyproject.toml": "[tool.pdm.dev-dependencies]\ntest=['dep']"},
        {"pyproject.toml": "[tool.hatch.envs.default]\ndependencies=['dep']"},
        {"setup.py": "setup(name='lib', extras_require={'testing': ['dep']})"},
        {"tox.ini": "[testenv]\ndeps =\n  dep\n  old: other\n"},
        {"requirements-dev.txt": "dep\nx @ https://elsewhere.test/x.zip\n"},
        {"tests/test_b.py": "import os, dep, test_a\ndef f():\n    import absent_on_purpose"},
    ],
)
def test_what_the_tests_need_comes_from_every_usual_place(read, contents):
    needs = read({"tests/test_a.py": "", **contents}).needs
    assert (set(needs.python.optional), needs.unfetchable) == ({"pytest", "dep"}, ())


def test_what_a_back_end_asks_for_late_is_fetched(read):
    pyproject = "[build-system]\nrequires=['setuptools-scm']\nbuild-backend='own'\nbackend-path=['.']"
    root = read({"pyproject.toml": pyproject, "own.py": "def get_requires_for_build_wheel(c): return ['late>=1']"})
    assert (root.needs.python.optional, root.needs.python.unversioned) == (("late>=1",), True)
    assert root.projects[0].modules == ()


def test_nested_packages(read):
    root = read(
        {
            "package.json": {"private": True},
            "pnpm-workspace.yaml": "packages: ['packages/*']\ncatalog: {dep: ^2}",
            "packages/a/package.json": {"name": "a", "dependencies": {"dep": "catalog:"}},
            "packages/a/index.js": "",
            "python/pyproject.toml": BUILT,
            "python/src/lib/__init__.py": "",
            "broken/pyproject.toml": "[",
            "examples/demo/package.json": {"version": "1"},
        }
    )

    projects = {project.name: project for project in root.projects}
    assert list(projects) == ["app", "broken", "python", "packages/a"]
    assert "not valid TOML" in projects["broken"].skipped
    assert (projects["python"].needs.folder, projects["python"].modules[0].name) == ("python", "lib")
    assert (projects["app"].modules, projects["packages/a"].needs) == ((), None)
    assert root.needs.node.packages[1].manifest["dependencies"] == {"dep": "^2"}


@pytest.mark.parametrize("beside", [{}, {"app/run.sh": "true"}], ids=["alone", "with something to run"])
def test_a_nested_package_with_nothing_to_install_keeps_what_cannot_be_fetched(read, beside):
    requirement = "dep @ git+https://code.test/dep.git"

    root = read({"app/pyproject.toml": f"[project]\ndependencies=['{requirement}']", **beside})

    assert root.projects[1].needs.unfetchable == (requirement,)


def test_a_projects_own_list_of_dependencies_may_name_the_project(read):
    dynamic = "[tool.setuptools.dynamic]\ndependencies={file='requirements.txt'}"

    needs = read({"pyproject.toml": BUILT + dynamic, "requirements.txt": "-e .\nsix"}).needs.python

    assert (needs.projects, needs.requirements) == ((".",), ("six",))


def test_packages_beyond_the_bound_are_named(read):
    root = read({f"p{number:02}/setup.py": "setup()" for number in range(14)})
    assert "scan p12, p13 by themselves" in root.projects[-1].skipped


def test_a_workspace_member_is_not_taken_from_the_index(read):
    pyproject = "[project]\ndependencies=['lib']\n[tool.uv.sources]\nlib={workspace=true}"
    needs = read({"pyproject.toml": pyproject, "libs/one/pyproject.toml": f"{BUILT}dependencies=['dep']"}).needs
    assert (needs.python.projects, needs.python.requirements) == (("libs/one",), ("dep",))


def test_a_script_is_an_entry_point_only_if_it_says_so(read):
    root = read({"run.py": "if __name__ == '__main__': pass", "parts.py": ""})
    assert [one.invocation.argv for one in root.projects[0].entry_points] == [("python3", f"{FOLDER}/run.py")]


def test_a_package_may_bear_the_name_of_a_side_folder(read):
    project = read({"setup.py": "setup(name='demo')", "demo/__init__.py": "", "docs/conf.py": ""}).projects[0]
    assert ([(one.name, one.role) for one in project.modules], project.passed_over) == ([("demo", "main")], ("docs",))


def test_imports_name_distributions(files):
    found = files(
        {
            "a.py": "import os, yaml, near\nfrom PIL import Image\nfrom . import x\nfrom google.cloud import storage",
            "near.py": "def broken(:",
            "own/__init__.py": "",
            "own/yaml.py": "",
            "a.mjs": "import a from '@s/a/sub'\nrequire('fs'); import('./b'); require('node:os')\n// require('old')",
        }
    )
    assert python_imports(found, ["a.py", "near.py"]) == ["google-cloud-storage", "pillow", "pyyaml"]
    assert node_imports(found, found.names) == ["@s/a"]


def test_a_shell_script_that_a_nested_package_passes_over_is_named(take):
    artifact = take({"web/package.json": {"version": "1"}, "web/index.js": "", "web/deploy.sh": ""})
    assert any("web/deploy.sh (a shell script" in remark for remark in artifact.remarks)


def test_setup_py_makes_no_warning_on_the_host(take, recwarn):
    artifact = take({"setup.py": 'from setuptools import setup\nsetup(name="a", description="\\d")'})
    assert artifact.name == "a" and not recwarn.list
