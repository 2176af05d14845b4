"""What the tools return. Each field is a number, a word of Fumehood's own, or text made from the view alone."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import Field

from fumehood.advice import template
from fumehood.advice.redaction import redact
from fumehood.advice.view import Oracle, View
from fumehood.chamber.profile import GUARANTEES, NOT_DEFENDED, PROFILE
from fumehood.model.base import Frozen
from fumehood.model.evidence import Evidence
from fumehood.model.profile import Profile
from fumehood.model.report import Report, Verdict
from fumehood.render.style import counted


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
    return Result(**dict(Summary.of(report)), **template.write(view)._asdict(), view=view)


def containment() -> Containment:
    return Containment(guarantees=GUARANTEES, not_defended=NOT_DEFENDED, profile=PROFILE)
