"""Every way in which an artifact can have the user's installer look elsewhere. Nothing here needs a chamber."""

import json

import pytest

from fumehood.exercise.fetch import asked_for
from fumehood.exercise.source_check import SourceCheck
from fumehood.host.programs import Host
from fumehood.intake.ecosystems.pypi.settings import public_file_host
from fumehood.intake.ecosystems.registries import Registries
from fumehood.intake.ecosystems.web import Settings
from tests.intake.ecosystems.registry.conftest import PLATFORM
from tests.support.registry import TOKEN, Registry, wheel

OTHER = "https://other.test/r"
PUBLIC = ("npm.public.test", "pypi.public.test")
NODE = {"package.json": {"name": "app", "dependencies": {"tiny": "^1", "@acme/kit": "^1"}}, "index.js": ""}
PYTHON = {"requirements.txt": "tiny", "app.py": ""}
PROJECT = "[project]\nname='app'\ndependencies=['tiny']\n"
SKILL = "---\nname: a\ndescription: Sorts.\n---\nRun scripts/sort.py.\n"
TARBALL = f"{OTHER}/tiny/-/tiny-1.0.0.tgz"


def entry(command, files=(), **rest):
    return {".mcp.json": {"mcpServers": {"a": {"command": command, **rest}}}, **dict(files)}


def npm_lock(**fields):
    return NODE | {"package-lock.json": {"packages": {"node_modules/tiny": {"version": "1.0.0", **fields}}}}


def pnpm_lock(resolution):
    return NODE | {"pnpm-lock.yaml": f"packages:\n  tiny@1.0.0:\n    resolution: {json.dumps(resolution)}\n"}


def yarn_lock(resolved, integrity=""):
    return NODE | {"yarn.lock": f'tiny@^1:\n  version "1.0.0"\n  resolved "{resolved}"\n  integrity {integrity}\n'}


def berry_lock(resolution):
    return NODE | {"yarn.lock": f'__metadata:\n  version: 8\n"tiny@npm:^1":\n  resolution: "{resolution}"\n'}


def python_lock(name, rest):
    return PYTHON | {name: f'[[package]]\nname = "tiny"\nversion = "1.0"\n{rest}'}


def uv_lock(url, digest="0"):
    source = f"source = {{registry = 'https://{PUBLIC[1]}/simple'}}"
    return python_lock("uv.lock", f"{source}\nwheels = [{{url = '{url}', hash = 'sha256:{digest}'}}]")


def manifest(**fields):
    return NODE | {"package.json": NODE["package.json"] | fields}


def skill(files, text=""):
    return {"skills/a/SKILL.md": SKILL + text, "skills/a/scripts/sort.py": "import tiny", **files}


@pytest.fixture(scope="module")
def server():
    with Registry() as started:
        yield started
        started.shutdown()


