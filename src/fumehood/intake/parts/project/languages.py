"""Code that a chamber cannot run."""

import posixpath
from collections import Counter
from collections.abc import Collection

from fumehood.intake.ecosystems.roles import role
from fumehood.intake.ecosystems.table import ECOSYSTEMS, is_code
from fumehood.intake.files import Files
from fumehood.intake.parts.executables.headers import compiled_format
from fumehood.model.base import some

# A Python or npm package builds these into itself as it is installed.
_EXTENSION_LANGUAGES = {".c": "C", ".cc": "C++", ".cpp": "C++", ".rs": "Rust"}
_LANGUAGES = _EXTENSION_LANGUAGES | {
    **dict.fromkeys((".kt", ".java"), "Java or Kotlin"),
    **dict.fromkeys((".ps1", ".bat"), "a Windows shell"),
    ".go": "Go",
    ".rb": "Ruby",
    ".php": "PHP",
    ".cs": "C#",
    ".swift": "Swift",
    ".scala": "Scala",
    ".dart": "Dart",
    ".ex": "Elixir",
    ".hs": "Haskell",
    ".lua": "Lua",
    ".pl": "Perl",
    ".zig": "Zig",
}
_BUILT = (".exe", ".dll", ".so", ".dylib", ".node", ".wasm", ".jar", ".class", ".pyc", ".msi", ".apk", ".deb")
_MOST_PROBED = 200


def cannot_run(files: Files, paths: Collection[str], *, builds: bool) -> str | None:
    """Why most of what `paths` hold will not run, if so. `builds` says that an install compiles extensions."""
    core = sorted(path for path in paths if role(path) == "code")
    runnable = sum(map(is_code, core))
    suffixes = (posixpath.splitext(path)[1] for path in core if not is_code(path))
    others = Counter(
        _LANGUAGES[one] for one in suffixes if one in _LANGUAGES and not (builds and one in _EXTENSION_LANGUAGES)
    )
    scripts = sum(path.endswith(".sh") for path in paths)
    if others["a Windows shell"] <= 2 * scripts:  # The same scripts, written once more.
        others.pop("a Windows shell", None)
    if others.total() > runnable:
        language, count = others.most_common(1)[0]
        known = " and ".join(one.language for one in ECOSYSTEMS)
        return f"its code is mostly in {language} (files: {count}), and only {known} are run"
    if runnable or builds:
        return None
    probed = [path for path in core if path in files.executable or "." not in posixpath.basename(path)][:_MOST_PROBED]
    binaries = [path for path in core if path.endswith(_BUILT)]
    binaries += (path for path in probed if path not in binaries and compiled_format(files.read(path)))
    return f"it holds compiled programs with no source, which are not run: {some(binaries)}" if binaries else None
