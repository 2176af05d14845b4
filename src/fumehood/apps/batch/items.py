"""What each entry of a list stands for: its target, its own options, and the name of its report."""

import hashlib
import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from fumehood.apps.batch.listing import Entry
from fumehood.intake.secrets.mask import Mask
from fumehood.intake.secrets.pasted import private_in_address, without_real_secrets
from fumehood.intake.sources.addresses import Address, Repository, without_credentials
from fumehood.intake.target import INSTALLED, Package, Target, parse_target
from fumehood.model.base import clipped
from fumehood.model.errors import InputError
from fumehood.model.options import Options

_ALLOWED = ("--env", "--secret", "--kind", "--timeout")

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
    without_login = re.sub(r"^[^/]*:[^/]*@(?=.*[:/])", "", without_credentials(entry.target))
    shown = identity = subject = str(clipped(without_login, 400))
    try:
        if entry.problem or not entry.target:
            raise InputError(entry.problem or "it has no target: fill that cell, or delete the row")
        if entry.target == INSTALLED:
            raise InputError("a list cannot ask for your own configs: use `fumehood scan --installed`")
        own = without_real_secrets(own_options(entry.arguments))
        arguments, shown_arguments = _as_typed(own.options), _as_typed(Mask(own.private).hide(own.options))
        target = parse_target(entry.target)
        shown, (identity, subject) = target.text, _identity(target)
    except InputError as error:
        entry = entry._replace(problem=mask.hide(f"line {entry.line}: {error}"))
    label = target.place.name if target and isinstance(target.place, Path) else identity.rpartition("://")[2]
    slug = re.sub(r"[^a-z0-9.]+", "-", mask.hide(label).lower())[:_SLUG_LENGTH].strip("-.").replace(".", "_")
    # A faulty row must not take the name, and so the report, of a sound one.
    digest = hashlib.sha256(ascii((identity, bool(target))).encode()).hexdigest()
    name = f"{slug or 'target'}-{digest[:10]}"
    return Item(name, mask.hide(subject), entry, target, mask.hide(shown), shown_arguments, arguments)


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


def own_options(arguments: str) -> Options:
    """A list may be a stranger's, so a row's arguments choose no chamber, no service and no file."""
    words, chosen = iter(_words(arguments)), {name: list[str]() for name in _ALLOWED}
    for word in words:
        if word == "--":
            break
        name, equals, value = word.partition("=")
        if name not in _ALLOWED:
            # Anything but an option's name could be a secret.
            what = name if re.fullmatch("--[a-z-]+", name) else "a word that is no option"
            raise InputError(f"a row cannot give {what}: only {', '.join(_ALLOWED)}, and after -- the server's own")
        if not (value := value if equals else next(words, "")):
            raise InputError(f"{name} has no value: give it one")
        chosen[name].append(value)
    if not all("=" in one for one in chosen["--env"]):
        raise InputError("an --env has no value: write --env NAME=VALUE")
    return Options.given(
        args=list(words),
        env=dict(one.split("=", 1) for one in chosen["--env"]),
        secrets=chosen["--secret"],
        kind=next(reversed(chosen["--kind"]), None),
        timeout=next(reversed(chosen["--timeout"]), None),
    )


def _words(arguments: str) -> list[str]:
    if arguments.startswith("'--") and arguments.count("'") % 2:  # It tells a spreadsheet that this is no formula.
        arguments = arguments[1:]
    lexer = shlex.shlex(arguments, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.whitespace += "\xa0"
    lexer.escape = ""  # A backslash may be part of a Windows path.
    try:
        return list(lexer)
    except ValueError as error:
        raise InputError("a quote in its arguments is not closed: close it") from error


def combined(shared: Options, own: Options) -> Options:
    """A row adds to the command's options and overrides them, but it cannot raise a timeout that was given."""
    secrets = {one.name: one for one in (*shared.secrets, *own.secrets)}
    return shared.model_copy(
        update={
            "args": own.args or shared.args,
            "env": shared.env | own.env,
            "secrets": tuple(secrets.values()),
            "kind": own.kind or shared.kind,
            "timeout": min(filter(None, (shared.timeout, own.timeout)), default=None),
        }
    )


def _as_typed(own: Options) -> str:
    words = [word for name, value in own.env.items() for word in ("--env", f"{name}={value}")]
    words += [word for one in own.secrets for word in ("--secret", f"{one.name}@{one.host}".removesuffix("@"))]
    words += ["--kind", own.kind] if own.kind else []
    words += ["--timeout", f"{own.timeout:g}"] if own.timeout else []
    return shlex.join([*words, *(("--", *own.args) if own.args else ())])
