"""The ecosystems, and the questions that are put to all of them."""

from collections.abc import Iterable
from typing import Any

from fumehood.intake.ecosystems.interface import Ecosystem
from fumehood.intake.ecosystems.npm import NPM
from fumehood.intake.ecosystems.pypi import PYPI
from fumehood.intake.ecosystems.registries import Registries
from fumehood.intake.ecosystems.roles import role
from fumehood.intake.ecosystems.work import Wanted
from fumehood.intake.files import Files
from fumehood.model.base import untrusted
from fumehood.model.needs import Needs

ECOSYSTEMS: list[Ecosystem[Any]] = [
    PYPI,
    NPM,
]
"""In the order in which their code is run."""


def by_precedence() -> list[Ecosystem[Any]]:
    """Where two compete, the later in the table names the package, is installed first and leads the PATH."""
    return ECOSYSTEMS[::-1]


def ecosystem_named(name: str) -> Ecosystem[Any]:
    return next(one for one in ECOSYSTEMS if one.name == name)


def is_code(path: str) -> bool:
    return any(path.endswith(one.suffixes) for one in ECOSYSTEMS) and role(path) != "foreign"


def manifest_names() -> list[str]:
    return [name for one in ECOSYSTEMS for name in one.manifests]


def linked_folders(files: Files) -> dict[str, list[str]]:
    """The packages that the root's own install takes in, each with the ecosystems in which it does."""
    linked: dict[str, list[str]] = {}
    for ecosystem in ECOSYSTEMS:
        for folder in ecosystem.workspaces(files):
            linked.setdefault(folder, []).append(ecosystem.name)
    return linked


def one_install(wanted: Iterable[tuple[Ecosystem[Any], Wanted]], folder: str = ".") -> Needs:
    """It is done in `folder`, unless an ecosystem asks for another."""
    needs, unfetchable = Needs(), list[str]()
    for ecosystem, one in wanted:
        needs = ecosystem.put(needs, one.needs)
        unfetchable += one.unfetchable
        folder = one.folder or folder
    return needs.model_copy(update={"folder": untrusted(folder), "unfetchable": tuple(map(untrusted, unfetchable))})


def public_hosts(registries: Registries) -> dict[str, str | None]:
    """The host that each ecosystem's installer uses when nothing is configured."""
    return {one.name: registries.once(one.fetching.public_host) for one in ECOSYSTEMS}
