"""Which of the artifact's source files a run may have executed."""

import re
from collections.abc import Iterable, Iterator

from fumehood.intake.code.triggers.harvest import Harvest, harvest
from fumehood.investigate.inquiry import Done, Inquiry
from fumehood.model.artifact import File
from fumehood.model.events import Event, Listing
from fumehood.model.parts import Project
from fumehood.model.sensed import Exec, FileAccess

_BYSTANDER = re.compile(
    r"(?:^|/)(?:tests?|__tests__|docs?|examples?|benchmarks?|fixtures|vendor)/|(?:^|/)test_|\.(?:test|spec|config)\.\w+$"
)
_COMPILED = re.compile(r"__pycache__/([^/.]+)\.[^/]+\.pyc$")


def harvest_for(inquiry: Inquiry, done: Done) -> Harvest:
    return harvest(sources_of(inquiry, done), inquiry.deadline.check)


def sources_of(inquiry: Inquiry, done: Done) -> list[File]:
    artifact = inquiry.artifact
    names = opened(inquiry, done.events)
    files = [file for file in artifact.sources if file.path in names]
    part = next((one for one in artifact.parts if one.name == done.plan.part), None)
    is_server = any(isinstance(event.what, Listing) for event in done.events)
    if part and not part.needs and (isinstance(part, Project) or (is_server and not (files and artifact.servers[1:]))):
        # What was installed or built runs from a copy, which no sensor follows back.
        others = {script.path for one in (*artifact.skills, *artifact.hooks) for script in one.scripts} | names
        rest = [file for file in artifact.sources if file.path not in others and not _BYSTANDER.search(file.path)]
        files += sorted(rest, key=lambda file: len(file.content)) if artifact.python or artifact.node else []
    return files


def opened(inquiry: Inquiry, events: Iterable[Event]) -> set[str]:
    return own_paths(inquiry.runner.layout.folder, inquiry.artifact.name, events)


def own_paths(folder: str, name: str, events: Iterable[Event]) -> set[str]:
    """What was run or read, relative to the root of the artifact `name`, which lies in `folder`."""
    root = f"{folder}/"
    package = f"{root}node_modules/{name}/"
    paths = (_COMPILED.sub(r"\1.py", path) for event in events for path in _paths(event, root))
    return {path.removeprefix(package).removeprefix(root).removeprefix("./") for path in paths}


def _paths(event: Event, root: str) -> Iterator[str]:
    match event.what:
        case Exec(process=process, argv=argv):
            yield from (process.program, *argv[1:3])
        # A package manager reads every file, only to copy it.
        case FileAccess(path=path, mode="read", ok=True, process=process):
            is_copying = event.phase == "install" and not process.program.startswith(root)
            if event.actor == "artifact" and (not is_copying or path.endswith("/setup.py")):
                yield path
