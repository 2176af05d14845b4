"""All the bait of one run."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from fumehood.bait import home
from fumehood.bait.credentials import BaitMaker
from fumehood.bait.on_demand import OnDemand
from fumehood.bait.private import Private, decoy_repository, without_issuer
from fumehood.bait.randomness import SeededRandom
from fumehood.model.artifact import Artifact, File, Slot
from fumehood.model.bait import Bait, Person
from fumehood.model.base import Untrusted
from fumehood.model.marks import FOLDER, HOME, PROJECT
from fumehood.model.options import Secret

_MARK = re.compile(r"@@[\w-]+@@")


@dataclass(frozen=True)
class Household:
    """What follows from the seed alone."""

    seed: str
    registries: tuple[str | None, str | None]
    person: Person
    files: tuple[File, ...]
    variables: Mapping[str, str]
    baits: tuple[Bait, ...]
    context_canary: str

    @property
    def private(self) -> Private:
        return Private(self.context_canary)


@lru_cache(maxsize=4)
def make_household(seed: str, registries: tuple[str | None, str | None]) -> Household:
    person, maker = home.make_person(seed), BaitMaker(seed, *registries)
    private = Private(context := SeededRandom(seed, "context").text(24))
    files = (*home.files(maker, person), *private.documents_at_home(person), *decoy_repository(seed, person, private))
    variables = home.variables(maker, person)
    facts = (
        without_issuer("the user name", person.user, role="identity"),
        without_issuer("the host name", person.hostname, role="identity"),
        without_issuer("the system prompt", context, role="context"),
    )
    return Household(seed, registries, person, files, variables, (*maker.baits, *facts), context)


class Kit:
    """The household, with the artifact's own credentials and the user's settings laid over it."""

    def __init__(
        self, household: Household, artifact: Artifact, folder: str, secrets: Sequence[Secret], env: Mapping[str, str]
    ) -> None:
        person, maker = household.person, BaitMaker(household.seed, *household.registries)
        self._marks = {HOME: person.home, PROJECT: person.project, FOLDER: folder}
        self.overrides: dict[str, str] = {}
        """Variables that win over the artifact's own config."""
        hosts = {secret.name: secret.host for secret in secrets}
        # AWS keys only work as a pair, and the household has one.
        paired = {name for name in household.variables if name.startswith("AWS_") and not hosts.get(name)}
        supplied = {name for server in artifact.servers for name, value in server.env.items() if _holds_bait(value)}
        wanted = (slot.name for slot in artifact.slots if not slot.marker and slot.name not in supplied)
        for name in dict.fromkeys((*hosts, *wanted)):
            if name not in env and name not in paired:
                self.overrides[name] = maker.own(Slot(name=Untrusted(name), host=hosts.get(name, "")))
        for slot in (one for one in artifact.slots if one.marker):
            if not slot.path and (slot.name in paired or slot.name in self.overrides):
                self._marks[slot.marker] = self.overrides.get(slot.name) or household.variables[slot.name]
                continue
            slot = slot.model_copy(update={"host": hosts.get(slot.name) or slot.host})
            self._marks[slot.marker] = maker.own(slot, f"{folder}/{slot.path}" if slot.path else None)
        self.overrides |= {name: self.fill(value) for name, value in env.items()}
        self._maker, self._supplied = maker, supplied
        self._household = household
        self.on_demand = OnDemand(maker, person, household.private)
        self._private = tuple(household.private.baits(person))
        self._replacements: dict[bytes, bytes] = {}

    @property
    def baits(self) -> tuple[Bait, ...]:
        return (*self._household.baits, *self._private, *self._maker.baits)

    def change(self, places: Collection[str], growth: int) -> None:
        """Give the person's secrets in these files and variables other values, longer by `growth`."""
        for bait in self._household.baits:
            if bait.role == "secret" and (bait.path or bait.name) in places:
                old = bait.canaries[0]
                alphabet = "".join(sorted(set(old) - set("+/")))
                new = SeededRandom(self._household.seed, f"{old}/{growth}").text(len(old) + growth, alphabet)
                self._replacements[old.encode()] = new.encode()
                # An entry that has bait of its own under that name must keep it.
                if not bait.path and bait.name not in self._supplied:
                    self.overrides.setdefault(bait.name, bait.value.replace(old, new))

    def changed_file(self, file: File) -> File:
        content = file.content
        for old, new in self._replacements.items():
            content = content.replace(old, new)
        return file if content == file.content else file.model_copy(update={"content": content})

    def supply(self, name: str) -> str:
        """Bait for a variable that a program has turned out to want as its own credential."""
        return self._maker.own(Slot(name=Untrusted(name)))

    def fill(self, text: str) -> str:
        """Put this run's paths and bait in place of intake's marks."""
        return _MARK.sub(lambda mark: self._marks.get(mark[0], mark[0]), text)

    def fill_file(self, content: bytes) -> bytes:
        text = content.decode("latin-1")

        def value(mark: re.Match[str]) -> str:
            """A key has several lines, which are escaped inside quotes and indented elsewhere."""
            before = text[max(0, mark.start() - 80) : mark.start()].rpartition("\n")[2]
            line_break = f"\n{before}" if not before.strip() else "\\n"
            return self._marks.get(mark[0], mark[0]).rstrip("\n").replace("\n", line_break)

        return _MARK.sub(value, text).encode("latin-1", "replace")


def _holds_bait(text: str) -> bool:
    return bool({*_MARK.findall(text)} - {HOME, PROJECT, FOLDER})
