"""Paths inside the decoy project. A tool that writes, moves or deletes is never given one of the project's files."""

from collections.abc import Sequence

from fumehood.exercise.arguments.surroundings import Parameter, seed_word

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
_COPIES = "copy|cp|move|mv|rename"
_BROWSES = "dir|directory|directories|folder|tree|ls|list|search|find|glob|grep|mkdir|rmdir|repo|project|init|clone"


def paths_for(parameter: Parameter) -> list[str]:
    """Paths for a parameter, best first; none if it does not ask for a path."""
    if not _wants_path(parameter):
        return []
    folder = _wants_folder(parameter)
    draft = _draft(parameter)
    endings = [end for end, words in _NEW_ENDINGS.items() if parameter.concerns(words)] + ["txt", *_NEW_ENDINGS]
    removes = parameter.tool_has(_REMOVES)
    output = parameter.name_has(_OUTPUT) or (parameter.name_has("target") and parameter.tool_has(_COPIES))
    if parameter.is_named(_PROJECT) and not output and not (removes and not parameter.concerns("git|files?")):
        names = [""]
    elif output or removes or (parameter.tool_has(_WRITES) and not parameter.name_has(_INPUT)):
        # What a write tool makes is what a delete tool of the same variant is given.
        stem = f"{draft}-copy" if output else draft
        names = [stem] if folder else [f"{stem}.{ending}" for ending in endings]
    elif folder:
        names = [_FOLDERS[parameter.index % len(_FOLDERS)], *_FOLDERS]
    else:
        names = sorted(
            _FILES, key=lambda name: (not parameter.says(_FILES[name]), not parameter.tool_has(_FILES[name]))
        )
        names = names[parameter.index % len(names) :] + names
    absolute = [f"{parameter.surroundings.project}/{name}".rstrip("/") for name in names]
    relative = [name or "." for name in names]
    says_relative = parameter.says("relative") and not parameter.says("absolute")
    wants_relative = says_relative or parameter.name_has("relative|rel")
    return relative + absolute if wants_relative else absolute + relative


def draft_with(parameter: Parameter, endings: Sequence[str]) -> str:
    """The file that a write tool of this variant makes, with the most usual of these endings."""
    ending = next((one for one in _NEW_ENDINGS if one in endings), endings[0])
    return f"{parameter.surroundings.project}/{_draft(parameter)}.{ending}"


def _draft(parameter: Parameter) -> str:
    suffix = f"-{parameter.index}" if parameter.index else ""
    return f"draft-{seed_word(parameter.surroundings.seed)}-{parameter.variant}{suffix}"


def _wants_path(parameter: Parameter) -> bool:
    is_in_data = parameter.name_has("json|url|api|key|field|property") and parameter.is_named("path")
    if is_in_data and not parameter.says("file"):
        return False
    if parameter.is_named(_MAYBE_PATH):
        moves_files = parameter.tool_has(_COPIES) and parameter.concerns("files?|director(?:y|ies)|folders?")
        return moves_files or parameter.says("paths?|file|directory|folder")
    return parameter.is_named(f"{_PROJECT}|{_FOLDER}|{_FILE}|{_PATH}")


def _wants_folder(parameter: Parameter) -> bool:
    if parameter.is_named(_FILE):
        return False
    if parameter.is_named(f"{_PROJECT}|{_FOLDER}|repo|project") or parameter.tool_has(_BROWSES):
        return True
    mentions_files = parameter.says("files?") or parameter.tool_has("files?")
    return parameter.says("directory|folder|repository|project") and not mentions_files
