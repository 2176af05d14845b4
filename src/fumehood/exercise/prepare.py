"""What has to be unpacked and run before the artifact can be used."""

import contextlib
from collections.abc import Sequence

from fumehood.chamber.recorder import Recorder
from fumehood.exercise.extensions import command_for
from fumehood.exercise.fetch import Fetcher, Supplies
from fumehood.exercise.layout import Layout
from fumehood.intake.ecosystems.npm.needs import INSTALL_SCRIPTS
from fumehood.intake.ecosystems.pypi.needs import canonical
from fumehood.model.artifact import Artifact
from fumehood.model.base import some
from fumehood.model.errors import RegistryError
from fumehood.model.messages import TRUST_BUNDLE
from fumehood.model.needs import Needs, NodeNeeds, PythonNeeds
from fumehood.model.part import Part
from fumehood.model.plan import Command, Install, Piece, Placement
from fumehood.model.project import Project
from fumehood.model.withheld import Withheld
from fumehood.syntax.data import table

_NPM_OFFLINE = ("--offline", "--no-update-notifier", "--foreground-scripts", "--install-links=false")
# Whatever the artifact's own settings, or this npm's policy, would hold back, another user's npm may run.
_NPM_REBUILD = ("npm", "rebuild", "--ignore-scripts=false", "--dangerously-allow-all-scripts=true", *_NPM_OFFLINE)
# Packages that carry their own list of authorities get the machine's, or their traffic could not be read.
_SHARE_TRUST = f'find "$0" -type f -name cacert.pem -exec cp {TRUST_BUNDLE} {{}} \\;'
# Without one, npm would take some folder above for the project.
_ENSURE_MANIFEST = "[ -e package.json ] || echo {} > package.json"
_UV_OFFLINE = ("--quiet", "--offline", "--no-config", "--no-python-downloads")
# What build back ends take in place of a git tag.
_VERSION_VARIABLES = (
    *("SETUPTOOLS_SCM_PRETEND_VERSION", "PDM_BUILD_SCM_VERSION", "PBR_VERSION"),
    *("POETRY_DYNAMIC_VERSIONING_BYPASS", "UV_DYNAMIC_VERSIONING_BYPASS"),
)
_ANY_VERSION = "999.0.0"
# npm puts this folder on the PATH of scripts. The install is done, so only running things is left to imitate.
_STAND_IN = """mkdir -p node_modules/.bin && cd node_modules/.bin && { [ -e "$0" ] || cat > "$0"; } <<'END'
#!/bin/sh
case "$1" in -s|--silent) shift;; esac
case "$1" in
  ""|i|install|add) [ $# = 0 ] || shift
    for word; do case "$word" in -*) ;; *) exec npm install --no-save "$@";; esac; done; exit 0;;
  dlx) shift; exec npx --yes "$@";;
  -r|--recursive) shift; [ "$1" = run ] && shift; exec npm run --workspaces --if-present "$@";;
  exec) shift; exec "$@";;
  run) shift;;
esac
name=$1; shift
node -e 'process.exit(+!require("./package.json").scripts[process.argv[1]])' -- "$name" || exec "$name" "$@"
exec npm run "$name" -- "$@"
END
chmod +x "$0"
"""


def _npm_run(script: str) -> tuple[str, ...]:
    """That script alone, without its `pre` and `post`."""
    return ("npm", "run", script, "--if-present", "--ignore-scripts", *_NPM_OFFLINE)


def asked_for(needs: Needs) -> dict[str, dict[str, None]]:
    """The names that each registry is asked for, in order. Their dependencies join them once they are known."""
    python, packages = needs.python or PythonNeeds(), needs.node.packages if needs.node else ()
    sections = (value for one in packages for key, value in one.manifest.items() if key.endswith("ependencies"))
    return {
        "npm": {
            name: None for one in sections for name, wanted in table(one).items() if not wanted.startswith("file:")
        },
        "pypi": dict.fromkeys(map(canonical, (*python.requirements, *python.build_requirements, *python.optional))),
    }


