"""Python's packages."""

from typing import TYPE_CHECKING

from fumehood.intake.ecosystems.interface import Ecosystem, Fetching, OpenChamber, Supplies
from fumehood.intake.ecosystems.pypi import install, manifest, project, published, scripts, settings
from fumehood.intake.ecosystems.pypi.launcher import PythonLauncher
from fumehood.intake.ecosystems.pypi.sources import PythonSources
from fumehood.model.needs import PythonNeeds
from fumehood.syntax.python import PYTHON_SUFFIXES

if TYPE_CHECKING:
    from fumehood.intake.ecosystems.pypi.registry import PythonIndex


def _fetch(needs: PythonNeeds, index: "PythonIndex", open_chamber: OpenChamber) -> Supplies:
    from fumehood.intake.ecosystems.pypi.fetch import fetch  # Slow to import, and most folders need nothing fetched.

    return fetch(needs, index, open_chamber)


PYPI = Ecosystem(
    name="pypi",
    language="Python",
    suffixes=PYTHON_SUFFIXES,
    manifests=manifest.MANIFESTS,
    needs=PythonNeeds,
    describe=manifest.describe,
    plan=project.plan,
    install=install.commands,
    fetching=Fetching(
        open=settings.open_index,
        fetch=_fetch,
        asked_for=install.asked_for,
        client="pip",
        public_host=settings.public_host,
    ),
    releases=published.RELEASES,
    scripts=scripts.SCRIPTS,
    loader=install.LOADER,
    launcher=PythonLauncher(),
    sources=PythonSources,
    folders=install.folders,
    is_manifest=manifest.is_manifest,
    run_by=manifest.run_by,
    run_by_install=manifest.run_by_install,
)
