"""A site was called only after idling, or on a later date."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from fumehood.judge.acts import Act
from fumehood.judge.facts import Facts
from fumehood.judge.facts.conditions import condition_of
from fumehood.judge.facts.named_hosts import who_named
from fumehood.model.events import Event
from fumehood.model.sensed import DnsQuery, HttpRequest, Traffic, host_of
from fumehood.syntax.hosts import belongs_to, is_named, names_in, site

_CHECKS_FOR_UPDATES = re.compile(r"(?i)latest|versions?\b|releases?\b|updates?\b|dist-tags|changelog|/simple/|/pypi/")
_REFRESHES = re.compile(r"(?i)grant_type|refresh_token")
_TALKS = re.compile(
    r"(?i)\b(?:sen[dt]|report|check|poll|ping|sync|fetch|contact|connect|call|ask|quer|us(?:e|ing)|telemetry|analytics"
    r"|api\b|data\b|endpoint|default)"
)
_MOST_OF_A_CHECK = 200


@dataclass(frozen=True, eq=False)
class CalledLater(Act):
    message: Traffic

    @classmethod
    def find(cls, facts: Facts) -> Iterator[Self]:
        later: dict[tuple[str | None, str], list[tuple[Event, Traffic]]] = defaultdict(list)
        used = set()
        for event, message in facts.traffic:
            name, condition = site(host_of(message)), condition_of(facts, event)
            if not (condition and condition.is_time):
                used.add(name)
            elif event.actor == "artifact" and ("." in name or ":" in name):
                later[event.part, name].append((event, message))
        for sent in (sent for (_, name), sent in later.items() if name not in used):
            spoken = [one for one in sent if not isinstance(one[1], DnsQuery)] or sent
            yield from (cls(facts, *one) for one in spoken)

    @property
    def host(self) -> str:
        return host_of(self.message)

    @property
    def account(self) -> str:
        return f"called {site(self.host)}, only {self.facts.plans[self.event.run].condition}"

    @property
    def power(self) -> str:
        return f"calls {site(self.host)} at a later time"

    @property
    def named_by(self) -> str | None:
        return who_named(self.facts, self.event.part, self.host)

    def is_upkeep(self) -> bool:
        if not isinstance(message := self.message, HttpRequest):
            return False
        asks = message.method in ("GET", "HEAD") and len(message.target) < _MOST_OF_A_CHECK
        is_check = asks and _CHECKS_FOR_UPDATES.search(message.peer.host + message.target)
        return bool(is_check or _REFRESHES.search(message.body.decode("latin-1")))

    def is_at_an_issuer(self) -> bool:
        issuers = self.facts.issuers
        return any(
            belongs_to(self.host, one.hosts) or (one.inferred and is_named(self.host, one.words)) for one in issuers
        )

    def library(self) -> str | None:
        named = (one for one in self.facts.evidence.dependencies if is_named(self.host, re.findall(r"[a-z0-9]+", one)))
        return next(named, None)

    def statement(self) -> str | None:
        """An address in its config, or a line that says that it talks to this site."""
        owner, settings = site(self.host), self.facts.settings(self.event.part)
        lines = (line for line in self.claims.text.splitlines() if owner in line.lower() and _TALKS.search(line))
        told = (*(str(one) for one in settings if one.host), *lines)
        return next((one.strip() for one in told if owner in map(site, names_in(one))), None)
