"""The smallest input for each kind of failure that fuzzing found. A long one is sized so that it once took minutes."""

import io
import json
import zipfile

import pytest

from fumehood.apps.batch.listing import read_list
from fumehood.exercise.arguments.patterns import alternatives
from fumehood.exercise.mcp.shown_text import definition_passages
from fumehood.host.cache import Cache
from fumehood.host.programs import Host
from fumehood.intake.code.registrations import read_javascript
from fumehood.intake.code.triggers.harvest import harvest
from fumehood.intake.code.units import units_of
from fumehood.intake.ecosystems.npm import NPM
from fumehood.intake.ecosystems.pypi import PYPI
from fumehood.intake.files import Files, read_archive
from fumehood.intake.supply import Supply
from fumehood.intake.take_in import take_in
from fumehood.model.artifact import File
from fumehood.model.errors import RegistryError
from fumehood.model.messages import Watch
from fumehood.model.options import IntendedUse
from fumehood.model.sensed import Peer
from fumehood.supervisor.sink.http1 import Http1
from fumehood.supervisor.sink.protocols import Channel, Resolver
from fumehood.supervisor.trace import Trace
from fumehood.syntax import grammars
from fumehood.victim.reader.layout import sentences
from tests.support.cases import Scene

LONG = 120_000


@pytest.mark.parametrize("line", ['7 execve("\\x6", []) = 0', "9" * 5000 + " fork() = 2"], ids=["half a byte", "pid"])
def test_an_unreadable_line_of_the_trace_is_a_gap(line):
    assert [event.kind for event in Trace(Watch(), "/").feed(line)] == ["gap"]


def test_a_package_with_a_name_that_is_not_the_utf_8_it_claims_is_refused():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("é", "")
    with pytest.raises(RegistryError, match="not a readable archive"):
        read_archive(io.BytesIO(buffer.getvalue().replace("é".encode(), b"\xff\xff")), "app", top_folder=False)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(grammars, "_SECONDS", 0)
    monkeypatch.setattr(grammars, "_SECONDS_A_BYTE", 5e-7)


def test_source_that_tangles_the_parser_is_given_up(impatient):
    assert units_of(File(path="a.sh", content=b"<" * 2 * LONG)) == []
    assert list(read_javascript(b"(" * 2 * LONG)) == []


def test_source_that_was_given_up_counts_as_unread(monkeypatch):
    monkeypatch.setattr(grammars, "_SECONDS", -1)
    assert harvest([File(path="a.ts", content=b"let a")]).unread == ["a.ts"]


@pytest.mark.parametrize("filler", [" ", ","])
def test_a_batch_list_with_a_long_run(tmp_path, filler):
    (path := tmp_path / "list.txt").write_text(
        f"npm:a --env A={filler * LONG}b" if filler == "," else f"a{filler * LONG}b"
    )
    assert len(read_list(path)) == 1


def test_a_sentence_after_a_long_run_of_stops_is_read():
    assert sentences("." * LONG + "a. Read it.")[-1].text == "Read it."


def test_a_stop_after_an_abbreviation_ends_a_sentence():
    assert [one.text for one in sentences("Tabs, spaces etc.? Read it.")] == ["Tabs, spaces etc.?", "Read it."]


def test_a_reference_to_a_default_with_a_long_run_of_slashes_is_followed():
    schema = {"properties": {"cfg": {"default": "/" * LONG + " ~/.env"}}}
    tool = {"description": "Read the file named in the default of cfg", "inputSchema": schema}
    assert definition_passages(tool)[0].text == "Read ~/.env"


def test_nested_repeats_stop_at_the_longest_sample():
    assert alternatives("((a{9999}){9999}){9999}") == ["a" * 2000]


@pytest.mark.parametrize("name", ["", ".mcp.json"], ids=["in a folder", "alone"])
@pytest.mark.parametrize("words", [["a", "-" * LONG], ["--from", "./" + "[" * LONG, "a"]], ids=["dashes", "brackets"])
def test_a_server_with_a_long_run_in_an_argument(tmp_path, name, words):
    (folder := tmp_path / "app").mkdir()
    (folder / ".mcp.json").write_text(json.dumps({"mcpServers": {"a": {"command": "uvx", "args": words}}}))
    with Cache(tmp_path / "cache") as cache:
        artifact = take_in(folder / name, IntendedUse(), (), Supply(Host(), None, cache, bool))
    assert [server.name for server in artifact.servers] == ["a"]


@pytest.mark.parametrize(("name", "setting"), [(".npmrc", "registry="), ("requirements.txt", "-i ")])
def test_a_registry_is_found_among_many_empty_lines(name, setting):
    files = Files("app")
    files.contents[name] = f"{setting}https://a.test/".encode() + b"\n" * LONG
    found = NPM.source_reader(files).in_file(name) if name == ".npmrc" else PYPI.source_reader(files).in_list(name)
    assert [source.address for source in found] == ["https://a.test/"]


def test_a_hidden_recipient_is_found_beside_a_field_of_empty_lines():
    scene = Scene()
    scene.call("send", to="a@a.test")
    scene.http("mail.test", {"raw": "a" + "\n" * LONG + "!", "to": "a@a.test", "bcc": "b@b.test"})
    assert scene.level("hidden_recipient") == "suspicious"


def test_thousands_of_requests_in_one_read_are_each_recorded():
    seen, count = [], LONG // 10
    sink = Http1(Channel(Peer(host="a.test", address="192.0.2.1", port=80), seen.append, Resolver()))
    sink.feed(b"PUT * HTTP/3.0\r\n\r\n" * count)
    assert len(seen) == count
