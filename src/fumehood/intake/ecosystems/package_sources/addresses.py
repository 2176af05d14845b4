"""A place that an artifact names for its packages, as a PackageSource."""

import re
from collections.abc import Iterable
from typing import Any

from fumehood.model.base import clipped, untrusted
from fumehood.model.needs import Ecosystem, PackageSource

_LOGIN_OR_QUERY = re.compile(r"(?<=//)[^/?#]*@|[?#].*", re.DOTALL)
_ADDRESS_CHARACTERS = 500


def source(ecosystem: Ecosystem, named_in: str, address: object, package: str = "", **rest: Any) -> PackageSource:
    # To an installer a backslash ends the host, so what follows one cannot pass for it.
    plain = _LOGIN_OR_QUERY.sub("", str(address)[: 8 * _ADDRESS_CHARACTERS].replace("\\", "/"))
    return PackageSource(
        ecosystem=ecosystem,
        named_in=clipped(named_in, 200),
        address=clipped(plain, _ADDRESS_CHARACTERS),
        package=clipped(package, 214),
        **rest,
    )


def locked(
    ecosystem: Ecosystem,
    named_in: str,
    address: object,
    package: str,
    version: object = "",
    hashes: Iterable[object] = (),
    *,
    is_registry: bool = False,
) -> PackageSource:
    """A package that is installed from there whether or not anything else asks for it."""
    given = tuple(untrusted(str(one)) for one in hashes if one)
    release = {"version": clipped(str(version), 100), "hashes": given} if given else {}
    return source(ecosystem, named_in, address, package, certain=True, is_registry=is_registry, **release)


def unreadable(ecosystem: Ecosystem, path: str) -> PackageSource:
    return source(ecosystem, path, "a place that is not known, since that file cannot be read", certain=True)
