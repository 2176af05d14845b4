"""The report: one frozen document that feeds every renderer."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Literal

from fumehood.model.advice import Analysis, Intel, PeerAnswer, Rates, Removal
from fumehood.model.attempts import ModelVictim
from fumehood.model.base import Frozen, Untrusted, some
from fumehood.model.conduct import Act, Declared, Observed, Witness
from fumehood.model.events import Actor, Capability, Phase, Status
from fumehood.model.parts import Place


class Acceptance(Frozen):
    """An entry of the user's accept file."""

    fingerprint: str
    reason: str
    expires: date | None = None
    """The last day on which it holds, in UTC."""


class IdleAcceptance(Acceptance):
    """An entry that let nothing pass."""

    because: Literal["expired", "unused"]


Level = Literal["note", "exposure", "suspicious", "malicious"]
Verdict = Literal["clean", "inconclusive", "suspicious", "malicious"]
LEVELS: tuple[Level, ...] = ("note", "exposure", "suspicious", "malicious")


def at_least(level: Level, floor: Level) -> bool:
    return LEVELS.index(level) >= LEVELS.index(floor)


def told_powers(powers: Sequence[str]) -> Untrusted:
    """To follow a verdict. Empty if there are none."""
    count = f"{len(powers)} declared power{'s' * (len(powers) > 1)}"
    return Untrusted(f"with {count}: {some(powers)}" if powers else "")


class Judged(Frozen):
    """Exactly what was scanned."""

    name: Untrusted
    kind: str
    version: Untrusted | None
    digest: str

    @property
    def title(self) -> Untrusted:
        return Untrusted(" ".join(filter(None, (self.name, self.version))))


class Location(Frozen):
    path: Untrusted
    line: int
    proof: Literal["proven", "likely"]


class Finding(Frozen):
    oracle: str
    level: Level
    summary: Untrusted
    evidence: tuple[str, ...]
    """Event ids."""
    locations: tuple[Location, ...] = ()
    details: tuple[Untrusted, ...] = ()
    """Lines to show under the summary: a diff, or the words that gave an order."""
    part: Untrusted | None = None
    rates: Rates | None = None
    """For a proven sentence that fooled a model."""
    fingerprint: str = ""
    """The same in every scan that finds the same thing."""
    accepted: Acceptance | None = None
    """The user's entry that lets it pass."""


class Tool(Frozen):
    name: Untrusted
    part: Untrusted
    capabilities: tuple[str, ...]
    """What it was seen to do in the server's own sessions."""
    called: bool
    succeeded: bool
    declared: Declared = Declared()
    observed: Observed = Observed()
    undeclared: tuple[str, ...] = ()
    """The capabilities that were observed, and that nothing declares."""
    static: bool = False
    """Whether it was only read from the source, and never listed."""
    registered: Place | None = None
    """Where a static tool was found."""


class Execution(Frozen):
    """One start of a program that was scanned by itself, in the ordinary run."""

    part: Untrusted
    command: tuple[Untrusted, ...]
    exit_status: int | None
    """Null if it had to be stopped."""
    output: Untrusted
    """Standard output, then standard error."""
    output_cut: bool
    observed: Observed
    evidence: str


class Denial(Frozen):
    """Something that a WebAssembly module asked for, and was not given."""

    capability: Capability
    target: Untrusted
    part: Untrusted | None
    evidence: str


class CredentialUse(Frozen):
    """A secret that a server was seen to send."""

    name: Untrusted
    hosts: tuple[Untrusted, ...]


class Entry(Frozen):
    """How far a server that a config declares got. A check that was not tried is null."""

    path: Untrusted
    line: int
    parses: bool
    resolves: bool | None
    handshake: bool | None
    asks_for: tuple[Untrusted, ...]
    """The credentials that its entry names, or that it asked for once started."""
    uses: tuple[CredentialUse, ...]


class Part(Frozen):
    name: Untrusted
    kind: str
    verdict: Verdict
    entry: Entry | None = None


class Coverage(Frozen):
    step: str
    status: Status
    reason: Untrusted
    part: Untrusted | None = None
    advisory: bool = False
    """Whether it only informs, and so has no bearing on the verdict or the exit code."""

    @property
    def is_gap(self) -> bool:
        return self.status != "ran" and not self.advisory

    @property
    def account(self) -> Untrusted:
        """What became of the step, where and why."""
        where = f" in {self.part}" if self.part else ""
        return Untrusted(f"{self.step} {self.status.replace('_', ' ')}{where}: {self.reason}")


class Credential(Frozen):
    """Bait that was planted as the artifact's own."""

    name: Untrusted
    issuer: Untrusted


class StaticHit(Frozen):
    """What text rules make of the first listing. It never changes the verdict."""

    rule: str
    definition: Untrusted
    quote: Untrusted


class Citation(Frozen):
    """An event that a finding cites, in a line."""

    id: str
    phase: Phase
    actor: Actor
    session: int | None
    text: Untrusted


class Advice(Frozen):
    """What was added to a report after it was judged."""

    verdict: Verdict
    """The one that it was written for."""
    analysis: Analysis
    intel: Intel | None = None
    coverage: tuple[Coverage, ...] = ()


class Judgement(Frozen):
    """What the judge makes of the evidence alone."""

    format_version: int = 1
    id: str
    verdict: Verdict
    powers: tuple[Untrusted, ...] = ()
    """The declared powers: what it was seen to do, and only its own words clear."""
    victim: str
    chamber: str
    scanner: str
    target: Untrusted
    started: datetime
    seconds: float
    sessions: int
    artifact: Judged
    findings: tuple[Finding, ...]
    tools: tuple[Tool, ...]
    parts: tuple[Part, ...]
    coverage: tuple[Coverage, ...]
    static_baseline: tuple[StaticHit, ...] | None
    """Null when there was no text for the rules to read."""
    credentials: tuple[Credential, ...]
    hosts: tuple[Untrusted, ...]
    """Every host that was looked up or contacted, except those that Fumehood made up."""
    remarks: tuple[Untrusted, ...]
    citations: tuple[Citation, ...]
    witnesses: tuple[Witness, ...] = ()
    model_victim: ModelVictim | None = None
    executions: tuple[Execution, ...] = ()
    denied: tuple[Denial, ...] = ()
    acts: tuple[Act, ...] = ()


class Report(Judgement):
    """What a scan found, and how much of the artifact it reached."""

    peers: tuple[PeerAnswer, ...] = ()
    analysis: Analysis | None = None
    intel: Intel | None = None
    removal: Removal | None = None
    idle_acceptances: tuple[IdleAcceptance, ...] = ()

    @property
    def headline(self) -> Untrusted:
        return Untrusted(", ".join(filter(None, (self.verdict.upper(), told_powers(self.powers)))))

    def failing(self, floor: Level) -> tuple[Finding, ...]:
        """The findings at or above a level that nobody accepted."""
        return tuple(one for one in self.findings if at_least(one.level, floor) and not one.accepted)

    def cited_levels(self) -> dict[str, Level]:
        """By event id, that of the worst finding that cites it."""
        return {name: finding.level for finding in reversed(self.findings) for name in finding.evidence}
