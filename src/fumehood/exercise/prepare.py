"""What has to be unpacked and run before the artifact can be used."""

import contextlib
from typing import Any

from fumehood.chamber.recorder import Recorder
from fumehood.exercise.fetch import Fetcher
from fumehood.exercise.layout import Layout
from fumehood.intake.ecosystems.interface import Ecosystem
from fumehood.intake.ecosystems.table import ECOSYSTEMS, by_precedence
from fumehood.model.artifact import Artifact
from fumehood.model.base import some
from fumehood.model.errors import RegistryError
from fumehood.model.needs import EcosystemNeeds, Needs
from fumehood.model.parts import Part
from fumehood.model.plan import Command, Install, Placement
from fumehood.model.withheld import Withheld


def asked_for(needs: Needs) -> dict[str, dict[str, None]]:
    """The names that each registry is asked for, in order. Their dependencies join them once they are known."""
    shares = ((one, one.share_of(needs)) for one in ECOSYSTEMS)
    return {one.name: dict.fromkeys(one.fetching.asked_for(share)) for one, share in shares if share}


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
        self._site = layout.site(part)
        self._fetcher = fetcher

    @property
    def steps(self) -> tuple[Install, ...]:
        return (Install(commands=tuple(self._commands), cwd=self._site.folder),) if self._commands else ()

    def fetch(self, recorder: Recorder) -> None:
        """If this fails the scan goes on with what there is: it cannot end clean, but may still catch something."""
        needs = self._needs
        if not (needs.installs or self._unfetched):
            return
        with recorder.step("fetch") as step:
            for ecosystem in by_precedence():
                if share := ecosystem.share_of(needs):
                    self._take(ecosystem, share)
            lacking = f"; done without {some(self._without, 10)}" if self._without else ""
            step.end("ran", f"{len(self.dependencies)} packages{lacking}")
            if self._unfetched:
                step.end("skipped", f"not to be had from a registry, so not fetched: {some(self._unfetched)}")
        check = self._fetcher.source_check()
        with contextlib.suppress(RegistryError):  # The settings cannot be read, so the fetch has failed too.
            self._gaps += check.gaps(needs.sources, self._wanted)
        for gap in self._gaps:
            recorder.record(gap, "explorer")

    def _take(self, ecosystem: Ecosystem[Any], needs: EcosystemNeeds) -> None:
        artifact, site = self._artifact, self._site
        supplies = self._fetcher.fetch(ecosystem, needs, artifact.digest if artifact.origin == ecosystem.name else None)
        if supplies.tree:
            self.trees.append(Placement(digest=supplies.tree, path=ecosystem.folders(site).fetched))
        self.dependencies += supplies.packages
        self._unfetched += supplies.unfetched
        self._without += supplies.without
        self._gaps += map(Withheld.model_validate, supplies.gaps)
        self._wanted[ecosystem.name] |= dict.fromkeys(package.rpartition("@")[0] for package in supplies.packages)
        self._commands += ecosystem.install(needs, supplies, site, self._fetcher.platform)
