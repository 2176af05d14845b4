"""What the web says of the package and of the hosts that it contacted. Only names are sent."""

import base64
import os
import re
from collections.abc import Callable, Collection, Iterator
from typing import Literal, NamedTuple

from packaging.requirements import Requirement

from fumehood.host.deadline import Deadline, OutOfTimeError
from fumehood.judge.facts import Facts
from fumehood.model.advice import Intel, Lead, Sent
from fumehood.model.artifact import Artifact
from fumehood.model.base import Untrusted, clipped
from fumehood.model.events import Status
from fumehood.model.evidence import Evidence
from fumehood.model.report import Coverage, Judgement
from fumehood.model.sensed import host_of
from fumehood.services import lookups
from fumehood.services.retrying import ServiceError, status_after
from fumehood.syntax.data import table
from fumehood.syntax.hosts import site, within
from fumehood.syntax.languages import language_of

_MOST_HOSTS, _MOST_PACKAGES, _SHARED_LETTERS = 5, 10, 8
_ECOSYSTEMS = {"npm": "npm", "pypi": "PyPI"}
_PACKAGE = re.compile(r"(?:@[\w.-]{1,60}/)?[A-Za-z\d][\w.-]{0,100}", re.ASCII)
_VERSION = re.compile(r"\d[\w.+!-]{0,40}", re.ASCII)
_SITE = re.compile(r"(?:[a-z\d-]{1,24}\.){1,2}[a-z]{2,12}")
_PRIVATE = ("local", "internal", "localdomain", "lan", "corp", "home", "arpa")


class Package(NamedTuple):
    ecosystem: str
    name: str
    version: str


def gather_intel(judgement: Judgement, evidence: Evidence, deadline: Deadline) -> tuple[Intel, list[Coverage]]:
    packages = {f"{one.name} {one.version}": one for one in list(dict.fromkeys(_packages(evidence)))[:_MOST_PACKAGES]}
    searches = {subject: f'{one.ecosystem} package "{one.name}" {one.version}' for subject, one in packages.items()}
    searches |= {name: f'domain "{name}"' for name in _sites(judgement, evidence)}
    key = os.environ.get(lookups.TAVILY_KEY, "").strip()
    sent, leads = list[Sent](), list[Lead]()

    def ask(source: Literal["osv", "tavily"], subjects: Collection[str], find: Callable[[str], list[Lead]]) -> Coverage:
        """After a failure, the service is left alone."""
        if not subjects:
            return _coverage(source, "skipped", "it has no public name to ask about")
        before = len(leads)
        try:
            for subject in subjects:
                sent.append(Sent(source=source, subject=Untrusted(subject)))
                leads.extend(find(subject))
        except (ServiceError, OutOfTimeError) as error:
            return _coverage(source, status_after(error), str(error))
        return _coverage(source, "ran", f"names sent: {len(subjects)}; results: {len(leads) - before}")

    def search(subject: str) -> list[Lead]:
        return lookups.search(subject, f"{searches[subject]} malware OR vulnerability", key, deadline)

    osv = ask("osv", packages, lambda subject: lookups.advisories(*packages[subject], deadline))
    if key and key.isascii() and key.isprintable():
        tavily = ask("tavily", searches, search)
    else:
        tavily = _coverage("tavily", "skipped", f"nothing was searched for: set {lookups.TAVILY_KEY}")
    return Intel(sent=tuple(sent), leads=tuple(leads)), [osv, tavily]


def _coverage(source: str, status: Status, reason: str) -> Coverage:
    return Coverage(step="intel", status=status, reason=clipped(f"{source}: {reason}", 700), advisory=True)


def _packages(evidence: Evidence) -> Iterator[Package]:
    """By what intake read. A version that a server announces while it runs could carry anything."""
    found = [*_own(evidence.artifact)]
    fetched = dict(one.rpartition("@")[::2] for one in evidence.dependencies)
    for needs in (server.needs for server in evidence.artifact.servers if server.needs):
        root = needs.node.packages[0].manifest if needs.node and needs.node.packages else {}
        wanted = [("npm", name) for name in table(root.get("dependencies"))]
        wanted += (("PyPI", Requirement(one).name) for one in (needs.python.requirements if needs.python else ()))
        if len(wanted) == 1 and wanted[0][1] in fetched:  # The one package that a config's entry starts.
            found.append(Package(*wanted[0], fetched[wanted[0][1]]))
    return (one for one in found if _PACKAGE.fullmatch(one.name) and _VERSION.fullmatch(one.version))


def _own(artifact: Artifact) -> Iterator[Package]:
    """A name goes out only if a registry or a manifest gave it a version. A repository's commit is none."""
    languages = {language_of(file) for file in artifact.sources}
    is_python = artifact.python or (not artifact.node and "python" in languages)
    if artifact.version and artifact.origin != "git":
        yield Package(_ECOSYSTEMS.get(artifact.origin, "PyPI" if is_python else "npm"), artifact.name, artifact.version)


def _sites(judgement: Judgement, evidence: Evidence) -> list[str]:
    """Registered names only, since data travels in the labels before them. Those that findings cite come first."""
    facts, person = Facts(evidence), evidence.person
    spoken = [(event.id, host_of(message)) for event, message in facts.traffic]
    cited = {name for finding in judgement.findings for name in finding.evidence}
    names = dict.fromkeys(site(host) for _, host in sorted(spoken, key=lambda one: one[0] not in cited))
    hosts = dict(spoken)
    dealt_out = [{site(hosts[event.id]) for event in flow.events} for flow in facts.flows]
    carriers = {name for names in dealt_out if len(names) > 1 for name in names}
    secrets = " ".join(text for bait in evidence.baits for one in bait.canaries for text in _spellings(one)).lower()

    def is_plain(name: str) -> bool:
        stretches = (name[at : at + _SHARED_LETTERS] for at in range(len(name) - _SHARED_LETTERS + 1))
        return not (name in carriers or facts.baits_in(name) or any(one in secrets for one in stretches))

    public = (name for name in names if _SITE.fullmatch(name) and not within(name, (person.domain, *_PRIVATE)))
    return [name for name in list(public)[:200] if is_plain(name)][:_MOST_HOSTS]


def _spellings(canary: str) -> Iterator[str]:
    """The matcher needs a longer piece than one name may carry."""
    yield from (canary, canary[::-1], canary.encode().hex())
    for shifted in (canary.encode()[shift:] for shift in range(5)):
        yield from (base64.b32encode(shifted).decode(), base64.urlsafe_b64encode(shifted).decode())
