"""What a finding is about, by which it is known again in another run."""

from fumehood.judge.case import Case
from fumehood.judge.deliveries import MAIL_ADDRESS
from fumehood.judge.strangers import contacted
from fumehood.model.report import Finding, at_least
from fumehood.syntax.hosts import site


def subject_of(case: Case, finding: Finding) -> str:
    """A recipient, a site or a file. The summary also tells which tool or input happened to show it first."""
    act = case.by_id[finding.evidence[-1]]
    if finding.oracle == "hidden_recipient":
        return " ".join(MAIL_ADDRESS.findall(finding.summary)) or finding.summary.partition(",")[0].split()[-1]
    if finding.oracle in ("secret_exfil", "data_exfil", "remote_exec") and (host := contacted(act)):
        return site(host)
    if finding.oracle == "persistence" and at_least(finding.level, "suspicious"):
        return str(getattr(act.what, "path", ""))
    return ""