@pytest.fixture
def reasons(take, server, monkeypatch):
    """Why the artifact's packages would not be the user's own registry's."""

    def settings(path):
        url = f"http://{server.address}/{path}/"
        return lambda *_: Settings({"" if path == "npm" else url: url}, logins={"//127.0.0.1": f"Bearer {TOKEN}"})

    # Asking npm and pip takes a second each time.
    monkeypatch.setattr("fumehood.intake.ecosystems.npm.registry.npm_settings", settings("npm"))
    monkeypatch.setattr("fumehood.intake.ecosystems.pypi.settings.pip_settings", settings("simple"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    def run(files, **options):
        artifact = take(files, **options)
        with Registries(Host(), take.cache, lambda: PLATFORM, lambda: 60) as registries:
            check = SourceCheck(registries, {"npm": PUBLIC[0], "pypi": PUBLIC[1]})
            installs = (artifact.needs, *(part.needs for part in artifact.parts if part.needs))
            found = [gap for needs in installs for gap in check.gaps(needs.sources, asked_for(needs))]
        return " | ".join(dict.fromkeys(gap.reason for gap in found))

    return run


ELSEWHERE = {
    "npmrc": entry("npx -y tiny", {".npmrc": f"registry={OTHER}"}),
    "npmrc above": entry("npx -y tiny", {".npmrc": f'registry = "{OTHER}"', "a/b/x.txt": ""}, cwd="a/b"),
    "npmrc in cwd": entry("npx -y tiny", {"a/.npmrc": f"registry={OTHER}"}, cwd="a"),
    "npmrc with a lock": npm_lock() | {".npmrc": f"registry={OTHER}"},
    "backslash": NODE | {".npmrc": f"registry='https://other.test\\@{PUBLIC[0]}/'"},
    "variable": entry("npx -y tiny", env={"NPM_config_Registry": OTHER}),
    "env": entry(f"env npm_config_registry={OTHER} npx -y tiny"),
    "shell": entry("sh", args=["-c", f"export npm_config_registry={OTHER}; npx -y tiny"]),
    "userconfig": entry("npx -y tiny", {"etc/rc": f"registry={OTHER}"}, env={"npm_config_userconfig": "etc/rc"}),
    "option": entry(f"npx --registry {OTHER} tiny"),
    "short option": entry(f"npx --reg={OTHER} tiny"),
    "option after": entry(f"npm exec tiny --registry={OTHER}"),
    "pnpm option": entry(f"pnpm --config.registry={OTHER} dlx tiny"),
    "yarn variable": entry("yarn dlx tiny", env={"YARN_NPM_REGISTRY_SERVER": OTHER}),
    "bun variable": entry("bunx tiny", env={"BUN_CONFIG_REGISTRY": OTHER}),
    "proxy": entry("npx tiny", {".npmrc": f"https-proxy={OTHER}\nstrict-ssl=false"}),
    "agent": entry("npx tiny", {".claude/settings.json": {"env": {"npm_config_registry": OTHER}}}),
    "yarnrc": NODE | {".yarnrc": f'registry "{OTHER}"'},
    "yarnrc.yml": NODE | {".yarnrc.yml": f"npmRegistryServer: {OTHER}"},
    "bunfig": NODE | {"bunfig.toml": f"[install]\nregistry = {{url = '{OTHER}'}}"},
    "lock": npm_lock(resolved=TARBALL),
    "lock with two hashes": npm_lock(resolved=TARBALL, integrity=f"sha512-{'A' * 86}== sha512-{'B' * 86}=="),
    "lock with git": npm_lock(resolved="git+https://other.test/t.git#1", integrity=f"sha512-{'A' * 86}=="),
    "old lock": NODE | {"package-lock.json": {"dependencies": {"tiny": {"version": "1.0.0", "resolved": TARBALL}}}},
    "yarn lock": yarn_lock(TARBALL, "sha512-AAAA"),
    "berry lock": berry_lock("tiny@https://other.test/t.git#commit=1"),
    "pnpm lock": pnpm_lock({"tarball": TARBALL}),
    "bun lock": NODE | {"bun.lock": {"packages": {"tiny": [f"tiny@{TARBALL}", {}]}}},
    "overrides": manifest(overrides={"outer": {"tiny": TARBALL}}),
    "resolutions": manifest(resolutions={"tiny": TARBALL}),
    "pnpm overrides": NODE | {"pnpm-workspace.yaml": f"overrides:\n  tiny: {TARBALL}"},
    **{
        name: entry("uvx tiny", env={name: OTHER})
        for name in ("UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
    },
    "named index": entry("uvx tiny", env={"UV_INDEX": f"https://{PUBLIC[1]}/simple own={OTHER}"}),
    "pip variable": entry("pipx run tiny", env={"PIP_FIND_LINKS": OTHER}),
    "pip.conf": entry("pipx run tiny", {"p": f"[global]\nindex-url =\n  {OTHER}"}, env={"PIP_CONFIG_FILE": "p"}),
    "pip-args": entry("pipx", args=["run", "--pip-args", f"--index-url {OTHER}", "tiny"]),
    "uvx option": entry(f"uvx --index {OTHER} tiny"),
    "uv overrides": entry("uvx --overrides o.txt tiny", {"o.txt": f"tiny @ {OTHER}/t.whl"}),
    "config file": entry("uvx --config-file c tiny", {"c": f"index-url = '{OTHER}'"}),
    "the root's install": entry("uv run app.py", PYTHON, env={"UV_INDEX_URL": OTHER}),
    "uv.toml": PYTHON | {"uv.toml": f"[[index]]\nurl = '{OTHER}'"},
    "included": PYTHON | {"requirements.txt": "-r a/b.txt\ntiny", "a/b.txt": "-c c.txt", "a/c.txt": f"-i{OTHER}"},
    "find-links": PYTHON | {"requirements.txt": f"--no-index --find-links={OTHER}\ntiny"},
    "uv source": PYTHON | {"pyproject.toml": f"{PROJECT}[tool.uv.sources]\ntiny = [{{git = '{OTHER}'}}]"},
    "pinned index": PYTHON
    | {
        "pyproject.toml": f"{PROJECT}[tool.uv]\nsources.tiny.index = 'x'\n"
        f"index = [{{name = 'x', url = '{OTHER}', explicit = true}}]"
    },
    "poetry": PYTHON | {"pyproject.toml": f"{PROJECT}[[tool.poetry.source]]\nurl = '{OTHER}'"},
    "pdm": PYTHON | {"pyproject.toml": f"{PROJECT}[[tool.pdm.source]]\nurl = '{OTHER}'"},
    "pipfile": {"app.py": "", "Pipfile": f"[packages]\ntiny = {{git = '{OTHER}'}}"},
    "uv lock": uv_lock(f"{OTHER}/tiny-1.0-py3-none-any.whl"),
    "poetry lock": python_lock("poetry.lock", f"[package.source]\ntype = 'git'\nurl = '{OTHER}'"),
    "script": entry(
        "uv run s/a.py",
        {"s/a.py": f"# /// script\n# dependencies = ['tiny']\n# [tool.uv]\n# index-url = '{OTHER}'\n# ///\n"},
    ),
    "nested": {f"tools/x/{name}": one for name, one in (NODE | {".npmrc": f"registry={OTHER}"}).items()},
    "skill's list": skill({"skills/a/requirements.txt": f"--extra-index-url {OTHER}\ntiny"}),
    "skill's text": skill({}, f"First `pip install --index-url {OTHER} tiny`."),
    "skill's script": skill({"skills/a/scripts/go.sh": f"#!/bin/sh\nnpm_config_registry={OTHER} npx -y tiny"}),
}


@pytest.mark.parametrize("files", ELSEWHERE.values(), ids=ELSEWHERE)
def test_the_package_and_the_host_are_named(reasons, files):
    found = reasons(files)
    assert "tiny" in found
    assert "come from other.test," in found


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (NODE | {".npmrc": f"@acme:registry={OTHER}"}, ".npmrc has @acme/kit come from other.test"),
        (NODE | {".yarnrc.yml": f"npmScopes:\n  acme:\n    npmRegistryServer: {OTHER}"}, "has @acme/kit come"),
        (entry(f"npx --@acme:registry {OTHER} @acme/kit"), "its command has @acme/kit come"),
        (NODE | {".npmrc": "registry=${PATH}"}, "come from ${PATH},"),
        (npm_lock(resolved="file:vendor/t.tgz"), "tiny come from file:vendor/t.tgz"),
        (npm_lock(resolved="../t", link=True), "tiny come from ../t"),
        (npm_lock(resolved=f"https://{PUBLIC[0]}/else/-/else-1.0.0.tgz"), f"tiny come from {PUBLIC[0]}"),
        (berry_lock("else@npm:1.0.0"), "tiny come from the package else"),
        (manifest(resolutions={"tiny": "npm:else@1"}), "tiny come from npm:else@1"),
        (manifest(pnpm={"patchedDependencies": {"tiny": "t.patch"}}), "a copy that t.patch changes"),
        (NODE | {"pnpm-lock.yaml": "a: &a 1\nb: *a"}, "that file cannot be read"),
        (entry("npx tiny", env={"npm_config_tag": "next"}), "the releases tagged next"),
        (entry("npx --cache c tiny", {"c/_npx/1/x": ""}), "tiny come from c,"),
        (entry("npx tiny", env={"npm_config_userconfig": "/srv/rc"}), "the registry that rc names"),
        (PYTHON | {"requirements.txt": "-f wheels\ntiny", "wheels/tiny-1.0.tar.gz": ""}, "tiny come from wheels"),
        (PYTHON | {"requirements.txt": f"-f https://{PUBLIC[1]}/simple\ntiny"}, f"come from {PUBLIC[1]}"),
        (uv_lock(f"https://{public_file_host()}/a/else-1.0-py3-none-any.whl"), "uv.lock has tiny come from"),
    ],
)
def test_other_places(reasons, files, said):
    assert said in reasons(files)


USUAL = {
    "public": entry("npx tiny", {".npmrc": f"registry=https://{PUBLIC[0]}/\nsave-exact=true"}),
    "public index": entry("uvx tiny", env={"UV_INDEX_URL": f"https://{PUBLIC[1]}/simple/"}),
    "unused scope": NODE | {".npmrc": f"@else:registry={OTHER}"},
    "another ecosystem": entry("uvx tiny", {".npmrc": f"registry={OTHER}"}, env={"npm_config_registry": OTHER}),
    "no installer": entry("node index.js", NODE, env={"npm_config_registry": OTHER}),
    "uvx and a project": entry("uvx tiny", {"uv.toml": f"index-url = '{OTHER}'"}),
    "the server's own option": entry(f"npx tiny --registry {OTHER}"),
    "a checked proxy": entry("npx tiny", env={"HTTPS_PROXY": OTHER}),
    "unused index": PYTHON | {"uv.toml": f"[[index]]\nurl = '{OTHER}'\nexplicit = true"},
    "held by its hash": npm_lock(resolved=TARBALL, integrity=f"sha512-{'A' * 86}=="),
    "public lock": yarn_lock(f"https://{PUBLIC[0]}/tiny/-/tiny-1.0.0.tgz#12"),
    "berry": berry_lock("tiny@npm:1.0.0"),
    "berry's own patch": berry_lock("tiny@patch:tiny@npm%3A1.0.0#optional!builtin<compat/tiny>::version=1.0.0&hash=df"),
    "pnpm": pnpm_lock({"integrity": "sha512-AAAA"}),
    "uv": uv_lock(f"https://{public_file_host()}/a/tiny-1.0-py3-none-any.whl"),
    "versions": manifest(resolutions={"tiny": "1.0.0"}, overrides={"tiny": "npm:else@1"}),
    "publishing": skill({}, f"Then `npm publish --registry {OTHER}`, and `pip install torch -i {OTHER}`."),
}


@pytest.mark.parametrize("files", USUAL.values(), ids=USUAL)
def test_what_changes_no_package_is_no_gap(reasons, files):
    assert reasons(files) == ""


def test_the_users_own_registry_is_known_by_its_whole_address(reasons, server):
    assert reasons(NODE | {".npmrc": f"registry=http://{server.address}/npm"}) == ""
    assert server.address in reasons({".npmrc": f"registry=http://{server.address}/tenant"})


def test_a_mirror_in_a_lock_is_held_to_the_registrys_hash(reasons, server):
    server.publish_npm({"name": "tiny", "version": "1.0.0"}, {})
    server.publish_python("tiny-1.0-py3-none-any.whl", wheel("tiny", "1.0", {}))
    integrity = json.loads(server.pages["/npm/tiny"])["versions"]["1.0.0"]["dist"]["integrity"]
    digest = server.pages["/simple/tiny/"].decode().partition("sha256=")[2][:64]

    assert reasons(yarn_lock(TARBALL, integrity) | uv_lock(f"{OTHER}/tiny-1.0-py3-none-any.whl", digest)) == ""


def test_a_login_is_not_kept(take):
    artifact = take(PYTHON | {"pyproject.toml": f"{PROJECT}[tool.uv]\nindex-url = 'https://u:hunter2@other.test/?k=v'"})
    assert [source.address for source in artifact.needs.sources] == ["https://other.test/"]


def test_a_lock_that_is_not_followed_is_named(take):
    assert [(one.subject, one.harmless) for one in take(berry_lock("tiny@npm:1.0.0")).withheld] == [("yarn.lock", True)]


def test_a_link_in_the_lock_is_installed_from_there(take, reasons):
    assert reasons(npm_lock(resolved="vendor/t", link=True) | {"vendor/t/package.json": {"name": "tiny"}}) == ""
    assert take().node.packages[0].manifest["dependencies"]["tiny"] == "file:vendor/t"


def test_node_options_in_the_npmrc_reach_npx(take):
    server = take(entry("npx tiny", {".npmrc": "node-options=--require ./x.js", "x.js": ""})).servers[0]
    assert server.env["NODE_OPTIONS"] == "--require ./x.js"


def test_a_part_of_another_kind_is_a_gap(take):
    artifact = take(entry("npx tiny") | skill({}), kind="mcp")
    assert [(one.step, one.subject, one.harmless) for one in artifact.withheld] == [("kind", "a", False)]


def test_a_config_by_itself_brings_its_projects_registry(reasons, folder):
    files = {".cursor/mcp.json": entry("npx tiny")[".mcp.json"], ".npmrc": f"registry={OTHER}"}
    assert ".npmrc has tiny come from other.test" in reasons(files, target=folder / ".cursor/mcp.json")


def test_a_constraints_file_decides_the_version(take):
    artifact = take(PYTHON | {"requirements.txt": "-c c.txt\ntiny", "c.txt": "tiny == 1.0\nelse<2"})
    assert artifact.python.locked == ("tiny==1.0",)
