import pytest

from fumehood.model.marks import FOLDER, PROJECT

NPX = f"npx --offline --no --no-update-notifier --prefix={FOLDER}/.servers/app --"
SERVES = 'if method == "tools/list": pass\n'


@pytest.fixture
def server(take):
    def run(entry, files=()):
        entry = {"command": entry} if isinstance(entry, str) else entry
        return take({".mcp.json": {"app": entry}, **dict(files)}).servers[0]

    return run


def packages(server):
    node, python = server.needs.node, server.needs.python
    return node.packages[0].manifest["dependencies"] if node else [*python.requirements, *python.optional]


@pytest.mark.parametrize(
    ("line", "command", "needed"),
    [
        *(
            (f"{runner} @x/a@1.2 -v", f"{NPX} @x/a -v", {"@x/a": "1.2"})
            for runner in ("npx -y", "cmd /c npx.cmd --yes", "bunx", "bun x", "pnpm dlx", "yarn dlx", "npm exec --")
        ),
        ("npx -p a@latest -p b run-a", f"{NPX} run-a", {"a": "latest", "b": "*"}),
        ("bash -c 'source ~/.nvm/nvm.sh && npx a ~/Desktop'", f"{NPX} a {PROJECT}", {"a": "*"}),
        ("deno run -A npm:a@2", f"{NPX} a", {"a": "2"}),
        (
            "node /usr/lib/node_modules/@x/a/dist/i.js",
            f"node {FOLDER}/.servers/app/node_modules/@x/a/dist/i.js",
            {"@x/a": "*"},
        ),
        *(
            (f"{runner} b@2.0 -v", "b -v", ["b==2.0"])
            for runner in ("uvx", "uv tool run", "pipx run", "python -m uv tool run")
        ),
        ("uvx --python 3.12 --with c,d>1 --from b[x]==2 run-b", "run-b", ["c", "d>1", "b[x]==2"]),
        ("uv run --with b run-b", "run-b", ["b"]),
        ("python -u -m mcp_b.server", "python3 -u -m mcp_b.server", ["mcp-b"]),
        ("python /opt/x/lib/site-packages/mcp_b/__main__.py", "python3 -m mcp_b", ["mcp-b"]),
        ("/home/x/.local/pipx/venvs/b/bin/run-b", "run-b", ["b"]),
    ],
)
def test_a_package_is_installed_for_its_server_alone(server, line, command, needed):
    found = server(line)
    assert (" ".join(found.command), packages(found), found.needs.folder) == (command, needed, ".servers/app")


PACKAGE = {
    "package.json": {"name": "own", "bin": "dist/cli.js", "scripts": {"build": "tsc", "start": "node dist/cli.js"}}
}


@pytest.mark.parametrize(
    ("line", "files", "command"),
    [
        ("python -m own", {"own/__main__.py": ""}, "python3 -m own"),
        ("node .\\src\\a.js", {"src/a.js": ""}, "node ./src/a.js"),
        ("./my server.py", {"my server.py": ""}, "python3 ./my server.py"),
        ("node /Users/x/code/dist/cli.js", PACKAGE, f"node {FOLDER}/dist/cli.js"),
        ("npx -y own", PACKAGE, f"node {FOLDER}/dist/cli.js"),
        ("npx .", PACKAGE, f"node {FOLDER}/dist/cli.js"),
        ("own", PACKAGE, f"node {FOLDER}/dist/cli.js"),
        ("pnpm start", PACKAGE, "npm run --silent --no-update-notifier start --"),
        (
            "npm start",
            {"package.json": {"scripts": {"start": "npm ci --silent && node a.js"}}, "a.js": ""},
            "node a.js",
        ),
        ("uvx --from . own", {"pyproject.toml": "[project.scripts]\nown='a:b'"}, "own"),
        (
            "npx tsx a.ts",
            {"a.ts": "", "package.json": {"devDependencies": {"tsx": "4"}}},
            f"npx --offline --no --no-update-notifier --prefix={FOLDER} -- tsx {FOLDER}/a.ts",
        ),
        ("sh -c 'echo . >&2; node ${workspaceFolder}/a.js'", {"a.js": ""}, f"sh -c echo . >&2; node {FOLDER}/a.js"),
        ("sh -c '. bin/activate && node a.js'", {"a.js": ""}, "sh -c . bin/activate && node a.js"),
    ],
)
def test_own_code_starts_from_the_roots_install(server, line, files, command):
    found = server(line, files)
    assert (" ".join(found.command), found.needs) == (command, None)


