"""What has to be unpacked and run before the artifact's servers can start."""

from collections.abc import Sequence

from fumehood.exercise.fetch import Fetcher
from fumehood.exercise.layout import Layout
from fumehood.exercise.recorder import Recorder
from fumehood.intake.node_needs import INSTALL_SCRIPTS
from fumehood.model.artifact import FOLDER, Artifact, File, NodeNeeds, PythonNeeds
from fumehood.model.base import some
from fumehood.model.messages import TRUST_BUNDLE
from fumehood.model.plan import Command, Piece, Placement

_NPM_OFFLINE = ("--offline", "--no-update-notifier", "--foreground-scripts", "--install-links=false")
# Whatever the artifact's own settings, or this npm's policy, would hold back, another user's npm may run.
_NPM_REBUILD = ("npm", "rebuild", "--ignore-scripts=false", "--dangerously-allow-all-scripts=true", *_NPM_OFFLINE)
# Packages that carry their own list of authorities get the machine's, or their traffic could not be read.
_SHARE_TRUST = f'find "$0" -type f -name cacert.pem -exec cp {TRUST_BUNDLE} {{}} \\;'
_UV_OFFLINE = ("--quiet", "--offline", "--no-config", "--no-python-downloads")


def _npm_run(script: str) -> tuple[str, ...]:
    """That script alone, without its `pre` and `post`."""
    return ("npm", "run", script, "--if-present", "--ignore-scripts", *_NPM_OFFLINE)


class Preparation:
    def __init__(self, artifact: Artifact, layout: Layout, fetcher: Fetcher) -> None:
        self.trees = [Placement(digest=artifact.tree, path=layout.folder)] if artifact.tree else []
        self.edits = artifact.templates if artifact.tree else (File(path=f"{FOLDER}/package.json", content=b"{}\n"),)
        self.commands: list[Command] = []
        self.dependencies: list[str] = []
        self._unfetched: list[str] = list(artifact.unfetchable)
        self._artifact = artifact
        self._layout = layout
        self._fetcher = fetcher

    def fetch(self, recorder: Recorder, public_registries: Sequence[str | None]) -> None:
        """If this fails the scan goes on with what there is: it cannot end clean, but may still catch something."""
        artifact = self._artifact
        if artifact.missing:
            with recorder.step("copy") as step:
                step.end("skipped", f"not copied: {some(artifact.missing)}")
        if not (artifact.python or artifact.node or self._unfetched):
            return
        with recorder.step("fetch") as step:
            if artifact.node:
                self._node(artifact.node)
            if artifact.python:
                self._python(artifact.python)
            step.end("ran", f"{len(self.dependencies)} packages")
            if self.dependencies and artifact.registries:
                known = self._fetcher.registry_hosts(node=bool(artifact.node), python=bool(artifact.python))
                if foreign := [host for host in artifact.registries if host not in (*known, *public_registries)]:
                    step.end("skipped", f"it would take packages from {some(foreign)}, which may serve other code")
            if self._unfetched:
                step.end("skipped", f"not to be had from a registry, so not fetched: {some(self._unfetched)}")

    def _node(self, needs: NodeNeeds) -> None:
        artifact, pieces = self._artifact, []
        if needs.packages:
            supplies = self._fetcher.node(needs, artifact.digest if artifact.origin == "npm" else None)
            self.trees.append(Placement(digest=supplies.tree, path=self._layout.folder))
            self.dependencies += supplies.packages
            self._unfetched += supplies.unfetched
            for package in supplies.with_scripts:
                own = package.rpartition("@")[0] == artifact.name
                pieces.append(Piece(argv=(*_NPM_REBUILD, "--", package), own=own))
            pieces += (Piece(argv=_npm_run(script), own=True) for script in INSTALL_SCRIPTS)
        # With no arguments, `rebuild` runs the install scripts of the root and of every dependency.
        self.commands.append(Command(argv=_NPM_REBUILD, pieces=tuple(pieces)))
        self.commands += (Command(argv=_npm_run(script)) for script in needs.scripts)

    def _python(self, needs: PythonNeeds) -> None:
        layout, source, pins = self._layout, ["--no-index"], []
        if needs.requirements or needs.build_requirements:
            supplies = self._fetcher.python(needs)
            self.trees.append(Placement(digest=supplies.tree, path=layout.wheels))
            self.dependencies += supplies.packages
            source += ("--find-links", layout.wheels)
            pins = [package.replace("@", "==") for package in supplies.packages]
        python = self._fetcher.platform.python_path
        self.commands.append(
            Command(argv=("uv", "venv", *_UV_OFFLINE, "--no-project", "-p", python, layout.environment))
        )
        if wanted := (*pins, *(f"{layout.folder}/{project}" for project in needs.projects)):
            install = ("uv", "pip", "install", *_UV_OFFLINE, *source, "-p", layout.environment)
            self.commands.append(Command(argv=(*install, *wanted)))
        if pins:
            self.commands.append(Command(argv=("sh", "-c", _SHARE_TRUST, layout.environment)))
