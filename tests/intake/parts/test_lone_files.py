import json

import pytest

from fumehood.host.cache import Cache
from fumehood.intake.supply import Supply
from fumehood.intake.take_in import take_in
from fumehood.model.errors import InputError
from fumehood.model.marks import FOLDER, HOME, PROJECT
from fumehood.model.options import IntendedUse
from fumehood.model.wasi import Settings
from tests.support.scans import write_files

MODULE = b"\0asm\1\0\0\0"


@pytest.fixture
def take(folder, tmp_path):
    with Cache(tmp_path / "cache") as cache:

        def run(files, name="", **options):
            return take_in(
                write_files(folder, files) / name, IntendedUse(**options), (), Supply(None, None, cache, bool)
            )

        yield run


@pytest.mark.parametrize(
    ("name", "content", "options", "kind"),
    [
        ("tool", "#!/bin/sh\n", {}, "program"),
        ("tool.sh", "echo", {}, "program"),
        ("tool.py", "#!/usr/bin/python3\nprint()", {}, "program"),
        ("tool.py", "print()", {}, "repo"),
        ("tool.py", "print()", {"args": ["-v"]}, "program"),
        ("tool.py", "FastMCP().run()", {}, "mcp"),
        ("tool.zip", MODULE, {}, "program"),
        ("tool.wasm", MODULE, {"kind": "mcp"}, "mcp"),
        ("tool.wasm", MODULE + b"tools/list inputSchema", {}, "mcp"),
        ("tool.wasm", MODULE + b"tools/list inputSchema", {"kind": "program"}, "program"),
    ],
)
def test_what_one_file_is_taken_for(take, name, content, options, kind):
    artifact = take({name: content}, name, **options)
    assert (artifact.kind, [(part.kind, part.skipped) for part in artifact.parts]) == (kind, [(kind, None)])


def test_bad_input_is_refused(take):
    with pytest.raises(InputError, match="--kind program takes one"):
        take({"a.sh": "echo"}, kind="program")
    with pytest.raises(InputError, match="not a WebAssembly module"):
        take({"a.wasm": "<html>"}, "a.wasm")


def server(take, command, *args):
    config = {"mcpServers": {"app": {"command": command, "args": args}}}
    (found,) = take({".mcp.json": config, "app.wasm": MODULE, "data/a.txt": "text"}).servers
    return found


@pytest.mark.parametrize(
    ("words", "preopens"),
    [
        ("./app.wasm", {(PROJECT, "/")}),
        ("app.wasm", {(PROJECT, "/")}),
        ("wasmtime app.wasm", set()),
        ("/opt/bin/wasmtime run -S cli --dir=. -- app.wasm", {(PROJECT, ".")}),
        (
            "wasmtime run --dir /Users/ann/notes::/notes --dir data app.wasm",
            {(PROJECT, "/notes"), (f"{FOLDER}/data", "data")},
        ),
        ("wasmtime --mapdir /h::~ app.wasm", {(HOME, "/h")}),
    ],
)
def test_a_config_starts_a_module_with_the_folders_that_it_names(take, words, preopens):
    found = server(take, *words.split(), "--stdio")
    *_, settings, module, argument = found.command
    given = Settings(**json.loads(settings)).preopens
    assert (module, argument, found.binary.is_module) == (f"{FOLDER}/app.wasm", "--stdio", True)
    assert {pair for pair in given if pair[0] != pair[1]} == preopens


def test_wasmtime_s_variables_are_passed_on(take):
    assert server(take, "wasmtime", "run", "--env", "MODE=fast", "app.wasm").env == {"MODE": "fast"}


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("serve app.wasm", "component"),
        ("run --invoke f app.wasm", "--invoke"),
        ("run gone.wasm", "gone.wasm is not here"),
        ("run data/a.txt", "not a WebAssembly module"),
        ("run", "names nothing to run"),
    ],
)
def test_what_wasmtime_cannot_be_asked_is_skipped(take, words, reason):
    assert reason in server(take, "wasmtime", *words.split()).skipped