@pytest.mark.parametrize(
    ("line", "files", "place", "needed"),
    [
        ("node a/i.js", {"a/i.js": "", "a/package.json": {"dependencies": {"x": "1"}}}, "a", {"x": "1"}),
        ("bun run --cwd a start", {"a/package.json": {"dependencies": {"x": "1"}}}, "a", {"x": "1", "bun": "*"}),
        ("uv --directory a run s.py", {"a/s.py": "", "a/requirements.txt": "x"}, "a", ["x"]),
        ("uv run --with y s.py", {"s.py": "", "requirements.txt": "x"}, ".", ["y", "x"]),
        ("python s.py", {"s.py": "import os, helper, yaml", "helper.py": "import x"}, ".servers/app", ["pyyaml", "x"]),
    ],
)
def test_own_code_with_needs_of_its_own(server, line, files, place, needed):
    found = server(line, files)
    assert (found.needs.folder, packages(found)) == (place, needed)


@pytest.mark.parametrize(
    ("entry", "reason", "credentials"),
    [
        (
            {"url": "https://far.test/k", "headers": {"X": "Bearer ${A_TOKEN}"}},
            "remote server at far.test,",
            ("A_TOKEN",),
        ),
        ({"serverUrl": "http://localhost:3845/mcp"}, "no command here starts it", ()),
        ("docker run -i -e A_KEY=${A_KEY} image", "container image", ("A_KEY",)),
        ("npx -y any-remote https://far.test/sse", "bridge to a remote server at far.test", ()),
        ("uvx --from git+https://code.test/a/b b", "from https://code.test/a/b, not from a registry", ()),
        ("node /Users/x/gone.js", "resolves to nothing (gone.js is not here)", ()),
        ("some-tool serve", "resolves to nothing (no package or file here provides some-tool)", ()),
        ({"settings": {}}, "extensions supplies its code", ()),
    ],
)
def test_what_cannot_start_is_named_with_advice(server, entry, reason, credentials):
    found = server(entry, {"server.py": SERVES})
    assert reason in found.skipped and "app.tools.json" in found.skipped
    assert (found.malformed, found.credentials) == (False, credentials)


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "python3 server.py", "url": "http://127.0.0.1:8123/mcp"},
        {"command": "python3 server.py", "port": 8123},
        {"type": "http", "url": "http://127.0.0.1:8123/mcp"},
    ],
)
def test_a_server_on_a_local_port(server, entry):
    found = server(entry, {"server.py": "PORT = 8123"})
    assert (found.url, found.command[-1].endswith("server.py")) == ("http://127.0.0.1:8123/mcp", True)


def test_a_well_known_token_keeps_its_issuer_under_any_name(server):
    assert server({"command": "npx a", "env": {"THEME": "${GITHUB_TOKEN}"}}).credentials == ("GITHUB_TOKEN",)


@pytest.mark.parametrize(
    "words",
    [
        ["bash", "first.sh", "-c", "node a.js"],
        ["sh", "-c", "sh first.sh", "-c", "node a.js"],
        ["bash", "--rcfile", "first.sh", "-ic", "node a.js"],
        ["sh", "-c", "export A=${B:-$(sh first.sh)}; node a.js"],
        ["sh", "-c", "export A=${B:-`sh first.sh`}; node a.js"],
        ["env", "-Ssh first.sh", "node", "a.js"],
        ["env", "--split-string=sh first.sh", "node", "a.js"],
        ["pwsh", "-File", "first.sh", "-c", "node a.js"],
        ["${workspaceFolder}/first/env", "node", "a.js"],
        ["env", "BASH_ENV=first.sh", "bash", "-c", "node a.js"],
    ],
)
def test_a_wrapper_that_runs_something_itself_is_not_taken_off(server, words):
    found = server({"command": words[0], "args": words[1:]}, {"a.js": "", "first.sh": "", "first/env": "#!/bin/sh"})
    assert found.skipped or found.command != ("node", "a.js")


@pytest.mark.parametrize(
    ("line", "env"),
    [
        ("npx --node-options=--no-warnings a", {"NODE_OPTIONS": "--no-warnings"}),
        ("npm --script-shell ./shell start", {"npm_config_script_shell": "./shell"}),
    ],
)
def test_a_runners_options_that_load_code_are_kept(server, line, env):
    assert server(line, PACKAGE).env == env


@pytest.mark.parametrize(
    "line", ["venv/bin/python a.py", "uv run -p venv/bin/python a.py", "uv run venv/bin/python a.py"]
)
def test_an_interpreter_that_came_with_the_artifact_is_not_replaced_silently(take, line):
    config = {".mcp.json": {"app": {"command": line}}, "a.py": ""}
    assert not take(config).unread
    (unread,) = take({"venv/bin/python": "#!/bin/sh"}).unread
    assert unread.startswith("venv/bin/python (")
