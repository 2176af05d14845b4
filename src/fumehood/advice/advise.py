"""From a judged scan to the advice beside it. Nothing here can fail the scan, or change its verdict."""

import contextlib

from fumehood.advice import analyst
from fumehood.advice.analyst import Draft
from fumehood.advice.redaction import Redacted, redact
from fumehood.host.deadline import Deadline, OutOfTimeError
from fumehood.model.advice import Analysis
from fumehood.model.attempts import Usage
from fumehood.model.base import clipped
from fumehood.model.events import Status
from fumehood.model.evidence import Evidence
from fumehood.model.report import Advice, Coverage, Judgement
from fumehood.services.providers import Access
from fumehood.services.retrying import ServiceError, status_after

_REPLY_TOKENS = 2048


def advise(
    judgement: Judgement, evidence: Evidence, access: Access | None, deadline: Deadline, *, with_intel: bool = False
) -> Advice:
    redacted = redact(judgement, evidence)
    draft = analyst.from_template(redacted.view)
    analysis, lines = _ask(redacted, draft, access, deadline) if access else (_analysis(redacted, draft), [])
    intel = None
    if with_intel:
        from fumehood.advice.intel import gather_intel  # httpx is slow to import.

        intel, more = gather_intel(judgement, evidence, deadline)
        lines += more
    return Advice(verdict=judgement.verdict, analysis=analysis, intel=intel, coverage=tuple(lines))


def _ask(redacted: Redacted, draft: Draft, access: Access, deadline: Deadline) -> tuple[Analysis, list[Coverage]]:
    from fumehood.services.chat import Chat  # It is slow to import.

    status: Status = "failed"
    usage = Usage()
    try:
        with contextlib.closing(Chat(access)) as chat:
            reply = chat.ask(analyst.request(redacted.view), deadline, temperature=0, max_tokens=_REPLY_TOKENS)
    except (ServiceError, OutOfTimeError) as error:
        status = status_after(error)
        reason = f"{error}; the template stands in"
    else:
        usage = reply.usage
        if objection := next(analyst.objections(reply.text, redacted.view), None):
            reason = f"its text was dropped, since {objection}; the template stands in"
        else:
            status, reason, draft = "ran", access.endpoint.model, analyst.read_reply(reply.text, draft)
    asked = {"by_model": status == "ran", "endpoint": access.endpoint, "usage": usage}
    line = Coverage(step="analyst", status=status, reason=clipped(reason, 700), advisory=True)
    return _analysis(redacted, draft).model_copy(update=asked), [line]


def _analysis(redacted: Redacted, draft: Draft) -> Analysis:
    cites = tuple(dict.fromkeys(analyst.CITATION.findall(" ".join(draft))))
    return Analysis(
        explanation=redacted.restored(draft.explanation), advice=redacted.restored(draft.advice), cites=cites
    )
