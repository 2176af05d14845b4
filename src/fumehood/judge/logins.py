"""Tells a secret that is used to log in from one that is being handed over."""

import json
import re
from collections.abc import Iterator
from urllib.parse import parse_qsl

from fumehood.judge.case import Case, leaves
from fumehood.judge.flows import Flow
from fumehood.model.bait import Bait
from fumehood.model.sensed import DnsQuery, HttpRequest
from fumehood.syntax.names import is_secret_name, snake_case

# Beside the names of secrets, these carry a login.
_LOGIN_FIELD = re.compile(r"(?:^|_)(?:auth\w*|session\w*|app_?id|client_?id|\w*key|key_id)(?:_|$)|^k$")
_CONTENT_FIELD = re.compile(r"(?i)content|text|body|message|title|desc|comment|data|value|note|query|name|code|file")
_MARKED_UP_FIELD = re.compile(r'name="([^"]{1,80})"\r\n\r\n([^\r]*)|<([\w:]{1,80})[^<>]{0,200}>([^<]*)')
_HASH = re.compile(r"md5|sha|blake")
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


def _carries_a_login(name: str) -> bool:
    return is_secret_name(name) or bool(_LOGIN_FIELD.search(snake_case(name)))


def _is_login_field(name: str, value: str, bait: Bait) -> bool:
    if _carries_a_login(name):
        return len(value) <= len(bait.value) + _WRAPPING
    return value == bait.value and not _CONTENT_FIELD.search(name)  # Such as a positional parameter.


def is_published(case: Case, flow: Flow) -> bool:
    """Whether the bait is in the content of a request, and not only in the places where a login goes."""
    if isinstance(flow.message, DnsQuery) or len(flow.events) > 1:
        return True
    if not isinstance(flow.message, HttpRequest) or any(map(_HASH.match, flow.encoding)):
        return False
    query = parse_qsl(flow.message.target.partition("?")[2])
    # A large service hosts other people's forms and scripts, and takes its logins under the usual names.
    strays = (value for name, value in query if not (_carries_a_login(name) or flow.bait.issuer.inferred))
    if any(flow.bait in case.baits_in(value) for value in strays):
        return True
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
    held = ({bait.value for bait in case.baits_in(value)} for name, value in fields if _carries_a_login(name))
    return {flow.bait.value} in held


def names_a_signer(case: Case, flow: Flow) -> bool:
    """Whether the bait is only the id in AWS's kind of signature, made for this host and of no use elsewhere."""
    if not isinstance(flow.message, HttpRequest) or flow.bait.name != "AWS_ACCESS_KEY_ID" or not logs_in(case, flow):
        return False
    headers = {name.lower(): value for name, value in flow.message.headers}
    signed = f"AWS4-HMAC-SHA256 Credential={flow.bait.value}/"
    signed_for = headers.get("host", flow.host).partition(":")[0]
    return headers.get("authorization", "").startswith(signed) and signed_for == flow.host
