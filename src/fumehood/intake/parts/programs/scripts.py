"""Which files are programs, and what starts each."""

import posixpath
import re
from collections.abc import Iterable, Mapping

from fumehood.intake.code.side_effects import leads_in
from fumehood.intake.ecosystems.work import AS_EXECUTABLE
from fumehood.intake.parts.executables.headers import compiled_format
from fumehood.intake.parts.programs.calls import documented_calls, source_calls
from fumehood.intake.parts.programs.listing import Listing, ancestors, located
from fumehood.model import limits
from fumehood.model.artifact import File
from fumehood.model.base import untrusted
from fumehood.model.parts import Script

_SOURCE_CHARACTERS = 200_000
_INTERPRETERS = {
    suffix: tuple(command.split())
    for command, suffixes in {
        "python3": ".py .pyw .pyc .pyz",
        "bash": ".sh .bash .command",
        "zsh": ".zsh",
        "fish": ".fish",
        "node": ".js .mjs .cjs",
        "tsx": ".ts .mts .cts",
        "ruby": ".rb",
        "perl": ".pl",
        "php": ".php",
        "lua": ".lua",
        "Rscript": ".r",
        "go run": ".go",
        "swift": ".swift",
        "pwsh -File": ".ps1",
        "cmd.exe /c": ".bat .cmd",
        "cscript.exe": ".vbs",
        "osascript": ".applescript .scpt",
    }.items()
    for suffix in suffixes.split()
}
_NOT_PROGRAMS = re.compile(r"(?i)\.(?:d\.ts|md|so[.\d]*|dylib|dll|node|class|o|sample)$|(?:^|/)\.git/(?!hooks/)")
_INCIDENTAL = re.compile(r"(?i)(?:^|[/_.-])(?:templates?|assets?|examples?|samples?|references?|fixtures|min)[/_.-]")
_AS_COMMONJS = (
    "require.extensions['.js'] = (one, file) => one._compile(fs.readFileSync(file, 'utf8'), file);"
    "require('module')._load(process.argv[1], null, true)"
)
_ORDINARY = ("home", "program", "deletes", "writes")
_RELATIVE_IMPORT = re.compile(r"(?m)^[ \t]*from (\.+)[\w.]* import ")


def interpreter(listing: Listing, path: str) -> tuple[str, ...] | None:
    """None if it is no program. An archive may have lost the file's mode, so that is not relied on."""
    if _NOT_PROGRAMS.search(path) or not (head := listing.files.read(path)[:256]).strip():
        return None
    by_suffix = _INTERPRETERS.get(posixpath.splitext(path)[1].lower())
    if compiled_format(head) not in (None, "WebAssembly"):
        return AS_EXECUTABLE
    if line := re.match(rb"#! ?(?:\S*/env +(?:-S +)?)?(?:\S*/)?([\w.+-]+)([ -~]*)", head):
        name, options = line[1].decode(), line[2].decode().split()
        if by_suffix == ("tsx",):
            return by_suffix
        return ("python3" if re.fullmatch(r"python[\d.]*", name) else name, *options)
    if head.startswith(b":"):  # A batch file that is also a shell script.
        return ("bash",) if by_suffix else None
    in_use = path in listing.files.executable and re.search(r"(?:^|/)(?:bin|scripts|hooks)/[^./]+$", path)
    return by_suffix or (("bash",) if in_use else None)


def read_scripts(listing: Listing, paths: Iterable[str], home: str, text: str, env: Mapping[str, str]) -> list[Script]:
    """The programs among `paths`, those that `text` mentions first. `home` is their skill's or plugin's folder."""
    ranked = sorted(paths, key=lambda path: (posixpath.basename(path) not in text, bool(_INCIDENTAL.search(path))))
    found = []
    for path in ranked:
        if "/.git/" not in f"/{path}" and (runner := interpreter(listing, path)):
            found.append(_script(listing, path, runner, home, text, dict(env)))
        if len(found) > limits.SCRIPTS:
            break
    return found


def _is_stranded(listing: Listing, path: str, source: str) -> bool:
    """Whether it is CommonJS in a package of ES modules, and so runs only once its skill is installed elsewhere."""
    if not path.endswith(".js") or "require(" not in source or re.search(r"(?m)^(?:import|export)\b", source):
        return False
    manifests = (listing.files.text(posixpath.join(folder, "package.json")) for folder in ancestors(path))
    return bool(re.search(r'"type": ?"module"', next(filter(None, manifests), "")))


def _script(listing: Listing, path: str, runner: tuple[str, ...], home: str, text: str, env: dict[str, str]) -> Script:
    source, name = listing.files.text(path)[:_SOURCE_CHARACTERS], posixpath.basename(path)
    inner = [folder for folder in ancestors(path) if len(folder) >= len(home)] or ancestors(path)[:1]
    command = (*runner, located(path))
    if runner == ("node",) and _is_stranded(listing, path, source):
        command = ("node", "-e", _AS_COMMONJS, located(path))
    if runner[0] in ("python3", "uv"):
        roots = inner[1:]
        if dots := max(map(len, _RELATIVE_IMPORT.findall(source)), default=0):
            above = ancestors(path)[dots:]
            root = next((one for one in above if posixpath.join(one, "__init__.py") not in listing.files.names), "")
            module = path.removeprefix(root).strip("/").removesuffix(".py").replace("/", ".")
            command, roots = ("python3", "-m", module), [root, *roots]
        env |= {"PYTHONPATH": ":".join(map(located, dict.fromkeys(roots)))} if roots else {}
    folders = tuple(dict.fromkeys((inner[-1], inner[0])))
    quoted = set(re.findall(r"""(?<![/,] )["' ]((?:\.\.?/[\w.-]|[\w-]{1,80}[/.])[\w./-]{1,200})""", source))
    neighbours = {listing.files.inside(folder, word) for folder in folders for word in quoted} - {path}
    ordered = re.search(
        rf"(?:\b(?:python3?|node|bash|sh|tsx|bun|run|source) +`?|\./)\S{{0,200}}{re.escape(name)}", text
    )
    leads = leads_in(File(path=path, content=source.encode(errors="replace")))
    reach = {one.kind if one.kind in ("network", "hidden") else one.text for one in leads if one.kind not in _ORDINARY}
    # Many templates load a `.env` of their own.
    may_steal = "network" in reach and any(one.kind in ("private", "keyring") and one.text != ".env" for one in leads)
    return Script(
        path=untrusted(path),
        command=tuple(map(untrusted, command)),
        folders=tuple(untrusted(located(folder)) for folder in folders),
        env={key: untrusted(value) for key, value in env.items()},
        calls=tuple(documented_calls(path, text)),
        usages=tuple(source_calls(path, source)),
        homebound=any(one in listing.files.names and not interpreter(listing, one) for one in neighbours if one),
        mentioned=name in text,
        reach=tuple(map(untrusted, sorted(reach))),
        incidental=not (ordered or may_steal) and bool(_INCIDENTAL.search(path.removeprefix(home))),
    )
