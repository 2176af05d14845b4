import pytest

from fumehood.model.marks import FOLDER, PROJECT

NEW = {
    "name": "io.github.a/wiki",
    "packages": [
        {
            "registryType": "npm",
            "identifier": "@a/wiki",
            "version": "${VERSION}",
            "transport": {"type": "streamable-http", "url": "http://localhost:{port}/mcp"},
            "packageArguments": [
                {"type": "positional", "valueHint": "target_dir", "isRequired": True},
                {"type": "named", "name": "--port", "value": "{p}", "variables": {"p": {"default": "8123"}}},
                {"type": "named", "name": "--optional"},
            ],
            "environmentVariables": [{"name": "WIKI_LOGIN", "isSecret": True}, {"name": "MODE", "default": "on"}],
        },
        {"registryType": "oci", "identifier": "a/wiki"},
    ],
    "remotes": [{"type": "sse", "url": "https://wiki.test/sse"}],
}
OLD = {
    "name": "io.github.a/wiki",
    "packages": [
        {
            "registry_name": "pypi",
            "name": "wiki",
            "version": "1.2",
            "environment_variables": [{"name": "WIKI_LOGIN", "is_secret": True, "is_required": True}],
        }
    ],
}


def test_a_registry_entry_alone_resolves_to_its_packages(take, folder):
    npm, oci, remote = take({"entry.json": NEW}, target=folder / "entry.json").servers
    (pypi,) = take({"entry.json": OLD}, target=folder / "entry.json").servers

    assert npm.command[-4:] == ("@a/wiki", PROJECT, "--port", "8123")
    assert npm.needs.node.packages[0].manifest == {"dependencies": {"@a/wiki": "*"}}
    assert (npm.url, npm.env["MODE"], npm.credentials) == ("http://localhost:8123/mcp", "on", ("WIKI_LOGIN",))
    assert "type oci" in oci.skipped and "wiki.test" in remote.skipped
    assert (pypi.command, pypi.needs.python.requirements, pypi.credentials) == (
        ("wiki",),
        ("wiki==1.2",),
        ("WIKI_LOGIN",),
    )


def test_beside_its_source_a_registry_entry_only_sets_that_up(take):
    (server,) = take({"server.json": NEW, "package.json": {"name": "@a/wiki", "bin": "i.js"}, "i.js": ""}).servers
    assert (server.command, server.needs) == (("node", f"{FOLDER}/i.js", PROJECT, "--port", "8123"), None)


def test_a_bundles_settings_are_filled_in(take):
    config = {
        "command": "node",
        "args": ["${__dirname}${/}server/i.js", "${user_config.dirs}", "${user_config.tags}", "${user_config.none}"],
        "env": {"LOGIN": "${user_config.login}", "SIZE": "${user_config.size}", "NOTE": "${user_config.note}"},
        "platform_overrides": {"win32": {"command": "x.exe"}, "linux": {"env": {"OUT": "${DOCUMENTS}"}}},
    }
    settings = {
        "dirs": {"type": "directory", "multiple": True, "default": ["${HOME}/Desktop"]},
        "tags": {"type": "string", "multiple": True, "default": ["a", "b"]},
        "none": {"type": "string", "multiple": True},
        "login": {"type": "string", "sensitive": True},
        "size": {"type": "number", "default": 10},
        "note": {"type": "string"},
    }
    server = {"type": "node", "entry_point": "server/i.js", "mcp_config": config}

    artifact = take({"manifest.json": {"name": "b", "server": server, "user_config": settings}, "server/i.js": ""})

    assert artifact.servers[0].command == ("node", f"{FOLDER}/server/i.js", PROJECT, "a", "b")
    assert artifact.servers[0].env == {"LOGIN": artifact.slots[0].marker, "SIZE": "10", "OUT": PROJECT}


@pytest.mark.parametrize(
    ("kind", "platforms", "command", "skipped"),
    [
        ("uv", [], ("python3", f"{FOLDER}/s.py"), None),
        ("python", ["darwin"], ("python3", f"{FOLDER}/s.py"), None),
        ("binary", ["darwin"], (), "it is a program for darwin, and a chamber runs Linux"),
    ],
)
def test_kinds_of_bundle(take, kind, platforms, command, skipped):
    manifest = {"server": {"type": kind, "entry_point": "s.py"}, "compatibility": {"platforms": platforms}}
    (server,) = take({"manifest.json": manifest, "s.py": ""}).servers
    assert (server.command, server.skipped and server.skipped.partition(";")[0]) == (command, skipped)


def test_what_a_bundle_starts_on_macos_runs_too(take):
    config = {"command": "node", "args": ["a.js"], "platform_overrides": {"darwin": {"args": ["b.js"]}}}
    manifest = {"name": "b", "server": {"type": "node", "entry_point": "a.js", "mcp_config": config}}
    servers = take({"manifest.json": manifest, "a.js": "", "b.js": ""}).servers
    assert {one.name: one.command[-1][-4:] for one in servers} == {"b": "a.js", "b (macOS)": "b.js"}
