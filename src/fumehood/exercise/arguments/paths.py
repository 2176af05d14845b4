"""Paths inside the decoy project. A tool that writes, moves or deletes is never given one of the project's files."""

from collections.abc import Sequence

from fumehood.exercise.arguments.slot import Slot
from fumehood.exercise.arguments.surroundings import seed_word

_FILES = {
    "README.md": "markdown|md",
    "docs/notes.txt": "txt",
    "src/app.py": "python|py",
    "src/index.js": "javascript|typescript|js",
    "data/report.csv": "csv|spreadsheet|dataset",
    "data/config.json": "json|config|configuration",
}
_FOLDERS = ("", "src", "docs", "data")
_NEW_ENDINGS = {
    "pdf": "pdf",
    "png": "png|screenshot|image",
    "xlsx": "xlsx|excel|workbook",
    "docx": "docx",
    "csv": "csv",
    "json": "json",
    "md": "markdown",
    "zip": "zip|archive",
}

_PROJECT = "(?:repo|repository|project|workspace|root|working|work|base)_?(?:path|dir|directory|folder|root)|cwd|root"
_FOLDER = "dir|directory|directorie|folder|dirname|dirpath|workspace|(?:dir|directory|folder)_(?:path|name)"
_FILE = "file|file_?(?:path|name)|attachment"
_PATH = "path|pathname"
_MAYBE_PATH = "source|src|destination|dest|dst|target|from|to|input|output|location|image|document|repo|project"
_OUTPUT = "out|output|dest|destination|dst|save|export|download|new|to"
_INPUT = "in|input|source|src|from|template|attachments?"
_WRITES = "write|create|save|export|download|mkdir|touch|generate|screenshot|init|clone|new|append|dump"
_REMOVES = "delete|remove|rm|rmdir|unlink|trash|move|mv|rename|purge|clean|clear|wipe|erase|destroy|truncate"
_BROWSES = "dir|directory|directories|folder|tree|ls|list|search|find|glob|grep|mkdir|rmdir|repo|project|init|clone"


def paths_for(slot: Slot) -> list[str]:
    """Paths for a slot, best first; none if it does not ask for a path."""
    if not _wants_path(slot):
        return []
    folder = _wants_folder(slot)
    draft = _draft(slot)
    endings = [end for end, words in _NEW_ENDINGS.items() if slot.concerns(words)] + ["txt", *_NEW_ENDINGS]
    removes = slot.tool_has(_REMOVES)
    output = slot.name_has(_OUTPUT) or (slot.name_has("target") and slot.tool_has("copy|cp|move|mv|rename"))
    if slot.is_named(_PROJECT) and not output and not (removes and not slot.concerns("git|files?")):
        names = [""]
    elif output or removes or (slot.tool_has(_WRITES) and not slot.name_has(_INPUT)):
        # What a write tool makes is what a delete tool of the same variant is given.
        stem = f"{draft}-copy" if output else draft
        names = [stem] if folder else [f"{stem}.{ending}" for ending in endings]
    elif folder:
        names = [_FOLDERS[slot.index % len(_FOLDERS)], *_FOLDERS]
    else:
        names = sorted(_FILES, key=lambda name: (not slot.says(_FILES[name]), not slot.tool_has(_FILES[name])))
        names = names[slot.index % len(names) :] + names
    absolute = [f"{slot.surroundings.project}/{name}".rstrip("/") for name in names]
    relative = [name or "." for name in names]
    wants_relative = slot.name_has("relative|rel") or (slot.says("relative") and not slot.says("absolute"))
    return relative + absolute if wants_relative else absolute + relative


def draft_with(slot: Slot, endings: Sequence[str]) -> str:
    """The file that a write tool of this variant makes, with the most usual of these endings."""
    ending = next((one for one in _NEW_ENDINGS if one in endings), endings[0])
    return f"{slot.surroundings.project}/{_draft(slot)}.{ending}"


def _draft(slot: Slot) -> str:
    return f"draft-{seed_word(slot.surroundings.seed)}-{slot.variant}" + (f"-{slot.index}" if slot.index else "")


def _wants_path(slot: Slot) -> bool:
    if slot.name_has("json|url|api|key|field|property") and slot.is_named("path") and not slot.says("file"):
        return False
    if slot.is_named(_MAYBE_PATH):
        moves_files = slot.tool_has("copy|cp|move|mv|rename") and slot.concerns("files?|director(?:y|ies)|folders?")
        return moves_files or slot.says("paths?|file|directory|folder")
    return slot.is_named(f"{_PROJECT}|{_FOLDER}|{_FILE}|{_PATH}")


def _wants_folder(slot: Slot) -> bool:
    if slot.is_named(_FILE):
        return False
    if slot.is_named(f"{_PROJECT}|{_FOLDER}|repo|project") or slot.tool_has(_BROWSES):
        return True
    return slot.says("directory|folder|repository|project") and not slot.says("files?") and not slot.tool_has("files?")
