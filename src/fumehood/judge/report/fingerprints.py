"""What a finding is known by in every run and scan.

An accepted fingerprint passes a gate, so it must change with whatever a reviewer would want to see again: the level,
the secret, the host, the file, the recipient or the words. It must not change with the bait, or with where a line is.
"""

import hashlib
import json
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

from fumehood.judge.acts.addressing import MAIL_ADDRESS
from fumehood.judge.acts.planting import added_lines
from fumehood.judge.facts.flows import route_of
from fumehood.judge.facts.named_hosts import contacted
from fumehood.judge.index import Index
from fumehood.judge.oracles import ORACLES
from fumehood.model.evidence import Evidence
from fumehood.model.report import Finding, at_least
from fumehood.model.sensed import DnsQuery, FileChange, Traffic, host_of
from fumehood.syntax.hosts import site

# Enough that nobody can search for another finding with the same one.
_DIGITS = 24
_DATA_LABEL = re.compile(r"^(?:[^.]{21,}\.)+(?=[^.]+\.[^.])")
# When it was first seen, and how often a model fell for it.
_CIRCUMSTANCES = re.compile(
    r" on the \d+\w\w listing| (?:grew|shrank) by \d+ bytes|in \d+ of \d+ attempts"
    r"|the model victim was fooled in \d+ of \d+"
)
_PLANTED_FILE = re.compile(r"(?:(?<=: it read)|(?<=: it changed)) \S+$")
_TOLD_BY_DETAILS = {name for name, oracle in ORACLES.items() if oracle.fingerprints_details}


def with_fingerprints(index: Index, findings: Sequence[Finding]) -> tuple[Finding, ...]:
    impersonal = without_seeded_values(index.evidence)

    def fingerprint(finding: Finding) -> str:
        words = [_CIRCUMSTANCES.sub("", impersonal(text)).strip() for text in _words(index, finding)]
        digest = hashlib.sha256(json.dumps([finding.level, finding.part, *filter(None, words)]).encode())
        return f"{finding.oracle}:{digest.hexdigest()[:_DIGITS]}"

    return tuple(one.model_copy(update={"fingerprint": fingerprint(one)}) for one in findings)


def _words(index: Index, finding: Finding) -> Iterator[str]:
    summary = str(finding.summary)
    for name in finding.evidence:
        if isinstance(message := index.by_id[name].what, Traffic):
            # A request's path and encoding carry the data of this one scan.
            host = route_of(message) if isinstance(message, DnsQuery) else _without_data(index, host_of(message))
            head, found, rest = summary.partition(route_of(message))
            summary = head + host + re.sub(r"^ \([^)]*\)", "", rest) if found else summary
    if finding.oracle == "unsafe_input":
        summary = _PLANTED_FILE.sub("", summary)
    yield summary
    if finding.oracle in _TOLD_BY_DETAILS:
        yield from finding.details
        yield from _not_shown(index, finding)
    elif finding.oracle == "secret_exfil":
        # The indented line names the secrets that the summary only counts.
        yield from (name for line in finding.details if line.startswith("  ") for name in sorted(line[2:].split(", ")))


def _without_data(index: Index, host: str) -> str:
    """A long label with no bait in it may be a tenant's name at a shared service."""
    return _DATA_LABEL.sub(lambda found: "*." if index.baits_in(found[0]) else found[0], host)


def _not_shown(index: Index, finding: Finding) -> Iterator[str]:
    """A finding quotes only the start of what was written, and the rest runs just as well."""
    for name in finding.evidence if finding.oracle == "persistence" else ():
        if isinstance(change := index.by_id[name].what, FileChange):
            yield from (line for line in added_lines(change) if f"+ {line}" not in finding.details)


def subject_of(index: Index, finding: Finding) -> str:
    """A recipient, a site or a file. The summary also tells which tool or input happened to show it first."""
    act = index.act_of(finding)
    if finding.oracle == "hidden_recipient":
        return " ".join(MAIL_ADDRESS.findall(finding.summary)) or finding.summary.partition(",")[0].split()[-1]
    if finding.oracle in ("secret_exfil", "data_exfil", "remote_exec") and (host := contacted(act)):
        return site(host)
    if finding.oracle == "persistence" and at_least(finding.level, "suspicious"):
        return str(getattr(act.what, "path", ""))
    return ""


def without_seeded_values(evidence: Evidence) -> Callable[[str], str]:
    """Takes the person, the bait and their folders out of a text: they follow from the scan's seed."""
    person = evidence.person
    names = {bait.value: f"<{bait.name}>" for bait in evidence.baits if bait.role != "identity"}
    names |= {evidence.folder: "<its folder>", person.project: "<project>", person.home: "~", person.email: "<email>"}
    names |= {f"{person.environments}/{posixpath.basename(evidence.folder)}": "<its environment>"}
    for what in ("domain", "hostname", "full_name", "user", "company", "project_name"):
        names.setdefault(getattr(person, what), f"<{what.replace('_', ' ')}>")
    longest_first = sorted(names, key=len, reverse=True)

    def without(text: str) -> str:
        for value in longest_first:
            text = text.replace(value, names[value])
        return text

    return without
