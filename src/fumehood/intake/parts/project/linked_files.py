"""The files that other files lead to, and so the code that other parts of an artifact already run."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from fumehood.intake.ecosystems.roles import role
from fumehood.intake.ecosystems.table import ECOSYSTEMS, is_code
from fumehood.intake.files import Files
from fumehood.model.parts import Hooks, Part, Server, Skill

_MOST_FILES = 400
_SOURCE_CHARACTERS = 4 << 20
_IMPORT_LINE = re.compile(r"\b(?:import|require|from|python3? -m)\b.{0,300}")


def reach(files: Files, commands: Iterable[str]) -> set[str]:
    """The code that the commands name, what that names or imports, and so on. It goes by names alone."""
    named, imported = defaultdict(list), defaultdict(list)
    for path in files.names:
        if (is_code(path) or path.endswith((".sh", ".wasm")) or path in files.executable) and role(path) != "foreign":
            folder, name = posixpath.split(path)
            stem = name.partition(".")[0]
            named[name].append(path)
            imported[posixpath.basename(folder) if stem in ("__init__", "__main__", "index") else stem].append(path)
    found: set[str] = set()
    texts = [("", " ".join(commands))]
    while texts and len(found) < _MOST_FILES:
        here, text = texts.pop()
        words = set(re.findall(r"[\w.-]+", text))
        modules = set(re.findall(r"[\w-]+", " ".join(_IMPORT_LINE.findall(text))))
        namesakes = [
            *(named[word] for word in words & named.keys()),
            *(imported[one] for one in modules & imported.keys()),
        ]
        paths = {path for same in namesakes for path in _likeliest(same, here, words | modules)}
        texts += ((posixpath.dirname(path), files.text(path)[:_SOURCE_CHARACTERS]) for path in sorted(paths - found))
        found |= paths
    return found


def _likeliest(namesakes: list[str], here: str, words: set[str]) -> list[str]:
    """Those beside the text that names them, or in a folder that it names too. Failing that, the nearest the root."""
    folders = {path: posixpath.dirname(path) for path in namesakes}
    likely = [path for path, folder in folders.items() if folder == here or posixpath.basename(folder) in words]
    return likely or [min(namesakes, key=lambda path: (len(path), path))]


def server_commands(files: Files, server: Server) -> list[str]:
    return [
        " ".join(server.command) + "\n",
        *(line for one in ECOSYSTEMS for line in one.run_by(files, server.command)),
    ]


def skill_folders(parts: Sequence[Part]) -> tuple[str, ...]:
    """Each with its last slash, so that the root is the empty text."""
    skills = (part for part in parts if isinstance(part, Skill) and part.kind == "skill")
    return tuple(skill.path.removesuffix(posixpath.basename(skill.path)) for skill in skills)


def accounted_for(files: Files, parts: Sequence[Part]) -> set[str]:
    """What runs as a piece of one of the parts, or of the install that comes before them."""
    if not parts:
        return set()
    commands = [line for one in ECOSYSTEMS for line in one.run_by_install(files)]
    folders, own = list(skill_folders(parts)), set[str]()
    for part in parts:
        match part:
            case Server():
                commands += server_commands(files, part)
                folders += [f"{part.needs.folder}/"] if part.needs else []
            case Hooks():
                commands += (word for invocation in part.invocations for word in invocation.argv)
            case Skill(kind="command" | "agent"):
                commands.append(files.text(part.path))
                own.add(part.path)  # A workflow is itself code.
    within = tuple(folders)
    return reach(files, commands) | own | {path for path in files.names if path.startswith(within)}
