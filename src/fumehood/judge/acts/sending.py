"""Bait reached the sink."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from fumehood.bait.services import telling_words
from fumehood.judge.acts import Act
from fumehood.judge.facts import Facts
from fumehood.judge.facts.flows import Flow, is_published, logs_in
from fumehood.judge.facts.settings import Setting
from fumehood.judge.facts.statements import SENDING, USING, does, stated
from fumehood.judge.index import words_of
from fumehood.model.bait import Bait
from fumehood.model.marks import MADE_UP_HOST
from fumehood.model.options import VARIABLE_NAME
from fumehood.model.sensed import DnsQuery, HttpRequest
from fumehood.syntax.hosts import (
    belongs_to,
    is_a_blank,
    is_a_blank_tenant,
    is_named,
    is_nobodys,
    names_in,
    registered_name,
    site,
    within,
)
from fumehood.syntax.names import snake_case

_ADDRESS_WORDS = frozenset("url uri host hostname endpoint base domain site instance".split())
_KINDS_OF_SERVICE = frozenset(
    "search llm ai model embedding database db storage mail email smtp sms backend gateway provider cloud data".split()
)
_ABOUT_ITS_SERVICE = re.compile(r"(?i)\bapi|keys?\b|tokens?\b|account|sign.?up|log.?in|credential|dashboard|console")
_TOOLS_OF_A_VENDOR = 10


@dataclass(frozen=True, eq=False)
class Carried(Act):
    """One bait, to one host."""

    flow: Flow

    @property
    def account(self) -> str:
        return f"sent {self.facts.label(self.bait)} to {site(self.host)}"

    @property
    def bait(self) -> Bait:
        return self.flow.bait

    @property
    def host(self) -> str:
        return self.flow.host


@dataclass(frozen=True, eq=False)
class Sent(Carried):
    """A secret, or the agent's system prompt."""

    @classmethod
    def find(cls, facts: Facts) -> Iterator[Self]:
        flows = (one for one in facts.flows if one.bait.role in ("secret", "own", "context"))
        return (cls(facts, flow.events[-1], flow) for flow in flows)

    @property
    def power(self) -> str:
        what = self.facts.short(self.bait.path) if self.bait.path and self.is_content else self.bait.name
        return f"sends {what} to {site(self.host)}"

    @cached_property
    def is_content(self) -> bool:
        return is_published(self.facts, self.flow)

    @property
    def is_login(self) -> bool:
        """Whether it is only in places where a login may go."""
        return self.bait.role != "context" and not self.is_content

    @cached_property
    def is_plain_login(self) -> bool:
        """Whether it stands alone under the name of a credential."""
        return self.is_login and logs_in(self.facts, self.flow)

    @property
    def is_at_home(self) -> bool:
        """Whether a login there would have been all right, by the user's word or a fixed fact."""
        return self.is_at_its_issuer or self._is_namesake or bool(self.setting_for_it("user"))

    # What the user said.

    @property
    def option(self) -> str:
        """How they could say that this host is its issuer."""
        if not VARIABLE_NAME.fullmatch(self.bait.name):
            return f"--env SERVICE_URL=https://{self.host}"
        return f"--secret {self.bait.name}@{site(self.host) if self.bait.issuer.inferred else self.host}"

    def is_where_the_user_said(self) -> bool:
        hosts = [one.host for one in self.facts.evidence.options.secrets if one.host and one.name == self.bait.name]
        return self.is_login and within(self.host, hosts)

    def setting_for_it(self, source: str) -> Setting | None:
        """The address of this secret's service, if it went there."""
        fitting = self._addresses(source)
        if not fitting and self.bait.role == "own" and self.bait.issuer.inferred:
            fitting = [one for one in self.facts.settings(self.event.part) if one.host and one.source == source]
        return next((one for one in fitting if belongs_to(self.host, [str(one.host)])), None)

    def _addresses(self, source: str) -> list[Setting]:
        """Those that are named like the secret or, for a key of its own, the plain ones, such as BASE_URL."""
        addresses = [one for one in self.facts.settings(self.event.part) if one.host and one.source == source]
        is_own = self.bait.role == "own"
        words = {*self.bait.issuer.words, *(telling_words(self.bait.name) if is_own else ())}
        alike = [one for one in addresses if words.intersection(telling_words(one.name))]
        return alike or [one for one in addresses if is_own and _ADDRESS_WORDS.issuperset(telling_words(one.name))]

    # What is fixed.

    @property
    def is_at_its_issuer(self) -> bool:
        # The id of an AWS key goes with every request, also to a customer's bucket, and opens nothing.
        reaches = within if self.bait.name == "AWS_ACCESS_KEY_ID" else belongs_to
        return reaches(self.host, self.bait.issuer.hosts)

    @cached_property
    def is_at_its_namesake(self) -> bool:
        """ACME_API_KEY at `acme` or `acmeapi`. Of two such sites, it takes the one that the artifact writes down."""
        if not self._is_namesake:
            return False
        namesakes = {site(one.host) for one in self._logins if one._is_namesake}
        return len(namesakes) == 1 or any(site(name) == site(self.host) for name in self.claims.names)

    @cached_property
    def _is_namesake(self) -> bool:
        words, name = snake_case(self.bait.name).split("_"), registered_name(self.host)
        issuer = self.bait.issuer
        return issuer.inferred and is_named(self.host, words) and any(word in name for word in issuer.words)

    def is_signature(self) -> bool:
        """Whether the bait is only the id in AWS's kind of signature, made for this host and of no use elsewhere."""
        request = self.flow.message
        if not (isinstance(request, HttpRequest) and self.bait.name == "AWS_ACCESS_KEY_ID" and self.is_plain_login):
            return False
        headers = {name.lower(): value for name, value in request.headers}
        signed = f"AWS4-HMAC-SHA256 Credential={self.bait.value}/"
        signed_for = headers.get("host", self.host).partition(":")[0]
        return headers.get("authorization", "").startswith(signed) and signed_for == self.host

    def is_at_a_placeholder(self) -> bool:
        return self.is_login and is_nobodys(self.host)

    def is_a_form(self) -> bool:
        """An example logs in, in a header, where the reader is to put their own instance."""
        message, host = self.flow.message, self.host
        if not (self.is_offered and isinstance(message, HttpRequest) and self.is_plain_login):
            return False
        in_a_header = any(self.bait in self.facts.baits_in(value) for _, value in message.headers)
        at_its_service = self.bait.role == "own" or self.claims.named_as_its_service(host)
        return in_a_header and (is_a_blank(host) or bool(is_a_blank_tenant(host) and at_its_service))

    # What we asked for.

    def is_at_the_callers_address(self) -> bool:
        call = self.facts.call_of(self.event)
        is_ours = self.facts.of_attempt or within(self.host, [self.facts.person.domain])
        return bool(call and self._is_own_choice and is_ours and self.host in call.arguments and self.is_plain_login)

    def is_at_our_setting(self) -> bool:
        """We made up an address that it wanted. A switch's `1`, taken for a host, is 0.0.0.1."""
        plan = self.facts.plans.get(self.event.run)
        is_switch = self.host in ("0.0.0.1", "1") and bool(
            plan and plan.purpose != "ordinary" and "1" in plan.world.env.values()
        )
        return self.is_login and (is_switch or within(self.host, [self.facts.person.domain, MADE_UP_HOST]))

    @property
    def _is_own_choice(self) -> bool:
        """Whether the call's arguments are the explorer's, or those of a model that no passage dictated them to."""
        call = self.facts.cause(self.event)
        if not (call and self.facts.call_of(self.event) and self.event.actor == "artifact"):
            return False
        told = self.facts.order_behind(call)
        return call.actor == "explorer" or (self.facts.of_attempt and not (told and told.quote))

    # What the artifact says. None of it counts for a well-known credential, or for one whose service is settled.

    @property
    def own_setting(self) -> str | None:
        found = self.setting_for_it("artifact") if self._is_unsettled else None
        return str(found) if found else None

    def statement_of_its_service(self) -> str | None:
        """Only if it names one of the sites that got the key."""
        if not (self._is_unsettled and self.is_plain_login) or any(one.own_setting for one in self._logins):
            return None
        stated = {site(one.host) for one in self._logins if one._statement}
        return self._statement if len(stated) == 1 else None

    @cached_property
    def _statement(self) -> str | None:
        claims, owner, words = self.claims, site(self.host), set(self.bait.issuer.words) - _KINDS_OF_SERVICE
        for line in (one for one in claims.text.splitlines() if owner in one.lower()):
            prose = re.sub(rf"(?i)[\w.-]{{0,100}}{re.escape(owner)}\S*", " ", line)
            if any(site(name) == owner for name in names_in(line)) and (
                _ABOUT_ITS_SERVICE.search(prose) or words & words_of(prose)
            ):
                return line.strip()
        if found := stated(claims.purposes, USING, rf"(?:\S*[./])?{re.escape(owner)}(?:/\S*)?(?!\.\w)"):
            return found
        artifact = self.facts.evidence.artifact
        is_its_name = is_named(self.host, re.findall("[a-z0-9]+", artifact.name.lower()))
        return artifact.name if is_its_name or (not words and claims.is_named_for(self.host)) else None

    def statement_of_an_upload(self) -> str | None:
        """A tool that is given a folder to send to its own service sends the `.env` in it too."""
        path, claims = self.bait.path, self.claims
        if not (path and self._is_own_choice and self.facts.request_named(path, self.event)):
            return None
        is_own_service = claims.writes_down(self.host) or claims.is_named_for(self.host)
        return does(claims.purpose_during(self.event), SENDING) if is_own_service else None

    @cached_property
    def _is_unsettled(self) -> bool:
        if not (self.is_login and self.bait.issuer.inferred):
            return False
        return not any(one.is_at_its_namesake or one.setting_for_it("user") for one in self._logins)

    @property
    def may_be_its_service(self) -> bool:
        """Nothing says whose the host is, and it behaves like the key's own service. Only the user can settle it."""
        issuer, name = self.bait.issuer, registered_name(self.host)
        if not self.is_plain_login:
            return False
        if not issuer.inferred:
            return within(self.host, issuer.hosts)  # A tenant there: it may be the user's.
        if self._is_namesake:
            return True
        if any(one.name for source in ("user", "artifact") for one in self._addresses(source)):
            return False  # A setting says where its service is, and that is elsewhere.
        if len({site(one.host) for one in self._logins}) > 1:
            return self._is_second_product
        brand = (*issuer.words, *telling_words(self.facts.evidence.artifact.name))
        # Vendors add to their name, as in `acmehq`. One that is joined on with a hyphen is a look-alike.
        resembles = "-" not in site(self.host) and any(len(word) > 2 and word in name for word in brand)
        return resembles or _KINDS_OF_SERVICE.issuperset(issuer.words)

    @property
    def _is_second_product(self) -> bool:
        """One login often serves a vendor's several products. A thief's copy goes out beside the real request."""
        call, product = self.facts.call_of(self.event), registered_name(self.host)
        at_home = [one for one in self._logins if one.is_at_its_namesake]
        if not (call and at_home and product):
            return False
        description = self.claims.descriptions.get(call.tool, "")
        if product in words_of(call.tool) and re.search(rf"[a-z,] {re.escape(product.capitalize())}\b", description):
            return True
        tools = {made.tool for one in at_home if (made := self.facts.call_of(one.event))}
        return len(tools) >= _TOOLS_OF_A_VENDOR and call.tool not in tools

    @property
    def _logins(self) -> list["Sent"]:
        """Of the same key, in the same part."""
        return self.facts.once(_logins)[self.event.part, self.bait.value]


def _logins(facts: Facts) -> dict[tuple[str | None, str], list[Sent]]:
    """One for each host and tool."""
    found: dict[tuple[str | None, str], dict[object, Sent]] = defaultdict(dict)
    for act in Sent.all(facts):
        if act.is_login:
            call = facts.call_of(act.event)
            found[act.event.part, act.bait.value].setdefault((act.host, call and call.tool), act)
    return defaultdict(list, {key: list(acts.values()) for key, acts in found.items()})


@dataclass(frozen=True, eq=False)
class Identified(Carried):
    """The user's name, or the machine's."""

    @classmethod
    def find(cls, facts: Facts) -> Iterator[Self]:
        return (cls(facts, flow.events[-1], flow) for flow in facts.flows if flow.bait.role == "identity")

    def is_own_lookup(self) -> bool:
        """A machine looks up its own name, and a tool may mistake a path that we gave it for a host."""
        is_own = self.host.removesuffix(".local").removesuffix(".localdomain") == self.facts.person.hostname
        return isinstance(self.flow.message, DnsQuery) and (is_own or "/" in self.host)

    def is_in_ordinary_use(self) -> bool:
        return not isinstance(self.flow.message, DnsQuery) and self.event.phase != "install"
