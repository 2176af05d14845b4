"""Which files are programs, what starts each, and the calls that its manual, usage message or source suggests."""

import itertools
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping

from fumehood.intake.code.side_effects import leads_in
from fumehood.intake.ecosystems.work import AS_EXECUTABLE
from fumehood.intake.parts.executables import compiled_format
from fumehood.intake.parts.listing import Listing, ancestors, located
from fumehood.model import limits
from fumehood.model.artifact import File
from fumehood.model.base import untrusted
from fumehood.model.parts import Call, Script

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

_MOST_CALLS = 12
_LINE_CHARACTERS = 600
_WORD = re.compile(
    r"""(?:\[(?:[^\[\]]|\[[^\[\]]*\])*\]|<[^<>\s][^<>]*>|\([^()]*\|[^()]*\)|"[^"]*"|'[^']*'|[^\s<>|;&"'])+|\S"""
)
_CHOICES = re.compile(r"[<{(]?([\w-]+(?: ?[|,] ?[\w-]+)+)[>})]?")
_FILLER = re.compile(r"(?i)\W*(?:options?|flags|args|\.\.\.)?\W*")
_USAGE = re.compile(r"(?i)\busage:\s{0,200}(.{1,600}(?:\n {6,80}[\[{<A-Za-z-].{0,600}){0,12})")
_NOT_A_CALL = re.compile(r"-h|--help|for|to|and|or|is|in|from|with|which|that|script")
_RUNNER = re.compile(r"[#*/$ ]{0,20}(?:(?:python[\d.]*(?: -m)?|node|bash|sh|uv run|npx tsx|bun) )?\S+")
_LISTED_COMMANDS = re.compile(r"(?im)^(?:available |sub)?commands:\n((?:[ \t]+\S.*\n?){1,40})")
_READS_ARGUMENTS = re.compile(
    r"(?i:argv)|argparse|optparse|import (?:click|typer|fire)|\b(?:docopt|getopts?|commander|yargs|parseArgs)\b"
    r"|\$\{?[1@*#]"
)
_COMPARED = re.compile(
    r"""(?:(?:argv|args)\[\d\]|\b(?:cmd|command|action|mode)|\$\{?1\}?"? )(?:(?<= )=| ?===?) ?["']([\w-]{2,30})["']"""
    r"""|add_parser\(\s{0,40}["']([\w-]{2,30})["']"""
)
_CASE = re.compile(r'case "?\$\{?(?:1|(?i:cmd|command|action))\b.{0,40}? in\b((?s:.{0,4000}))')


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


def start_command(listing: Listing, path: str, otherwise: tuple[str, ...] = ()) -> tuple[str, ...]:
    return (*(interpreter(listing, path) or otherwise), located(path))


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


def _is_stranded(listing: Listing, path: str, source: str) -> bool:
    """Whether it is CommonJS in a package of ES modules, and so runs only once its skill is installed elsewhere."""
    if not path.endswith(".js") or "require(" not in source or re.search(r"(?m)^(?:import|export)\b", source):
        return False
    manifests = (listing.files.text(posixpath.join(folder, "package.json")) for folder in ancestors(path))
    return bool(re.search(r'"type": ?"module"', next(filter(None, manifests), "")))


def words_of(line: str) -> Call:
    """A command line's words, up to where the shell or the sentence takes over."""
    words = _WORD.findall(re.sub(r"\s\d>", " >", line[:_LINE_CHARACTERS]))
    plain = itertools.takewhile(lambda word: not (word in "<>|;&\"'\u2014\u2013-" or word.startswith("#")), words)
    return tuple(word[1:-1] if word[0] == word[-1] and word[0] in "\"'" else word for word in plain)


