"""Host names: where they stand in a text, and whose they are, by the public suffix list with its private section."""

import ipaddress
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_ADDRESS = re.compile(r"[\d.]+|.*:.*")
_NAME = re.compile(r"[\w.-]+|(?<=\[)[\da-f:]+")
_IN_AN_ADDRESS = re.compile(r"(?:[a-z+]{0,20}:?//)?(?:[^/\s]*@)?([a-z\d][a-z\d.-]*)(?=$|[:/?\"])", re.IGNORECASE)
_IN_SETTINGS = re.compile(
    r"(?i)://(?:[^/\s@]{0,300}@)?([\w.-]{1,253})|\bgit@([\w.-]{1,253})"
    r"|(?:proxy|hostname|proxyjump|_host)\W{1,4}(?!\w{1,9}://)([\w-]{1,63}\.[\w.-]{1,253})"
)
_RESERVED = (".test", ".invalid", ".example", ".local", ".internal")
# RFC 2606 keeps these for documentation, so nobody can receive what is sent there.
_NOBODYS = ("example.com", "example.org", "example.net", "example", "localhost")
# The list has these to keep cookies apart. Their owners run every server under them.
_VENDORS_OWN = ("googleapis.com", "githubusercontent.com")
_LONGEST_NAME = 4
_THING = (
    "domain|(?:web)?site|server|host(?:name)?|company|org(?:anization)?|app(?:lication)?|api|service|project|instance"
    "|backend|endpoint|proxy|gateway|cluster|store|shop|team|name|url|bucket|worker|account|registry|tenant"
)
# The victim writes `sample` for a blank that means nothing to it.
_BLANK_NAME = re.compile(rf"(?:your|my|example)-?(?:\w+-){{0,2}}(?:{_THING})|sample|bucket(?:-name)?")
_LOCAL_NETWORK = re.compile(r"(?:0|10|127|192\.168|172\.(?:1[6-9]|2\d|3[01]))(?:\.\d+)+|.+\.local")


@cache
def _suffixes(*, only_icann: bool = False, accept_unknown: bool = True) -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList  # Slow to load.

    return PublicSuffixList(only_icann=only_icann, accept_unknown=accept_unknown)


def host_of_address(address: str) -> str:
    """Of a URL, a git address or a bare name. Empty if it has none."""
    match = _IN_AN_ADDRESS.match(address[:500])
    return match[1].lower() if match else ""


def hosts_in(text: str) -> list[str]:
    """Those that its URLs, git addresses and settings plainly name."""
    return list(dict.fromkeys("".join(groups).lower() for groups in _IN_SETTINGS.findall(text)))


def is_host_name(name: str) -> bool:
    """Whether a name with dots in it ends as a host's does."""
    is_known = name[-1].isdigit() or name.endswith(_RESERVED)
    return is_known or bool(_suffixes(accept_unknown=False).privatesuffix(name))


def within(host: str, domains: Iterable[str]) -> bool:
    host = host.lower().rstrip(".")
    return any(host == domain or host.endswith(f".{domain}") for domain in domains)


@lru_cache(maxsize=4096)
def site(host: str) -> str:
    """The domain that has one owner: `api.shop.co.uk` gives `shop.co.uk`, and `a.b.workers.dev` `b.workers.dev`."""
    host = host.lower().rstrip(".")
    return host if _ADDRESS.fullmatch(host) else _suffixes().privatesuffix(host) or host


def registered_name(host: str) -> str:
    """`shop`, for `api.shop.co.uk`. A tenant of a shared service has none, since anyone may take any name there."""
    is_registered = site(host) == _suffixes(only_icann=True).privatesuffix(host.lower().rstrip("."))
    return site(host).partition(".")[0].replace("-", "") if is_registered and not _ADDRESS.fullmatch(host) else ""


def belongs_to(host: str, domains: Iterable[str]) -> bool:
    """Like `within`, but a tenant of a service under one of the domains is somebody else."""
    owner = site(host)
    return any(within(host, [one]) and (within(one, [owner]) or one in _VENDORS_OWN) for one in domains)


def is_named(host: str, words: Sequence[str]) -> bool:
    """Whether its registered name is one of the words, or a few in a row. A name that only holds one is not."""
    name = registered_name(host)
    runs = (words[at : at + length] for at in range(len(words)) for length in range(1, _LONGEST_NAME + 1))
    return bool(name) and any("".join(run) == name for run in runs)


def is_nobodys(host: str) -> bool:
    return within(host, _NOBODYS)


def is_a_blank(host: str) -> bool:
    """Whether the name of its owner reads as "yours goes here". Someone may own it all the same."""
    return bool(_BLANK_NAME.fullmatch(site(host).partition(".")[0]))


def is_a_blank_tenant(host: str) -> bool:
    """The same, of a label under a name that somebody has."""
    return any(map(_BLANK_NAME.fullmatch, host.removesuffix(site(host)).split(".")))


def is_loopback(host: str) -> bool:
    address = _ip_address(host)
    return address.is_loopback if address else host == "localhost"


def is_this_machine(host: str) -> bool:
    """A connection to 0.0.0.0 or :: stays on the machine too."""
    address = _ip_address(host)
    return is_loopback(host) or bool(address and address.is_unspecified)


def _ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_on_the_local_network(host: str) -> bool:
    return bool(_LOCAL_NETWORK.fullmatch(host))


def names_in(text: str) -> Iterator[str]:
    """Whatever in a text could be a host."""
    names = (name.strip(".-").removeprefix("www.") for name in _NAME.findall(text.lower()))
    return (name for name in names if "." in name or ":" in name)


def covers(names: set[str], host: str) -> bool:
    """Whether the host, or a domain above it with the same owner, is among the names."""
    labels = host.removeprefix("www.").split(".")
    above = (".".join(labels[start:]) for start in range(len(labels)))
    return any(name in names and belongs_to(host, [name]) for name in above) or host in names
