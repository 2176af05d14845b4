"""What each entry of a list stands for, and the name of its report."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from fumehood.apps.batch.arguments import as_typed, own_options
from fumehood.apps.batch.listing import Entry
from fumehood.intake.secrets.mask import Mask
from fumehood.intake.secrets.pasted import private_in_address, without_real_secrets
from fumehood.intake.sources.addresses import Address, Repository, without_credentials
from fumehood.intake.target import INSTALLED, Package, Target, parse_target
from fumehood.model.base import clipped
from fumehood.model.errors import InputError
from fumehood.model.options import Options

_SLUG_LENGTH = 80


class Item(NamedTuple):
    name: str
    subject: str
    """What stays the same from one version of it to the next."""
    entry: Entry
    target: Target | None
    """None if the entry has a problem."""
    shown: str
    shown_arguments: str
    """These two hold no credential."""
    arguments: str
    """With nothing hidden but its secrets, to tell it from another row."""


def items_of(entries: Iterable[Entry]) -> Iterator[Item]:
    """Without repeats. A target that comes again with other arguments gets a number."""
    seen, uses = set[tuple[str, str]](), Counter[str]()
    for item in map(_item, entries):
        if (key := (item.name, item.arguments if item.target else item.entry.arguments)) not in seen:
            seen.add(key)
            uses[item.name] += 1
            yield item._replace(name=f"{item.name}-{uses[item.name]}") if uses[item.name] > 1 else item


def _item(entry: Entry) -> Item:
    target, arguments, shown_arguments = None, "", ""
    # Arguments that do not start with -- are taken for a part of the target.
    stray = () if os.path.lexists(entry.target) else tuple(entry.target.split()[1:])
    mask = Mask((*private_in_address(entry.target), *without_real_secrets(Options(args=stray)).private))
    shown = identity = subject = str(
        clipped(re.sub(r"^[^/]*:[^/]*@(?=.*[:/])", "", without_credentials(entry.target)), 400)
    )
    try:
        if entry.problem or not entry.target:
            raise InputError(entry.problem or "it has no target: fill that cell, or delete the row")
        if entry.target == INSTALLED:
            raise InputError("a list cannot ask for your own configs: use `fumehood scan --installed`")
        own = without_real_secrets(own_options(entry.arguments))
        arguments, shown_arguments = as_typed(own.options), as_typed(Mask(own.private).hide(own.options))
        target = parse_target(entry.target)
        shown, (identity, subject) = target.text, _identity(target)
    except InputError as error:
        entry = entry._replace(problem=mask.hide(f"line {entry.line}: {error}"))
    label = target.place.name if target and isinstance(target.place, Path) else identity.rpartition("://")[2]
    slug = (
        re.sub(r"[^a-z0-9.]+", "-", mask.hide(label).lower())[:_SLUG_LENGTH].strip("-.").replace(".", "_") or "target"
    )
    # A faulty row must not take the name, and so the report, of a sound one.
    digest = hashlib.sha256(ascii((identity, bool(target))).encode()).hexdigest()
    return Item(
        f"{slug}-{digest[:10]}", mask.hide(subject), entry, target, mask.hide(shown), shown_arguments, arguments
    )


def _identity(target: Target) -> tuple[str, str]:
    """With its version, and without."""
    place = target.place
    if isinstance(place, Package):
        name = re.sub(r"[-_.]+", "-", place.name.lower()) if place.registry == "pypi" else place.name
        subject = f"{place.registry}:{name}{place.extras}"
        return f"{subject} {place.version or ''}", subject
    if isinstance(place, Repository):
        subject = f"{place.shown.removesuffix('.git')} {place.path}"
        return f"{subject} {place.ref}", subject
    if isinstance(place, Address):
        # The query may say which file it is, and may be a secret.
        return f"{place.shown} {hashlib.sha256(place.query.encode()).hexdigest()[:8] * bool(place.query)}", place.shown
    return str(place), os.path.normpath(target.text)


def is_public(target: Target) -> bool:
    """Whether any machine can fetch it, with nothing of the user's."""
    place = target.place
    if isinstance(place, Address):
        return place.url.startswith(("https://", "http://", "git://")) and not (
            place.url != place.shown or place.query or any(target.private)
        )
    return isinstance(place, Package)


def is_pinned(target: Target, version: str | None) -> bool:
    """Whether it names just the version that was judged. A tag or a branch can move."""
    place = target.place
    asked = place.version if isinstance(place, Package) else place.ref if isinstance(place, Repository) else None
    return bool(version) and asked == version
