"""What the tools take, and what they return.

An argument that is not named here is refused, so that nobody believes it had an effect. Each field of a result is a
number, a word of Fumehood's own, or text made from the view alone.
"""

from datetime import datetime
from typing import Annotated, Self

from pydantic import ConfigDict, Field

from fumehood.advice.analyst import from_template
from fumehood.advice.redaction import redact
from fumehood.advice.view import Oracle, View
from fumehood.model.artifact import Kind
from fumehood.model.base import Frozen
from fumehood.model.evidence import Evidence
from fumehood.model.profile import Profile
from fumehood.model.report import Report, Verdict
from fumehood.render.style import counted

_Text = Annotated[str, Field(max_length=4096)]


class Request(Frozen):
    model_config = ConfigDict(extra="forbid")


class RunRequest(Request):
    target: _Text = Field(
        min_length=1,
        description="A path in the samples root, "
        "npm:NAME[@VERSION], pypi:NAME[==VERSION], or an https:// git or archive URL.",
    )
    args: tuple[_Text, ...] = Field((), max_length=64, description="The arguments that it is started with.")
    env: dict[_Text, _Text] = Field({}, max_length=64, description="Plain variables to set. Never give a real secret.")
    secrets: tuple[_Text, ...] = Field(
        (), max_length=64, description="Variables that it needs a credential in, as NAME or NAME@HOST. Fakes are made."
    )
    kind: Kind | None = Field(None, description="What to take it for, if not for all that it holds.")
    timeout: float | None = Field(None, gt=0, le=1800, description="Seconds for the whole scan: 600 by default.")


class ProfileRequest(Request):
    pass


class EvidenceRequest(Request):
    id: str | None = Field(
        None, pattern="^[0-9a-f]{1,64}$", description="A scan's id, or its start: that scan alone, with its findings."
    )
    limit: int = Field(20, ge=1, le=100)
    offset: int = Field(0, ge=0)


class Summary(Frozen):
    id: Annotated[str, Field(pattern="^[0-9a-f]{1,64}$")]
    verdict: Verdict
    headline: str = Field(description="The verdict, and how many declared powers it rests on. Tell the user both.")
    declared_powers: int = Field(description="Acts that only its own words clear. `fumehood show` names them.")
    digest: Annotated[str, Field(pattern="^(sha256:[0-9a-f]{64})?$", description="Of exactly what was scanned.")]
    started: datetime
    seconds: float
    oracles: tuple[Oracle, ...] = Field(description="Those that fired, the worst first.")

    @classmethod
    def of(cls, report: Report) -> Self:
        oracles = tuple(dict.fromkeys(one.oracle for one in report.findings))
        facts = report.model_dump(include={"id", "verdict", "started", "seconds"})
        # The artifact may have shaped their words, so they are only counted.
        powers = f", with {counted(len(report.powers), 'declared power')}" * bool(report.powers)
        facts |= {"headline": report.verdict.upper() + powers, "declared_powers": len(report.powers)}
        return cls.model_validate({**facts, "digest": report.artifact.digest, "oracles": oracles})


class Result(Summary):
    explanation: str
    advice: str
    view: View = Field(description="A name in angle brackets stands for one of the artifact's, which is withheld.")


class Scans(Frozen):
    total: int
    unreadable: int
    scans: tuple[Result | Summary, ...] = Field(description="Newest first.")


class Containment(Frozen):
    guarantees: tuple[str, ...]
    not_defended: tuple[str, ...]
    profile: Profile


def result_of(report: Report, evidence: Evidence) -> Result:
    """The report's own analysis will not do: it has the names put back in."""
    view = redact(report, evidence).view
    return Result(**dict(Summary.of(report)), **from_template(view)._asdict(), view=view)
