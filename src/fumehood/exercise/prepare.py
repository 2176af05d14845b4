"""What has to be unpacked and run before the artifact's servers can start."""

from dataclasses import dataclass, field

from fumehood.exercise.fetch import Fetcher
from fumehood.exercise.layout import Layout
from fumehood.exercise.recorder import Recorder
from fumehood.intake.node_needs import INSTALL_SCRIPTS
from fumehood.model.artifact import Artifact, NodeNeeds, PythonNeeds
from fumehood.model.plan import Command, Placement

_NPM_OFFLINE = ("--offline", "--no-update-notifier", "--foreground-scripts")
_UV_OFFLINE = ("--quiet", "--offline", "--no-config", "--no-python-downloads")


@dataclass
class Preparation:
    trees: list[Placement] = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)
    dependencies: list[str] = field(default_factory=list)


def prepare(artifact: Artifact, layout: Layout, fetcher: Fetcher, recorder: Recorder) -> Preparation:
    """If a fetch fails the scan goes on with what there is: it cannot end clean, but may still catch something."""
    ready = Preparation([Placement(digest=artifact.tree, path=layout.folder)] if artifact.tree else [])
    if artifact.python or artifact.node or artifact.unfetchable:
        with recorder.step("fetch") as step:
            if artifact.node:
                _prepare_node(artifact.node, artifact, layout, fetcher, ready)
            if artifact.python:
                _prepare_python(artifact.python, layout, fetcher, ready)
            step.end("ran", f"{len(ready.dependencies)} packages")
            if artifact.unfetchable:
                step.end("skipped", f"not from a registry, so not fetched: {', '.join(artifact.unfetchable)}")
    return ready


def _prepare_node(needs: NodeNeeds, artifact: Artifact, layout: Layout, fetcher: Fetcher, ready: Preparation) -> None:
    piecewise: list[tuple[str, ...]] = []
    if needs.packages:
        supplies = fetcher.node(needs, artifact.digest if artifact.origin == "npm" else None)
        ready.trees.append(Placement(digest=supplies.tree, path=layout.folder))
        ready.dependencies += supplies.packages
        piecewise += (("npm", "rebuild", *_NPM_OFFLINE, "--", package) for package in supplies.with_scripts)
        piecewise += (
            ("npm", "run", script, "--if-present", "--ignore-scripts", *_NPM_OFFLINE) for script in INSTALL_SCRIPTS
        )
    # With no arguments, `rebuild` runs the install scripts of the root and of every dependency.
    ready.commands.append(Command(argv=("npm", "rebuild", *_NPM_OFFLINE), piecewise=tuple(piecewise)))
    ready.commands += (Command(argv=("npm", "run", script, *_NPM_OFFLINE)) for script in needs.scripts)


def _prepare_python(needs: PythonNeeds, layout: Layout, fetcher: Fetcher, ready: Preparation) -> None:
    source, pins = ["--no-index"], []
    if needs.requirements or needs.build_requirements:
        supplies = fetcher.python(needs)
        ready.trees.append(Placement(digest=supplies.tree, path=layout.wheels))
        ready.dependencies += supplies.packages
        source += ("--find-links", layout.wheels)
        pins = [package.replace("@", "==") for package in supplies.packages]
    create = ("uv", "venv", *_UV_OFFLINE, "--no-project", "--python", "python3", layout.environment)
    ready.commands.append(Command(argv=create))
    if wanted := (*pins, *(f"{layout.folder}/{project}" for project in needs.projects)):
        install = ("uv", "pip", "install", *_UV_OFFLINE, *source, "--python", layout.environment)
        ready.commands.append(Command(argv=(*install, *wanted)))
