"""Everything that the judge may use. The same evidence always gives the same report."""

from datetime import datetime

from fumehood.model.advice import PeerAnswer, Proving
from fumehood.model.artifact import Artifact, Excerpt, File, Mention
from fumehood.model.attempts import Endpoint
from fumehood.model.bait import Bait, Person
from fumehood.model.base import Frozen, Untrusted
from fumehood.model.conduct import Registration
from fumehood.model.events import Event
from fumehood.model.messages import Platform
from fumehood.model.options import Options
from fumehood.model.plan import Plan
from fumehood.model.report import Advice


class Evidence(Frozen):
    format_version: int = 1
    id: str
    started: datetime
    seconds: float
    target: Untrusted
    options: Options
    chamber: str
    platform: Platform
    scanner: str
    """The version of Fumehood that recorded it."""
    victim: str
    artifact: Artifact
    dependencies: tuple[Untrusted, ...]
    """What was fetched for it, each as `name@version`."""
    person: Person
    folder: str
    """Where the artifact lay in the chamber."""
    baits: tuple[Bait, ...]
    belongings: tuple[str, ...] = ()
    """The paths of the person's files."""
    papers: tuple[File, ...] = ()
    """Those of them that hold text and no bait."""
    plans: tuple[Plan, ...]
    events: tuple[Event, ...]
    registrations: tuple[Registration, ...] = ()
    endpoint: Endpoint | None = None
    """That of the model victim."""


class StoredEvidence(Evidence):
    """With what was found out beside it, which a report shows and no oracle reads."""

    mentions: tuple[Mention, ...] = ()
    excerpts: tuple[Excerpt, ...] = ()
    """Around each location of a finding."""
    peers: tuple[PeerAnswer, ...] = ()
    advice: Advice | None = None
    proving: Proving | None = None
    """Its runs are not kept."""
