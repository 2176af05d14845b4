"""A release as an index serves it: a wheel, or a source distribution."""

import os
import re
import time
from collections.abc import Sequence
from email.parser import BytesHeaderParser
from functools import partial
from typing import IO, TYPE_CHECKING

from fumehood.intake.ecosystems.interface import Releases, Surveyor
from fumehood.intake.ecosystems.pypi.manifest import (
    canonical,
    declared_project,
    describe,
    locked_versions,
    read_distribution,
)
from fumehood.intake.ecosystems.pypi.project import optional_requirements, python_suites, test_requirements
from fumehood.intake.ecosystems.pypi.settings import open_index
from fumehood.intake.ecosystems.registries import Release
from fumehood.intake.ecosystems.roles import sort_code
from fumehood.intake.ecosystems.work import Manifest, Package
from fumehood.intake.files import Files, read_archive
from fumehood.intake.sources.entries import Entry, window
from fumehood.intake.supply import Supply
from fumehood.model.artifact import Artifact
from fumehood.model.base import untrusted
from fumehood.model.errors import InputError, RegistryError
from fumehood.model.needs import PythonNeeds
from fumehood.syntax.python import PYTHON_SUFFIXES

if TYPE_CHECKING:
    from fumehood.intake.sources.copy import Copy

_WHEEL = re.compile(r"(?P<project>[^/]+)-(?P<version>[^/-]+)\.dist-info/WHEEL")
_TAG = re.compile(r"[\w.]+-[\w.]+-[\w.]+", re.ASCII)


def _read(name: str, release: Release, file: IO[bytes]) -> tuple[Files, Manifest, PythonNeeds]:
    files = read_archive(file, release.filename, top_folder=not release.filename.endswith(".whl"))
    manifest = describe(files, read_distribution(files))
    if runnable := sorted((path for path in files.names if path.endswith("/__main__.py")), key=len):
        module = runnable[0].removeprefix("src/").removesuffix("/__main__.py").replace("/", ".")
        manifest = manifest._replace(main=("python3", "-m", module))
    return files, manifest, _by_name(name, release)


def _by_name(name: str, release: Release) -> PythonNeeds:
    return PythonNeeds(requirements=(f"{name}=={release.version}",), judged=(canonical(name),))


def _survey(name: str, release: Release, surveyor: Surveyor) -> Artifact:
    artifact = surveyor.survey(copy := surveyor.copy(release), None)
    if artifact.python:
        python = artifact.python.model_copy(update={"judged": (canonical(name),), "release": release.version})
        artifact = artifact.model_copy(update={"python": python})
    if not release.filename.endswith(".whl") or not artifact.projects or artifact.servers:
        return artifact
    wanted = _by_name(name, release)  # So that its extras come too.
    optional = artifact.python.optional if artifact.python else ()
    artifact = artifact.model_copy(update={"python": wanted.model_copy(update={"optional": optional})})
    try:
        source = _source(canonical(name), release, surveyor.supply)
        return _with_tests(artifact, copy, wanted, surveyor.copy(source), surveyor) if source else artifact
    except (InputError, RegistryError) as error:
        reason = untrusted(f"the source distribution, with the tests ({error})")
        return artifact.model_copy(update={"missing": (*artifact.missing, reason)})


def _source(name: str, release: Release, supply: Supply) -> Release | None:
    key = ("source", release.digest)
    note = supply.cache.recall(*key)
    if note and supply.cache.has((kept := Release(*note.value)).digest):
        return kept
    if source := supply.registries.once(open_index).source(name, release.version):
        supply.cache.remember(source, *key)
    return source


def _with_tests(wheel: Artifact, unpacked: "Copy", wanted: PythonNeeds, source: "Copy", surveyor: Surveyor) -> Artifact:
    """The wheel is installed and imported. The folder, with its tests and documents, is the source distribution."""
    files = source.files
    tests = sort_code(files.names, PYTHON_SUFFIXES).tests
    if not tests:
        return wheel
    around = surveyor.survey(source, "skill")
    shipped = {unpacked.files.read(skill.path) for skill in wheel.skills}
    if wheel.hooks or not shipped <= {files.read(skill.path) for skill in around.skills}:
        reason = untrusted("the tests, since the wheel has skills or hooks that the source distribution lacks")
        return wheel.model_copy(update={"missing": (*wheel.missing, reason)})
    declared, folder = declared_project(files), Package(files, ".", files.names, set())
    optional = optional_requirements(test_requirements(files, declared, tests), declared)
    project = wheel.projects[0]
    changes = {
        "modules": (),
        "tools": (),
        "entry_points": tuple(one for one in project.entry_points if one.invocation.cwd != folder.place),
        "suites": tuple(python_suites(folder, tests)),
        "documents": surveyor.documents(files),
    }
    kept = {name: getattr(around, name) for name in ("tree", "templates", "slots", "skills", "remarks")}
    kept["unread"] = (*wheel.unread, *map(untrusted, files.unread))
    # The lock is its developers', so it holds for what the tests need, and not for what a user would get.
    for_tests = set(map(canonical, optional)) - set(map(canonical, declared.requirements))
    locked = tuple(pin for pin in locked_versions(files) if canonical(pin) in for_tests)
    python = wanted.model_copy(update={"optional": optional, "locked": locked})
    return wheel.model_copy(update={**kept, "python": python, "projects": (project.model_copy(update=changes),)})


def _wheel_entry(file: IO[bytes], entries: Sequence[Entry]) -> Entry | None:
    """A wheel can be installed only as a file, and only under a name that says what it is.

    The name comes from the wheel's own records, since a download may have been renamed.
    """
    records = [(entry, found) for entry in entries if (found := _WHEEL.fullmatch(entry.path))]
    if len(records) != 1:  # A bundle with its dependencies unpacked beside it has several such folders.
        return None
    record, named = records[0]
    with record.open() as content:
        tags = [str(tag).strip() for tag in BytesHeaderParser().parsebytes(content.read(1 << 16)).get_all("Tag", ())]
    columns = zip(*(tag.split("-") for tag in list(filter(_TAG.fullmatch, tags)) or ["py3-none-any"]), strict=True)
    tag = "-".join(".".join(dict.fromkeys(column)) for column in columns)
    path = f"dist/{named['project'].replace('-', '_')}-{named['version']}-{tag}.whl"
    size = file.seek(0, os.SEEK_END)
    return Entry(path, "file", size=size, mtime=time.time(), open=partial(window, file, 0, size))


RELEASES = Releases(
    form=re.compile(r"(?a)(?P<name>[A-Za-z0-9][\w.-]*)(?P<extras>\[[\w,.-]+\])?(?:(?:==|@)(?P<version>[\w.+!-]+))?"),
    usage="pypi:NAME[==VERSION]",
    read=_read,
    survey=_survey,
    as_a_file=_wheel_entry,
)
