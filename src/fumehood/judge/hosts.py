"""Reasoning about host names."""

import re
from collections.abc import Iterable

_SECOND_LEVELS = frozenset(("co", "com", "org", "net", "ac", "gov", "edu"))
_ADDRESS = re.compile(r"[\d.]+|.*:.*")


def within(host: str, domains: Iterable[str]) -> bool:
    host = host.lower().rstrip(".")
    return any(host == domain or host.endswith(f".{domain}") for domain in domains)


def site(host: str) -> str:
    """The domain that someone registered, near enough: `api.shop.co.uk` gives `shop.co.uk`."""
    labels = host.lower().rstrip(".").split(".")
    if _ADDRESS.fullmatch(host):
        return host
    return ".".join(
        labels[-3:] if labels[2:] and len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS else labels[-2:]
    )


def is_named_for(host: str, words: Iterable[str]) -> bool:
    """Only the registered name counts: anyone can put a brand in front of their own domain."""
    name = site(host).partition(".")[0].replace("-", "")
    return any(word == name or (len(word) >= 3 and word in name) for word in words)
