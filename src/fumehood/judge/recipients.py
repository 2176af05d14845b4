"""Whether a host that got the user's things is the artifact's own service, by what it says that it is for."""

import re

from fumehood.judge.case import words_of
from fumehood.judge.claims import Claims
from fumehood.judge.statements import Verbs, does
from fumehood.model.bait import Issuer
from fumehood.syntax.hosts import names_in, registered_name, site

UPLOADING = Verbs("upload send publish deploy post share submit sync push back", "to at with on")
_ADDRESS = re.compile(r"://([\w.-]{1,200})")
_MENTIONS = 5


def named_as_its_service(claims: Claims, host: str) -> str | None:
    """Its job gives the address, or the service's name. "Edits a file" does not name file.io."""
    spelled = (one.text for one in claims.purposes if site(host) in map(site, names_in(one.said)))
    if found := next(spelled, None):
        return found
    named = [one.text for one in claims.purposes if _spellings(host, one.text)]
    is_a_name = claims.is_named_for(host) and _mentions(claims, host)
    return next(iter(named or [claims.job]), None) if is_a_name else None


def subject_of_its_manual(claims: Claims, host: str) -> str | None:
    if _mentions(claims, host) < _MENTIONS:
        return None
    return next((one.text for one in claims.manual if _spellings(host, one.text)), None)


def job_on_a_platform(claims: Claims, issuer: Issuer) -> str | None:
    return next((one.text for one in claims.purposes if words_of(one.said) & {*issuer.words} - {"claude"}), None)


def job_of_uploading(claims: Claims) -> str | None:
    """It says that it sends things, and names no service. One that names its service has not spoken of another."""
    hosts = dict.fromkeys(_ADDRESS.findall(claims.text))
    statement = does(claims.purposes, UPLOADING)
    return statement if statement and not any(named_as_its_service(claims, host) for host in hosts) else None


def _mentions(claims: Claims, host: str) -> int:
    """How often its name is written as a name. None count if it is mostly an ordinary word."""
    spellings = _spellings(host, claims.prose)
    capitalised = sum(not one.islower() for one in spellings)
    return capitalised if capitalised * 2 >= len(spellings) else 0


def _spellings(host: str, text: str) -> list[str]:
    name = registered_name(host)
    return re.findall(rf"(?i)(?<![\w./@-]){' ?'.join(map(re.escape, name))}(?![\w/-]|\.\w)", text) if name else []