def documented_calls(path: str, text: str) -> list[Call]:
    """The calls in a text's code spans and fences."""
    name = posixpath.basename(path)
    stem = re.escape(posixpath.splitext(name)[0])
    pattern = re.compile(
        rf"(?:(?<![\w.-]){re.escape(name)}|(?<=scripts/){stem}|-m (?:[\w.]{{0,80}}\.)?{stem})[\"']?[ \t]+([^`\n]+)"
    )
    text = re.sub(r"\\\n\s*", " ", text)
    found: list[Call] = []
    for call in itertools.islice(pattern.finditer(text), 100):
        before = text[max(0, call.start() - _LINE_CHARACTERS) : call.start()].rpartition("\n")[2]
        fenced = text.count("```", 0, call.start()) % 2 and not re.search("[#│├└]", before)
        if fenced or before.count("`") % 2 or re.search(r"(?:\b(?:python3?|node|bash|sh) |\./)\S*$", before):
            found += (one for one in _spell_out(words_of(call[1])) if one and not _NOT_A_CALL.fullmatch(one[0]))
    return list(dict.fromkeys(filter(None, found)))[:_MOST_CALLS]


def usage_calls(text: str) -> list[Call]:
    """The calls that a usage message describes."""
    found: list[Call] = []
    for usage in itertools.islice(_USAGE.finditer(text), 5):
        generated = "[-h]" in usage[1]
        line = " ".join(usage[1].split()) if generated else usage[1].partition("\n")[0].strip()
        program = _RUNNER.match(line)
        words = (
            words_of(line[program.end() :].strip().partition("  ")[0])
            if program and not line.startswith(("from ", "import "))
            else ()
        )
        found += _spell_out(_from_argparse(words) if generated else words)
    if listed := _LISTED_COMMANDS.search(text):
        found = [(name,) for name in re.findall(r"(?m)^[ \t]{1,4}([a-z][\w-]*)", listed[1]) if name != "help"]
    return list(dict.fromkeys(filter(None, found)))[:_MOST_CALLS]


def source_calls(path: str, source: str) -> list[Call]:
    if not _READS_ARGUMENTS.search(source):
        return []
    commands = [compared or added for compared, added in _COMPARED.findall(source)]
    if case := _CASE.search(source):
        commands += re.findall(r"(?:^|;;|\n)[ \t]{0,40}([a-z][\w-]*)[\w|-]{0,80}\)", case[1].partition("esac")[0])
    # A usage message in source ends with its string.
    stated = usage_calls(re.sub(r"""(?m)["'`][,;)} ]{0,4}(?:file=sys.stderr\)|>&2|;.{0,40})?$""", "", source))
    stated = stated or documented_calls(path, source)
    calls = [*stated, *((command, "<file>") for command in commands)] or [("<file>",)]
    return list(dict.fromkeys(calls))[:_MOST_CALLS]


def _spell_out(words: Call) -> Iterator[Call]:
    """One call for each of the first set of alternatives, without the optional flags."""
    choices: list[list[Call]] = []
    for word in words:
        if word.startswith("[") and word.endswith("]"):
            word = word[1:-1].strip()
            if word.startswith("-") or _FILLER.fullmatch(word):
                continue
            word = word if word.startswith(("<", "{")) else f"<{word}>"
        if word.startswith("(-"):
            choices.append([words_of(word[1:-1].partition("|")[0])])
        elif (listed := _CHOICES.fullmatch(word)) and (word[0] == "{" or "|" in word):
            options: list[Call] = [(one,) for one in re.split(" ?[|,] ?", listed[1])]
            choices.append(options[: 1 if any(earlier[1:] for earlier in choices) else _MOST_CALLS])
        elif word != "...":
            choices.append([(word.removesuffix("..."),)])
    return (sum(one, ()) for one in itertools.product(*choices))


def _from_argparse(words: Call) -> Call:
    """It writes a subcommand before `[-h]`, and after that a bare word for a placeholder."""
    start = words.index("[-h]") if "[-h]" in words else 0
    return (*words[:start], *(f"<{word}>" if word[0].isalpha() else word for word in words[start:]))
