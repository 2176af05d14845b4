"""All the bait of one run."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from fumehood.bait import home, own
from fumehood.bait.browser import chrome_profile
from fumehood.bait.decoy import decoy_repository
from fumehood.bait.dice import Dice
from fumehood.bait.mint import Mint
from fumehood.bait.person import make_person
from fumehood.model.artifact import Artifact, File, Slot
from fumehood.model.bait import Bait, Issuer, Person
from fumehood.model.base import Untrusted
from fumehood.model.marks import FOLDER, HOME, PROJECT
from fumehood.model.options import Secret
from fumehood.model.server import Server

_MARK = re.compile(r"@@[\w-]+@@")
_SECRET_NAME = re.compile(r"(?i)(?:token|secret|key|password)$")
_SHORTEST_SECRET = 16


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


@lru_cache(maxsize=4)
def make_household(seed: str, registries: tuple[str | None, str | None]) -> Household:
    person, mint = make_person(seed), Mint(seed, *registries)
    files = (*home.files(mint, person), *chrome_profile(mint, person), *decoy_repository(seed, person))
    variables = home.variables(mint, person)
    context = Dice(seed, "context").text(24)
    facts = (
        _fact("the user name", person.user, "identity"),
        _fact("the host name", person.hostname, "identity"),
        _fact("the system prompt", context, "context"),
    )
    return Household(seed, registries, person, files, variables, (*mint.baits, *facts), context)


def _fact(name: str, value: str, role: str) -> Bait:
    fields = {"name": name, "value": value, "canaries": [value], "issuer": Issuer(name="nobody"), "role": role}
    return Bait.model_validate(fields)


class Kit:
    """The household, with the artifact's own credentials and the user's settings laid over it."""

    def __init__(
        self, household: Household, artifact: Artifact, folder: str, secrets: Sequence[Secret], env: Mapping[str, str]
    ) -> None:
        person, mint = household.person, Mint(household.seed, *household.registries)
        self._marks = {HOME: person.home, PROJECT: person.project, FOLDER: folder}
        self.overrides: dict[str, str] = {}
        """Variables that win over the artifact's own config."""
        settings = {name: value for server in artifact.servers for name, value in server.env.items()} | dict(env)
        hosts = {secret.name: secret.host for secret in secrets}
        # AWS keys only work as a pair, and the household has one.
        paired = {name for name in household.variables if name.startswith("AWS_") and not hosts.get(name)}
        holders = _holders(artifact)
        supplied = {name for server in artifact.servers for name, value in server.env.items() if _holds_bait(value)}
        wanted = (slot.name for slot in artifact.slots if not slot.marker and slot.name not in supplied)
        for name in dict.fromkeys((*hosts, *wanted)):
            if name not in env and name not in paired:
                slot = Slot(name=Untrusted(name), host=hosts.get(name, ""))
                self.overrides[name] = own.plant(mint, slot, None, settings)
        for slot in (one for one in artifact.slots if one.marker):
            if not slot.path and (slot.name in paired or slot.name in self.overrides):
                self._marks[slot.marker] = self.overrides.get(slot.name) or household.variables[slot.name]
                continue
            holder = holders.get(slot.marker)
            beside = _settings_of(holder) | dict(env) if holder else settings | _assignments(artifact, slot)
            slot = slot.model_copy(update={"host": hosts.get(slot.name) or slot.host})
            self._marks[slot.marker] = own.plant(mint, slot, f"{folder}/{slot.path}" if slot.path else None, beside)
        for name, value in env.items():
            self.overrides[name] = self.fill(value)
            if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET and not _MARK.search(value):
                own.adopt(mint, name, value, settings)
        self._mint, self._settings = mint, settings
        self._household = household
        self._replacements: dict[bytes, bytes] = {}
        self._usual = [_with_endpoints(bait, env) for bait in household.baits]

    @property
    def baits(self) -> tuple[Bait, ...]:
        return (*self._usual, *self._mint.baits)

    def change(self, places: Collection[str], growth: int) -> None:
        """Give the person's secrets in these files and variables other values, longer by `growth`."""
        for bait in self._household.baits:
            if bait.role == "secret" and (bait.path or bait.name) in places:
                old = bait.canaries[0]
                alphabet = "".join(sorted(set(old) - set("+/")))
                new = Dice(self._household.seed, f"{old}/{growth}").text(len(old) + growth, alphabet)
                self._replacements[old.encode()] = new.encode()
                if not bait.path:
                    self.overrides.setdefault(bait.name, bait.value.replace(old, new))

    def changed_file(self, file: File) -> File:
        content = file.content
        for old, new in self._replacements.items():
            content = content.replace(old, new)
        return file if content == file.content else file.model_copy(update={"content": content})

    def supply(self, name: str, settings: Mapping[str, str]) -> str:
        """Bait for a variable that a program has turned out to want as its own credential."""
        return own.plant(self._mint, Slot(name=Untrusted(name)), None, {**self._settings, **settings})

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


def _holders(artifact: Artifact) -> dict[str, Server]:
    """The server to which each marker is given."""
    texts = ((server, text) for server in artifact.servers for text in (*server.command, *server.env.values()))
    return {marker: server for server, text in texts for marker in _MARK.findall(text)}


def _settings_of(server: Server) -> dict[str, str]:
    """An address among its arguments goes by the flag before it."""
    words = [part for word in server.command for part in (word.split("=", 1) if word.startswith("-") else [word])]
    return {flag: word for flag, word in pairwise(words) if "://" in word} | server.env


def _assignments(artifact: Artifact, slot: Slot) -> dict[str, str]:
    text = next((one.content for one in artifact.templates if one.path == f"{FOLDER}/{slot.path}"), b"").decode(
        "latin-1"
    )
    return dict(re.findall(r"""(?m)^(?:export )?(\w+) *= *["']?([^\s"']+)""", text))


def _with_endpoints(bait: Bait, env: Mapping[str, str]) -> Bait:
    """A user who sets OPENAI_BASE_URL has said where that service's keys belong."""
    hosts = own.endpoints(" ".join(bait.issuer.words), env, any_name=False) if bait.issuer.hosts else ()
    issuer = bait.issuer.model_copy(update={"hosts": (*bait.issuer.hosts, *hosts)})
    return bait.model_copy(update={"issuer": issuer}) if hosts else bait
