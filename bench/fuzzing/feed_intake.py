"""Harnesses for intake. The current folder is an empty one of the run's own, and nothing outside it may be read."""

import contextlib
import io
import json
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fumehood.host.cache import Cache
from fumehood.host.programs import Host
from fumehood.intake.code.registrations import read_javascript, read_python
from fumehood.intake.code.triggers.harvest import harvest
from fumehood.intake.code.units import units_of, without
from fumehood.intake.files import read_archive
from fumehood.intake.parts.executables import read_binary
from fumehood.intake.parts.survey import survey
from fumehood.intake.secrets.file_kinds import may_hold_secrets
from fumehood.intake.secrets.scrub import scrub
from fumehood.intake.sources.archives import copy_archive
from fumehood.intake.sources.copy import Copy, make_copy
from fumehood.intake.sources.entries import text_entry
from fumehood.intake.sources.own_folders import confined_to
from fumehood.intake.sources.single_file import copy_file
from fumehood.intake.supply import Supply
from fumehood.model.artifact import File
from fumehood.model.options import IntendedUse
from fumehood.syntax.markdown import read_front_matter
from fumehood.syntax.text import decode
from fuzzing.reading import json_object

_SCRUBBED = ".env a.json a.yaml a.toml .npmrc .git/config .netrc a.pem a.py a.sh a.ini a.xml README.md".split()


@contextlib.contextmanager
def _supply() -> Iterator[Supply]:
    """It has no registries, so nothing can be fetched."""
    with confined_to([Path.cwd()]), Cache(Path.cwd() / "cache") as cache:
        yield Supply(Host(), None, cache, lambda: None)


def _survey(copy: Copy) -> None:
    survey(copy, IntendedUse()).model_dump_json()


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {_toml(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return repr(value) if isinstance(value, float) else json.dumps("" if value is None else value)


def _written(path: str, content: Any) -> bytes:
    """A tree in the syntax that its path calls for. JSON is YAML too."""
    if isinstance(content, dict) and path.endswith(".toml"):
        with contextlib.suppress(RecursionError):
            content = "".join(f"{json.dumps(key)} = {_toml(one)}\n" for key, one in content.items())
    elif isinstance(content, dict) and path.endswith((".md", ".yaml", ".yml")):
        lines = "".join(f"{key}: {json.dumps(one)}\n" for key, one in content.items())
        content = f"---\n{lines}---\n" if path.endswith(".md") else lines
    return _bytes(content if isinstance(content, str) else json.dumps(content))


def _bytes(text: str) -> bytes:
    return re.sub("[\ud800-\udc7f\udd00-\udfff]", "?", text).encode(errors="surrogateescape")


def folder(data: bytes) -> None:
    files = {_bytes(path).decode(errors="surrogateescape"): one for path, one in json_object(data).items()}
    entries = [text_entry(path, _written(path, one)) for path, one in files.items() if "\0" not in path]
    with _supply() as supply:
        _survey(make_copy(entries, name="app", label="app", origin="folder", supply=supply))


def lone_config(data: bytes) -> None:
    for path, content in list(json_object(data).items())[:1]:
        ending = next((one for one in (".toml", ".yaml", ".md") if path.endswith(one)), ".json")
        (file := Path.cwd() / "project" / f"config{ending}").parent.mkdir(exist_ok=True)
        file.write_bytes(_written(ending, content))
        with _supply() as supply:
            _survey(copy_file(file, supply))


def front_matter(data: bytes) -> None:
    read_front_matter(decode(data))


def scrubber(data: bytes) -> None:
    for path in _SCRUBBED:
        may_hold_secrets(path, data[:4096])
        scrub(path, data, source_too=True)


def _with_checksums(data: bytes) -> bytes:
    """Or else no change to a tar's header would get past the first check."""
    blocks = bytearray(data)
    for at in range(0, len(data) - tarfile.BLOCKSIZE + 1, tarfile.BLOCKSIZE):
        if blocks[at + 257 : at + 262] == b"ustar":
            blocks[at + 148 : at + 156] = b" " * 8
            blocks[at + 148 : at + 155] = b"%06o\0" % sum(blocks[at : at + tarfile.BLOCKSIZE])
    return bytes(blocks)


def archive(data: bytes) -> None:
    data = _with_checksums(data)
    with _supply() as supply, supply.cache.scratch() as file:
        file.write(data)
        try:
            _survey(copy_archive(file, "app.zip", supply))
        finally:
            read_archive(io.BytesIO(data), "app", top_folder=True)


def executable(data: bytes) -> None:
    with _supply() as supply:
        files = make_copy([text_entry("a", data)], name="a", label="a", origin="file", supply=supply).files
        if binary := read_binary(files, "a"):
            binary.model_dump_json()


def _source(path: str, data: bytes) -> None:
    harvest([file := File(path=path, content=data)])
    without(file, units_of(file))


def python(data: bytes) -> None:
    _source("a.py", data)
    json.dumps(list(read_python(data)))


def javascript(data: bytes) -> None:
    _source(("a.js", "a.ts")[len(data) % 2], data)
    json.dumps(list(read_javascript(data)))


def shell(data: bytes) -> None:
    for path in ("a.sh", "a.json", "a.md"):
        _source(path, data)
