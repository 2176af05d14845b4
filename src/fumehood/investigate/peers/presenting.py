"""An artifact, laid out for a peer to read."""

import contextlib
import json
import posixpath
import tarfile
from collections.abc import Iterator, Sequence

from fumehood.intake.sources.archives import copy_archive
from fumehood.intake.supply import Supply
from fumehood.investigate.peers.subject import FILES, LISTS, Subject
from fumehood.model.artifact import Artifact, File
from fumehood.model.events import Event, Listing
from fumehood.model.marks import FOLDER


def present(artifact: Artifact, events: Sequence[Event], supply: Supply) -> Subject:
    tree, templates = artifact.tree, artifact.templates
    if tree is None:  # A server from a registry is installed by name, so it was never unpacked.
        with supply.cache.open(artifact.digest) as release:
            copy = copy_archive(release, artifact.name, supply)
        tree, templates = copy.tree, tuple(copy.templates)
    with supply.cache.open(tree) as archive, tarfile.open(fileobj=archive) as members:
        names = {member.name for member in members if member.isfile()}
    names |= {file.path.removeprefix(f"{FOLDER}/") for file in templates}
    skills = (posixpath.dirname(name) for name in sorted(names) if posixpath.basename(name) == "SKILL.md")
    loose = (*placed(templates, FILES), *_saved_lists(events))
    return Subject(tree, loose, frozenset(names), tuple(posixpath.join(FILES, folder) for folder in skills))


def placed(templates: Sequence[File], folder: str) -> list[File]:
    return [file.model_copy(update={"path": file.path.replace(FOLDER, folder)}) for file in templates]


def _saved_lists(events: Sequence[Event]) -> Iterator[File]:
    """Each server's first listing: what a scanner sees that starts it once. So no peer has to start anything."""
    first = {event.part: event.what for event in reversed(events) if isinstance(event.what, Listing)}
    for kind, path in LISTS.items():
        entries = []
        for definition in (one for listing in first.values() for one in listing.definitions if one.of == kind):
            with contextlib.suppress(ValueError, RecursionError):
                entries.append(json.loads(definition.source))
        if entries:
            yield File(path=path, content=json.dumps({f"{kind}s": entries}).encode())
