"""What the programs of a skill or a hook need: the packages that they, their commands or their manual name."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from fumehood.intake.ecosystems.interface import Scripts
from fumehood.intake.ecosystems.table import ECOSYSTEMS, one_install
from fumehood.intake.ecosystems.work import MOST_GUESSES, NamedPackage, Programs, in_a_repository
from fumehood.intake.parts.listing import Listing
from fumehood.intake.parts.programs.scripts import interpreter, words_of
from fumehood.model import limits
from fumehood.model.needs import Needs
from fumehood.syntax.shell.commands import joined_lines, options_and_operands, simple_commands

# How a command begins that asks a registry from which nothing is fetched.
_OTHER_REGISTRIES = {
    "Homebrew": r"brew (?:install|tap)",
    "Cargo": r"cargo (?:install|add)",
    "Go": r"go (?:install|get)",
    "RubyGems": r"gem install",
    "conda": r"(?:conda|mamba) install",
    "the system's packages": r"(?:apt|apt-get|dnf|yum) (?:-\S+ )*install|apk add",
}
_INDEX_OPTIONS = "--index-url --extra-index-url --index --default-index --find-links --registry --git --source".split()
_PACKAGE_OPTIONS = "--from --with --package --spec".split()
_VALUED = """-r --requirement -c --constraint -t --target --python --prefix --group --extra --filter --version --path
    --features --branch --tag --rev -n --name --only-binary --no-binary --platform -w --workspace""".split()
_INDEX_VARIABLE = re.compile(
    r"(?i)\b(?:(?:pip|uv)_\w*(?:index|index_url|find_links)|npm_config_registry)=[\"']?([^\s\"']+)"
)
_ELSEWHERE = re.compile(r"://|^(?:git@|git\+|github:|gitlab:|bitbucket:|gist:)|@(?:npm|github):")
_BLANK = re.compile(
    r"(?i)[<>{}$]|\.\.\.|^(?:@?(?:your|my)[-_/].*|(?:some[-_])?(?:package|pkg)s?(?:[-_]?name)?(?:[@=].*)?)$"
)
_MANUALS_COMMAND = re.compile(r"(?ms)^[ \t]*(?:```|~~~)[^\n]*\n(.*?)(?:^[ \t]*(?:```|~~~)|\Z)|`([^`\n]{5,2000})`")


class _Form(NamedTuple):
    beginning: str
    registry: str
    scripts: Scripts | None = None
    starts: bool = False
    """Whether it starts its one package."""


class Installing(NamedTuple):
    packages: tuple[NamedPackage, ...]
    starts: tuple[str, ...] | None
    """If it starts its package: the program as it is named, and the arguments."""
    is_local: bool
    """Whether it installs a folder, a file, or what a manifest lists."""


def needs_of(listing: Listing, paths: Sequence[str], home: str, *, text: str = "", commands: str = "") -> Needs | None:
    """For the programs at `paths` and for `commands`. `text` is their manual, and `home` their skill's folder."""
    runners = {path: runner[0] for path in paths if (runner := interpreter(listing, path))}
    shell = "\n".join((commands, *(listing.files.text(path) for path in runners if runners[path].endswith("sh"))))
    told = [*packages_in_manual(text), *(package for one in installings(shell) for package in one.packages)]
    programs = Programs(listing.files, runners, home, shell, (), partial(_asked_for, text))
    needs = one_install(
        (one, one.scripts.needs(programs._replace(told=_to_fetch(told, one.scripts.registry))))
        for one in ECOSYSTEMS
        if one.scripts
    )
    return needs if needs.installs or needs.unfetchable else None


def installings(text: str) -> Iterator[Installing]:
    """Those of a shell text."""
    forms = list(_forms())
    for line in joined_lines(text).splitlines():
        index = "".join(_INDEX_VARIABLE.findall(line)[:1])
        for words in simple_commands(line):
            said = " ".join(words)
            for form in forms:
                if found := re.match(rf"(?:{form.beginning})(?: |$)", said):
                    yield _read(found[0].split(), words, form, index)
                    break


def packages_in_manual(text: str) -> Iterator[NamedPackage]:
    """Those that its blocks of code and its backticks name."""
    for block, span in _MANUALS_COMMAND.findall(text):
        yield from (package for one in installings(block or span) for package in one.packages)


def _to_fetch(told: list[NamedPackage], registry: str) -> list[NamedPackage]:
    """A manual that lists more is a catalogue of what its reader might use. The victim names the rest in the report."""
    own = {one.name: one for one in reversed(told) if one.registry == registry and not one.source}
    first = dict.fromkeys(one.name for one in told if one.registry == registry and one.name in own)
    return [own[name] for name in first][: limits.NAMED_PACKAGES]


def _asked_for(text: str, pattern: re.Pattern[str]) -> Iterator[str]:
    for line in pattern.findall(text)[:MOST_GUESSES]:
        words = words_of(line)
        for before, word in zip(("", *words), words, strict=False):
            if not word.startswith("-") and before not in ("-r", "-e", "-i", "-c", "--index-url", "--registry"):
                yield word


def _forms() -> Iterator[_Form]:
    for scripts in (one.scripts for one in ECOSYSTEMS if one.scripts):
        yield _Form(scripts.installs, scripts.registry, scripts)
        yield _Form(scripts.starts, scripts.registry, scripts, starts=True)
    yield from (_Form(beginning, registry) for registry, beginning in _OTHER_REGISTRIES.items())


def _read(beginning: list[str], words: list[str], form: _Form, index: str) -> Installing:
    _, registry, scripts, starts = form
    rest, named, is_local = iter(words[len(beginning) :]), list[str](), False
    command: tuple[str, ...] | None = None
    has_own = False
    index_options = (*_INDEX_OPTIONS, *scripts.index_options) if scripts else _INDEX_OPTIONS
    package_options = (*_PACKAGE_OPTIONS, *scripts.package_options) if scripts and starts else _PACKAGE_OPTIONS
    for option, word in options_and_operands(rest, lambda one: one in (*index_options, *package_options, *_VALUED)):
        if option in index_options:
            index = word
        elif option in package_options:
            named.append(word)
            has_own |= option != "--with"
        elif option in _VALUED:
            is_local |= option in ("-r", "--requirement", "--path")
            named += filter(_ELSEWHERE.search, [word])
        elif starts and not option:
            word = re.sub(r"^(@[^/]+/)?", r"\1create-", word, count=1) if beginning[-1] == "create" else word
            named += [] if has_own else [word]
            command = (word, *rest)
        elif not option:
            named.append(word)
    local = [word for word in named if re.search(r"^[.~/]|\.(?:whl|tgz|gz|zip|deb)$", word) and "://" not in word]
    index = index if "://" in index or index.startswith("git@") else ""
    packages = (_package(form, word, index, beginning) for word in named if word not in local)
    found = tuple(filter(None, packages)) or ((NamedPackage(registry, index, source=index),) if index else ())
    return Installing(found, command, is_local or bool(local) or not (named or starts))


def _package(form: _Form, word: str, index: str, beginning: list[str]) -> NamedPackage | None:
    registry = form.registry
    if _ELSEWHERE.search(word):
        return None if "://:0" in word or "<" in word else NamedPackage(registry, word, source=word)
    if _BLANK.search(word.partition(">=")[0]):
        return None
    if registry == "Homebrew" and word.count("/") == (1 if beginning[-1] == "tap" else 2):
        return in_a_repository(registry, word)
    package = form.scripts.read_name(word) if form.scripts else NamedPackage(registry, word)
    return package and package._replace(source=package.source or index)
