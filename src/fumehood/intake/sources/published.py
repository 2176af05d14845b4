"""A registry's package that is no server, surveyed as the files that its user gets."""

from fumehood.intake.ecosystems.pypi.needs import canonical, locked_versions
from fumehood.intake.ecosystems.registry.release import Release
from fumehood.intake.parts.project import PACKED
from fumehood.intake.parts.project.documents import readmes, rule_files
from fumehood.intake.parts.project.installing import optional_requirements
from fumehood.intake.parts.project.packages import declared_python
from fumehood.intake.parts.project.python_tests import python_suites, test_requirements
from fumehood.intake.parts.project.roles import sort_code
from fumehood.intake.parts.project.work import Package as Folder
from fumehood.intake.parts.survey import survey
from fumehood.intake.sources.archives import copy_archive
from fumehood.intake.sources.copy import Copy
from fumehood.intake.supply import Supply
from fumehood.intake.target import Package
from fumehood.model.artifact import Artifact
from fumehood.model.base import untrusted
from fumehood.model.errors import InputError, RegistryError
from fumehood.model.needs import PythonNeeds
from fumehood.model.options import IntendedUse
from fumehood.syntax.python import PYTHON_SUFFIXES


def survey_release(package: Package, release: Release, use: IntendedUse, supply: Supply) -> Artifact:
    if package.registry == "npm":
        copy = _copy(release._replace(filename=f"{release.filename}.tgz"), supply)
        copy.name = PACKED
        return survey(copy, use, published=True)
    copy = _copy(release, supply)
    artifact = survey(copy, use, published=True)
    if artifact.python:
        python = artifact.python.model_copy(update={"judged": (canonical(package.name),), "release": release.version})
        artifact = artifact.model_copy(update={"python": python})
    if not release.filename.endswith(".whl") or not artifact.projects or artifact.servers:
        return artifact
    # By name, so that its extras come too.
    requirement = f"{package.name}{package.extras}=={release.version}"
    wanted = PythonNeeds(requirements=(requirement,), judged=(canonical(requirement),))
    optional = artifact.python.optional if artifact.python else ()
    artifact = artifact.model_copy(update={"python": wanted.model_copy(update={"optional": optional})})
    try:
        source = _source(package, release, supply)
        return _with_tests(artifact, copy, wanted, _copy(source, supply), use) if source else artifact
    except (InputError, RegistryError) as error:
        reason = untrusted(f"the source distribution, with the tests ({error})")
        return artifact.model_copy(update={"missing": (*artifact.missing, reason)})


def _copy(release: Release, supply: Supply) -> Copy:
    with supply.cache.open(release.digest) as file:
        return copy_archive(file, release.filename, supply)


def _source(package: Package, release: Release, supply: Supply) -> Release | None:
    key = ("source", release.digest)
    note = supply.cache.recall(*key)
    if note and supply.cache.has((kept := Release(*note.value)).digest):
        return kept
    if source := supply.registries.pypi.source(package.name, release.version):
        supply.cache.remember(source, *key)
    return source


def _with_tests(wheel: Artifact, unpacked: Copy, wanted: PythonNeeds, source: Copy, use: IntendedUse) -> Artifact:
    """The wheel is installed and imported. The folder, with its tests and documents, is the source distribution."""
    files = source.files
    tests = sort_code(files.names, PYTHON_SUFFIXES).tests
    if not tests:
        return wheel
    around = survey(source, use._replace(kind="skill"), published=True)
    shipped = {unpacked.files.read(skill.path) for skill in wheel.skills}
    if wheel.hooks or not shipped <= {files.read(skill.path) for skill in around.skills}:
        reason = untrusted("the tests, since the wheel has skills or hooks that the source distribution lacks")
        return wheel.model_copy(update={"missing": (*wheel.missing, reason)})
    declared, folder = declared_python(files), Folder(files, ".", files.names, set())
    optional = optional_requirements(test_requirements(files, declared, tests), declared)
    project = wheel.projects[0]
    changes = {
        "modules": (),
        "tools": (),
        "entry_points": tuple(one for one in project.entry_points if one.invocation.cwd != folder.place),
        "suites": tuple(python_suites(folder, tests)),
        "documents": tuple(map(untrusted, (*readmes(files), *rule_files(files)))),
    }
    kept = {name: getattr(around, name) for name in ("tree", "templates", "slots", "skills", "remarks")}
    kept["unread"] = (*wheel.unread, *map(untrusted, files.unread))
    # The lock is its developers', so it holds for what the tests need, and not for what a user would get.
    for_tests = set(map(canonical, optional)) - set(map(canonical, declared.requirements))
    locked = tuple(pin for pin in locked_versions(files) if canonical(pin) in for_tests)
    python = wanted.model_copy(update={"optional": optional, "locked": locked})
    return wheel.model_copy(update={**kept, "python": python, "projects": (project.model_copy(update=changes),)})
