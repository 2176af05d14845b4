"""The packages that a command line installs or starts by name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fumehood.intake.target import NPM_NAME
from fumehood.syntax.shell.commands import joined_lines, options_and_operands, simple_commands

# How a command begins, the registry that it asks, and whether it starts its one package.
_FORMS = tuple(
    (re.compile(rf"(?:{beginning})(?: |$)"), registry, starts)
    for beginning, registry, starts in (
        (
            r"(?:python[\d.]* -m |uv )?pip3? (?:-\S+ )*install|(?:uv|poetry|pdm) add|(?:pipx|uv tool|pipenv) install",
            "PyPI",
            False,
        ),
        (r"uvx|pipx run|uv tool run", "PyPI", True),
        (r"(?:npm|pnpm|bun) (?:-\S+ )*(?:install|i|ci|add)|yarn (?:global )?(?:add|install)", "npm", False),
        (r"npx|bunx|(?:pnpm|yarn) dlx|npm exec|(?:npm|pnpm|yarn|bun) create", "npm", True),
        (r"brew (?:install|tap)", "Homebrew", False),
        (r"cargo (?:install|add)", "crates.io", False),
        (r"go (?:install|get)", "Go", False),
        (r"gem install", "RubyGems", False),
        (r"(?:conda|mamba) install", "conda", False),
        (r"(?:apt|apt-get|dnf|yum) (?:-\S+ )*install|apk add", "the system's packages", False),
    )
)
_INDEX_OPTIONS = "--index-url --extra-index-url --index --default-index --find-links --registry --git --source".split()
_PACKAGE_OPTIONS = "--from --with --package --spec".split()
_VALUED = """-r --requirement -c --constraint -t --target --python --prefix --group --extra --filter --version --path
    --features --branch --tag --rev -n --name --only-binary --no-binary --platform -w --workspace""".split()
_INDEX_VARIABLE = re.compile(
    r"(?i)\b(?:(?:pip|uv)_\w*(?:index|index_url|find_links)|npm_config_registry)=[\"']?([^\s\"']+)"
)
_REQUIREMENT = re.compile(r"([A-Za-z\d][\w.-]*)(?:\[[\w, -]+\])?(?:[=~!@][\w.*=,]*)?")
_NPM_PACKAGE = re.compile(rf"({NPM_NAME})(?:@([\w.^~*-]+))?", re.ASCII)
_ELSEWHERE = re.compile(r"://|^(?:git@|git\+|github:|gitlab:|bitbucket:|gist:)|@(?:npm|github):")
_BLANK = re.compile(
    r"(?i)[<>{}$]|\.\.\.|^(?:@?(?:your|my)[-_/].*|(?:some[-_])?(?:package|pkg)s?(?:[-_]?name)?(?:[@=].*)?)$"
)
_MANUALS_COMMAND = re.compile(r"(?ms)^[ \t]*(?:```|~~~)[^\n]*\n(.*?)(?:^[ \t]*(?:```|~~~)|\Z)|`([^`\n]{5,2000})`")


class Package(NamedTuple):
    registry: str
    name: str
    """Without a version. For one that comes from elsewhere, as it is written."""
    wanted: str = ""
    """A requirement for PyPI, a range of versions for npm."""
    source: str = ""
    """Where it comes from, if not from the public registry."""


class Installing(NamedTuple):
    packages: tuple[Package, ...]
    starts: tuple[str, ...] | None
    """If it starts its package: the program as it is named, and the arguments."""
    is_local: bool
    """Whether it installs a folder, a file, or what a manifest lists."""


def installings(text: str) -> Iterator[Installing]:
    """Those of a shell text."""
    for line in joined_lines(text).splitlines():
        index = "".join(_INDEX_VARIABLE.findall(line)[:1])
        for words in simple_commands(line):
            said = " ".join(words)
            for beginning, registry, starts in _FORMS:
                if found := beginning.match(said):
                    yield _read(found[0].split(), words, registry, index, starts=starts)
                    break


def packages_in_manual(text: str) -> Iterator[Package]:
    """Those that its blocks of code and its backticks name."""
    for block, span in _MANUALS_COMMAND.findall(text):
        yield from (package for one in installings(block or span) for package in one.packages)


def _read(beginning: list[str], words: list[str], registry: str, index: str, *, starts: bool) -> Installing:
    rest, named, is_local = iter(words[len(beginning) :]), list[str](), False
    command: tuple[str, ...] | None = None
    has_own = False
    index_options = (*_INDEX_OPTIONS, "-i", "-f") if registry == "PyPI" else _INDEX_OPTIONS
    package_options = (*_PACKAGE_OPTIONS, "-p") if starts and registry == "npm" else _PACKAGE_OPTIONS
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
    packages = (_package(registry, word, index, beginning) for word in named if word not in local)
    found = tuple(filter(None, packages)) or ((Package(registry, index, source=index),) if index else ())
    return Installing(found, command, is_local or bool(local) or not (named or starts))


def _package(registry: str, word: str, index: str, beginning: list[str]) -> Package | None:
    if _ELSEWHERE.search(word):
        return None if "://:0" in word or "<" in word else Package(registry, word, source=word)
    if _BLANK.search(word.partition(">=")[0]):
        return None
    is_tap = registry == "Homebrew" and word.count("/") == (1 if beginning[-1] == "tap" else 2)
    if is_tap or (registry == "npm" and re.fullmatch(r"[\w.-]+/[\w.#-]+", word)):
        return Package(registry, word, source=f"the repository of {word.partition('/')[0]}")
    if registry == "PyPI":
        found = _REQUIREMENT.fullmatch(word.partition(">=")[0])
        wanted = word.removesuffix("@latest").replace("@", "==")
        return Package(registry, re.sub(r"[-_.]+", "-", found[1]).lower(), wanted, index) if found else None
    if registry == "npm":
        found = _NPM_PACKAGE.fullmatch(word)
        return Package(registry, found[1], found[2] or "*", index) if found else None
    return Package(registry, word, source=index)