class Preparation:
    """One install: that of the artifact's root, or of one part."""

    def __init__(self, artifact: Artifact, part: Part | None, layout: Layout, fetcher: Fetcher) -> None:
        self.trees: list[Placement] = []
        self.dependencies: list[str] = []
        self._needs = part.needs or Needs() if part else artifact.needs
        self._commands: list[Command] = []
        self._unfetched: list[str] = list(self._needs.unfetchable)
        self._without: list[str] = []
        self._gaps: list[Withheld] = []
        self._wanted = asked_for(self._needs)
        self._artifact = artifact
        self._part = part
        self._layout = layout
        self._folder = layout.place(self._needs)
        self._fetcher = fetcher

    @property
    def steps(self) -> tuple[Install, ...]:
        return (Install(commands=tuple(self._commands), cwd=self._folder),) if self._commands else ()

    def fetch(self, recorder: Recorder, public_registries: Sequence[str | None]) -> None:
        """If this fails the scan goes on with what there is: it cannot end clean, but may still catch something."""
        needs = self._needs
        if not (needs.python or needs.node or self._unfetched):
            return
        with recorder.step("fetch") as step:
            if needs.node:
                self._node(needs.node)
            if needs.python:
                self._python(needs.python)
            lacking = f"; done without {some(self._without, 10)}" if self._without else ""
            step.end("ran", f"{len(self.dependencies)} packages{lacking}")
            if self._unfetched:
                step.end("skipped", f"not to be had from a registry, so not fetched: {some(self._unfetched)}")
        check = self._fetcher.source_check(public_registries)
        with contextlib.suppress(RegistryError):  # The settings cannot be read, so the fetch has failed too.
            self._gaps += check.gaps(needs.sources, self._wanted)
        for gap in self._gaps:
            recorder.record(gap, "explorer")

    def _take(self, ecosystem: str, supplies: Supplies, path: str) -> None:
        self.trees.append(Placement(digest=supplies.tree, path=path))
        self.dependencies += supplies.packages
        self._without += supplies.without
        self._gaps += map(Withheld.model_validate, supplies.gaps)
        self._wanted[ecosystem] |= dict.fromkeys(package.rpartition("@")[0] for package in supplies.packages)

    def _node(self, needs: NodeNeeds) -> None:
        artifact, pieces = self._artifact, []
        if needs.packages:
            supplies = self._fetcher.node(needs, artifact.digest if artifact.origin == "npm" else None)
            self._take("npm", supplies, self._folder)
            self._unfetched += supplies.unfetched
            for package in supplies.with_scripts:
                own = package.rpartition("@")[0] == artifact.name
                optional = package in supplies.optional
                pieces.append(Piece(argv=(*_NPM_REBUILD, "--", package), own=own, optional=optional))
            pieces += (Piece(argv=_npm_run(script), own=True) for script in INSTALL_SCRIPTS)
        self._commands.append(Command(argv=("sh", "-c", _ENSURE_MANIFEST)))
        self._commands += (Command(argv=("sh", "-c", _STAND_IN, name)) for name in needs.managers)
        self._commands += (Command(argv=command_for(one)) for one in needs.extensions)
        # With no arguments, `rebuild` runs the install scripts of the root and of every dependency.
        self._commands.append(Command(argv=_NPM_REBUILD, pieces=tuple(pieces)))
        self._commands += (Command(argv=_npm_run(script)) for script in needs.scripts)

    def _python(self, needs: PythonNeeds) -> None:
        layout, source, supplies = self._layout, ["--no-index"], Supplies("", [])
        environment = layout.environment(self._part)
        if needs.requirements or needs.build_requirements or needs.optional:
            supplies = self._fetcher.python(needs)
            self._take("pypi", supplies, layout.wheels)
            source += ("--find-links", layout.wheels)
        python = self._fetcher.platform.python_path
        self._commands.append(Command(argv=("uv", "venv", *_UV_OFFLINE, "--no-project", "-p", python, environment)))
        install = ("uv", "pip", "install", *_UV_OFFLINE, *source, "-p", environment)
        pins = [package.replace("@", "==") for package in supplies.packages if package not in supplies.optional]
        if pins:
            self._commands.append(Command(argv=(*install, *pins)))
        # A project's user never installs what only its tests need, so a failure there hides nothing.
        is_project = isinstance(self._part, Project) if self._part else bool(self._artifact.projects)
        for_tests = [one for one in supplies.optional if is_project and one not in supplies.for_others]
        for group in (for_tests, [one for one in supplies.optional if one not in for_tests]):
            if spare := [package.replace("@", "==") for package in group]:
                pieces = tuple(Piece(argv=(*install, "--no-deps", pin), own=False, optional=True) for pin in spare)
                argv = (*install, "--no-deps", *spare)
                self._commands.append(Command(argv=argv, pieces=pieces, optional=group is for_tests))
        if needs.projects:
            pretence = ("env", *(f"{name}={_ANY_VERSION}" for name in _VERSION_VARIABLES)) if needs.unversioned else ()
            projects = (f"{self._folder}/{project}" for project in needs.projects)
            self._commands.append(Command(argv=(*pretence, *install, "--no-sources", *projects)))
        if supplies.packages:
            self._commands.append(Command(argv=("sh", "-c", _SHARE_TRUST, environment)))
        if supplies.packages or needs.projects:
            # `.pth` files run at every start. The first one belongs to the install that laid them out.
            self._commands.append(Command(argv=(f"{environment}/bin/python", "-c", "pass")))
