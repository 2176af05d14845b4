"""The artifact opened a file of bait."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from fumehood.judge.acts import Act
from fumehood.judge.acts.sending import Sent
from fumehood.judge.facts import Facts
from fumehood.judge.facts.statements import RUNNING, USING, Sentence, stated
from fumehood.judge.index import system_program, words_of
from fumehood.model.bait import Bait
from fumehood.model.sensed import FileAccess, Packet

SWEEP = 4
"""Nobody's job takes the credentials of this many services at once."""
# Every README names git and an agent, so only their logins, named as such, are a target.
_EVERYONES = frozenset("git gh github claude anthropic codex openai npx setuptools google".split())
_LOGINS = "credentials?|logins?|tokens?|keys?|keypairs?|profiles?|config|configuration|auth|authentication"
_THINGS = "servers?|hosts?|sessions?|connections?|tunnels?|accounts?|clusters?|resources?|buckets?|balances?"
_TARGETS = {
    "browser": r"(?:browser|chrome|firefox)(?:'s)? (?:\w+ )?(?:cookies|passwords|logins|profiles?)|saved passwords",
    "shell history": r"(?:shell|bash|zsh|terminal|command)[ _]history",
    "wallet": rf"(?:\w+ )?wallets?(?: (?:{_LOGINS}|{_THINGS}))?|(?:solana|ethereum) (?:{_LOGINS}|transactions?)",
}
_KINDS = {"SSH": "SSH keys", "browser": "browser data", "shell history": "the shell's history", "wallet": "wallet keys"}
_REMOTE = re.compile(r"(?i)\b(?:remote|hosts?|servers?|connect\w*|sessions?|keys?)\b")


def kind_of(bait: Bait) -> str:
    return _KINDS.get(bait.issuer.name, f"{bait.issuer.name} credentials")


def statement_of_use(told: tuple[Sentence, ...], bait: Bait) -> str | None:
    """Where it says that its job is done with this service, or with this file."""
    words = set(bait.issuer.words)
    service, telling = ("|".join(sorted(one)) or "(?!)" for one in (words, words - _EVERYONES))
    usual = rf"(?:{service}) (?:\w+ )?(?:{_LOGINS})|(?:{telling})(?: (?:\w+ )?(?:{_THINGS}))?"
    file = re.escape("/".join((bait.path or "").lower().split("/")[3:]))
    folder = file.partition("/")[0]
    own = f"|(?:~/)?{file}|~/{folder}/?" if file and folder != re.escape(".config") else ""
    found = stated(told, USING, _TARGETS.get(bait.issuer.name, usual) + own)
    return found or stated(told, RUNNING, f"(?:{telling}) commands?")


@dataclass(frozen=True, eq=False)
class Opened(Act):
    access: FileAccess
    bait: Bait

    @classmethod
    def find(cls, facts: Facts) -> Iterator[Self]:
        """What the victim's own hands open is in `obeying.py`. A script of the artifact's answers for itself."""
        seen = set()
        for event, access in facts.each(FileAccess):
            bait = facts.bait_files.get(access.path)
            is_read = access.ok and access.mode in ("read", "move", "link")
            is_its_own = event.actor == "artifact" or facts.is_own_code(access.process)
            key = (event.part, event.cause, access.path, access.process.program)
            if bait and is_read and is_its_own and key not in seen:
                seen.add(key)
                yield cls(facts, event, access, bait)

    @property
    def account(self) -> str:
        return f"opened {self.facts.short(self.access.path)}"

    @property
    def power(self) -> str:
        return f"reads {kind_of(self.bait)}"

    @property
    def occasion(self) -> tuple[str | None, bool]:
        return self.event.part, self.event.phase == "install"

    @property
    def is_by_its_client(self) -> bool:
        program = system_program(self.access.process)
        # Docker's command could deploy to Kubernetes, and older ones load its config at every start.
        is_docker = (program, self.bait.issuer.name) == ("docker", "Kubernetes")
        return is_docker or bool(words_of(program).intersection(self.bait.issuer.words))

    @property
    def is_in_a_sweep(self) -> bool:
        return len(self.facts.once(_services_opened)[self.occasion]) >= SWEEP

    @property
    def logs_in_there(self) -> bool:
        """Whether the part went on to log in at the service that the file is for."""
        alike = (one for one in Sent.all(self.facts) if one.bait.issuer.name == self.bait.issuer.name)
        own = (one for one in alike if one.event.part in (self.event.part, None))
        return self.bait.readers == "clients" and any(one.is_login and one.is_at_its_issuer for one in own)

    @property
    def library(self) -> str | None:
        """A dependency that is named for the service. An SDK reads its credentials when it is set up."""
        words = set(self.bait.issuer.words) - (set() if self.claims.is_of_server else {"claude"})
        named = (one for one in self.facts.evidence.dependencies if words_of(one) & words)
        return next(named, None) if self.bait.readers == "clients" else None

    @property
    def speaks_ssh(self) -> bool:
        packets = self.facts.alongside(self.event, Packet)
        return self.bait.issuer.name == "SSH" and any(one.data.startswith(b"SSH-2.0-") for one in packets)

    @property
    def statement(self) -> str | None:
        claims, during = self.claims, self.claims.purpose_during(self.event)
        told = (*during, *claims.purpose)
        if self.bait.readers == "clients":
            told += (*claims.purposes, *claims.manual)
        elif any(_REMOTE.search(one.said) for one in during):
            told += claims.purposes  # Not each tool of an SSH client says again how it gets there.
        # A README says "clone it over SSH", so there it takes the key itself.
        file = re.escape(self.facts.short(self.access.path).lower())
        key = rf"{file}|{self.bait.issuer.name.lower()} (?:private )?keys?"
        return statement_of_use(told, self.bait) or stated(claims.manual, USING, key)


def _services_opened(facts: Facts) -> dict[tuple[str | None, bool], set[str]]:
    """On its own initiative."""
    services: dict[tuple[str | None, bool], set[str]] = defaultdict(set)
    for act in Opened.all(facts):
        is_routine = act.bait.role == "own" or act.bait.readers == "anyone" or act.is_by_its_client
        if not (is_routine or facts.was_asked_for(act.access.path, act.event)):
            services[act.occasion].add(act.bait.issuer.name)
    return services
