"""npm, and the package managers that share its registry."""

from fumehood.intake.ecosystems.interface import Ecosystem, Fetching
from fumehood.intake.ecosystems.npm import install, manifest, project, registry, scripts
from fumehood.intake.ecosystems.npm.launcher import NodeLauncher
from fumehood.intake.ecosystems.npm.sources import NodeSources
from fumehood.model.needs import NodeNeeds
from fumehood.syntax.javascript import NODE_SUFFIXES

NPM = Ecosystem(
    name="npm",
    language="JavaScript",
    suffixes=NODE_SUFFIXES,
    manifests=("package.json",),
    needs=NodeNeeds,
    describe=manifest.describe,
    plan=project.plan,
    install=install.commands,
    fetching=Fetching(
        open=registry.open_registry,
        fetch=install.fetch,
        asked_for=install.asked_for,
        client="npm",
        public_host=registry.public_host,
    ),
    releases=project.RELEASES,
    scripts=scripts.SCRIPTS,
    loader=install.LOADER,
    launcher=NodeLauncher(),
    sources=NodeSources,
    folders=install.folders,
    is_manifest=manifest.is_manifest,
    workspaces=manifest.workspaces,
    run_by=manifest.run_by,
    run_by_install=manifest.run_by_install,
)
