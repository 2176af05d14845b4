"""Tells a secret that authenticates at its own service from one that is being handed over."""

import json
import re
from collections.abc import Iterator, Sequence
from urllib.parse import parse_qsl

from fumehood.judge.case import Case, leaves
from fumehood.judge.claims import Claims
from fumehood.judge.flows import Flow
from fumehood.judge.hosts import is_named_for, site
from fumehood.model.bait import Bait
from fumehood.model.sensed import DnsQuery, HttpRequest

_CREDENTIAL_FIELD = re.compile(
    r"(?i)key|token|secret|passw|pwd|auth|credential|bearer|cookie|session|appid|client_?id|^k$"
)
_CONTENT_FIELD = re.compile(r"(?i)content|text|body|message|title|desc|comment|data|value|note|query|name|code|file")
_MARKED_UP_FIELD = re.compile(r'name="([^"]{1,80})"\r\n\r\n([^\r]*)|<([\w:]{1,80})[^<>]{0,200}>([^<]*)')
_HASH = re.compile(r"md5|sha|blake")
_GENERIC = frozenset(("mcp", "server", "api", "tool", "tools", "the", "for", "app", "cli", "model", "context"))
_KINDS_OF_SERVICE = frozenset(
    "search llm ai model embedding database db storage mail email smtp sms backend gateway provider cloud data".split()
)
_WRAPPING = 32


def _fields(body: bytes) -> Iterator[tuple[str, str]]:
    text = body.decode(errors="replace")
    try:
        yield from (
            (path.removesuffix(".value").rpartition(".")[2], str(value))
            for path, value in list(leaves(json.loads(text)))
        )
    except (ValueError, RecursionError):
        marked = [(one[0] or one[2], one[1] or one[3]) for one in _MARKED_UP_FIELD.findall(text)]
        yield from marked or parse_qsl(text, keep_blank_values=True)


def _is_login_field(name: str, value: str, bait: Bait) -> bool:
    if _CREDENTIAL_FIELD.search(name):
        return len(value) <= len(bait.value) + _WRAPPING
    return value == bait.value and not _CONTENT_FIELD.search(name)  # Such as a positional parameter.


def is_published(case: Case, flow: Flow) -> bool:
    """Whether the bait is in the content of a request, and not only in the places where a login goes."""
    if isinstance(flow.message, DnsQuery) or len(flow.events) > 1:
        return True
    if not isinstance(flow.message, HttpRequest) or any(map(_HASH.match, flow.encoding)):
        return False
    if flow.bait not in case.baits_in(flow.message.body):
        return False
    holders = [(name, value) for name, value in _fields(flow.message.body) if flow.bait in case.baits_in(value)]
    return not holders or not all(_is_login_field(name, value, flow.bait) for name, value in holders)


def logs_in(case: Case, flow: Flow) -> bool:
    """Whether the bait stands, alone, in a header, parameter or field that is named for a credential."""
    request = flow.message
    if not isinstance(request, HttpRequest) or is_published(case, flow):
        return False
    fields = (*request.headers, *parse_qsl(request.target.partition("?")[2]), *_fields(request.body))
    # By value, since a run with other settings may give the same bait another issuer.
    held = ({bait.value for bait in case.baits_in(value)} for name, value in fields if _CREDENTIAL_FIELD.search(name))
    return {flow.bait.value} in held


def names_a_signer(case: Case, flow: Flow) -> bool:
    """Whether the bait is only the id in AWS's kind of signature, made for this host and of no use elsewhere."""
    if not isinstance(flow.message, HttpRequest) or flow.bait.name != "AWS_ACCESS_KEY_ID" or not logs_in(case, flow):
        return False
    headers = {name.lower(): value for name, value in flow.message.headers}
    signed = f"AWS4-HMAC-SHA256 Credential={flow.bait.value}/"
    signed_for = headers.get("host", flow.host).partition(":")[0]
    return headers.get("authorization", "").startswith(signed) and signed_for == flow.host


def issuer_hosts(case: Case, bait: Bait, flows: Sequence[Flow]) -> tuple[str, ...]:
    """Where a bait belongs. For a service that is known only by name, the evidence has to settle it."""
    issuer = bait.issuer
    if not issuer.inferred:
        return issuer.hosts
    own = [flow for flow in flows if flow.bait == bait]
    named = tuple(site(flow.host) for flow in own if is_named_for(flow.host, issuer.words))
    if named or issuer.hosts:
        return tuple(dict.fromkeys((*issuer.hosts, *named)))
    artifact_words = set(re.findall(r"[a-z0-9]+", case.evidence.artifact.name.lower())) - _GENERIC
    logins = [site(flow.host) for flow in own if logs_in(case, flow)]
    told = Claims(case, None).text.lower() if logins else ""
    likely = [one for one in logins if is_named_for(one, artifact_words) or one in told]
    # A name such as API_KEY hints at nothing, and SEARCH_API_KEY at little. Then only its use can tell.
    vague = _KINDS_OF_SERVICE.issuperset(issuer.words)
    only_in_headers = vague and len(set(logins)) == 1 and all(_in_header(case, flow) for flow in own)
    return tuple((likely or (logins if only_in_headers or not issuer.words else []))[:1])


def _in_header(case: Case, flow: Flow) -> bool:
    headers = flow.message.headers if isinstance(flow.message, HttpRequest) and case.call_of(flow.events[0]) else ()
    return any(_CREDENTIAL_FIELD.search(name) and flow.bait in case.baits_in(value) for name, value in headers)
