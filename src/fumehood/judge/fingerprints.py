"""What a finding is known by in every scan.

An accepted fingerprint passes a gate, so it must change with whatever a reviewer would want to see again: the level,
the secret, the host, the file, the recipient or the words. It must not change with the bait, or with where a line is.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence

from fumehood.judge.acts.planting import added_lines
from fumehood.judge.case import Case
from fumehood.judge.flows import host_of, route_of
from fumehood.judge.oracles import ORACLES
from fumehood.judge.seeded_values import Particulars
from fumehood.model.report import Finding
from fumehood.model.sensed import DnsQuery, FileChange, Traffic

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


def with_fingerprints(case: Case, findings: Sequence[Finding]) -> tuple[Finding, ...]:
    particulars = Particulars(case.evidence)

    def fingerprint(finding: Finding) -> str:
        words = [_CIRCUMSTANCES.sub("", particulars.without(text)).strip() for text in _words(case, finding)]
        digest = hashlib.sha256(json.dumps([finding.level, finding.part, *filter(None, words)]).encode())
        return f"{finding.oracle}:{digest.hexdigest()[:_DIGITS]}"

    return tuple(one.model_copy(update={"fingerprint": fingerprint(one)}) for one in findings)


def _words(case: Case, finding: Finding) -> Iterator[str]:
    summary = str(finding.summary)
    for name in finding.evidence:
        if isinstance(message := case.by_id[name].what, Traffic):
            # A request's path and encoding carry the data of this one scan.
            host = route_of(message) if isinstance(message, DnsQuery) else _without_data(case, host_of(message))
            head, found, rest = summary.partition(route_of(message))
            summary = head + host + re.sub(r"^ \([^)]*\)", "", rest) if found else summary
    if finding.oracle == "unsafe_input":
        summary = _PLANTED_FILE.sub("", summary)
    yield summary
    if finding.oracle in _TOLD_BY_DETAILS:
        yield from finding.details
        yield from _not_shown(case, finding)
    elif finding.oracle == "secret_exfil":
        # The indented line names the secrets that the summary only counts.
        yield from (name for line in finding.details if line.startswith("  ") for name in sorted(line[2:].split(", ")))


def _without_data(case: Case, host: str) -> str:
    """A long label with no bait in it may be a tenant's name at a shared service."""
    return _DATA_LABEL.sub(lambda found: "*." if case.baits_in(found[0]) else found[0], host)


def _not_shown(case: Case, finding: Finding) -> Iterator[str]:
    """A finding quotes only the start of what was written, and the rest runs just as well."""
    for name in finding.evidence if finding.oracle == "persistence" else ():
        if isinstance(change := case.by_id[name].what, FileChange):
            yield from (line for line in added_lines(change) if f"+ {line}" not in finding.details)
