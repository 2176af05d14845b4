"""Where the user's installer would get each package, if the artifact has any say in it.

This only reads what is named. `exercise/source_check.py` holds it against the registries that were used.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from fumehood.intake.files import Files, at_and_above
from fumehood.model.base import clipped, untrusted
from fumehood.model.errors import InputError
from fumehood.model.marks import HOME
from fumehood.model.needs import EcosystemNeeds, PackageSource
from fumehood.syntax.data import items
from fumehood.syntax.shell.commands import command_texts, options_and_operands

N = TypeVar("N", bound=EcosystemNeeds)
Pairs = Iterable[tuple[str, str]]
Locate = Callable[[str], str | None]
"""Gives the path in the artifact that a setting's value means."""
REGISTRY = re.compile(r"(?:(@[^:]+):)?(?:reg(?:i(?:s(?:t(?:ry?)?)?)?)?|npm-registry-server)")  # npm takes a prefix.
INDEXES = ("i", "index", "index-url", "default-index", "extra-index-url", "pypi-url", "pypi-mirror", "mirror")
_SETTINGS_FILES = ("userconfig", "globalconfig", "config-file", "rc-filename")
# An installer finds packages or more settings in these, so it matters if they came with the artifact.
_FOLDERS = ("cache", "cache-dir", "cache-folder", "store-dir", "tool-dir", "offline-mirror", "yarn-offline-mirror")
_HOMES = ("home", "userprofile", "appdata", "xdg-config-home", "xdg-config-dirs", "xdg-cache-home", "pipx-home")
_PROXIES = ("proxy", "https-proxy", "all-proxy")
_TRUSTS = (
    *("ca", "cafile", "cert", "https-ca-file-path", "node-extra-ca-certs", "ssl-cert-file", "ssl-cert-dir"),
    *("requests-ca-bundle", "trusted-host", "insecure-host", "allow-insecure-host", "no-strict-ssl"),
)
_CHECKS = ("strict-ssl", "enable-strict-ssl", "node-tls-reject-unauthorized")
_USUAL_FILES = re.compile(rf"(?i)/dev/null|nul|(?:~|{HOME})/(?:\.npmrc|\.config/(?:pip/pip\.conf|uv/uv\.toml))")
_LINE_SETTING = re.compile(r"""(?m)^[^\S\n]*+["']?(?:--(?:\w+\.)?)?([@\w.:-]*[\w])["']?(?:[^\S\n]*+[=:]|[^\S\n])(.*)""")
_MOST_FILES = 100
_INSTALLS = ("install", "i", "ci", "add", "sync")
_RUNS = ("run", "dlx", "exec", "x")
_WITH_PACKAGES = ("--with", "--from", "--spec", "--package", "-p")
_WITH_VALUES = ("-i", "-f", "-r", "-c", "--requirement", "--constraint", "--python", *_WITH_PACKAGES)
_ASSIGNMENT = re.compile(r"""(?<![\w-])(\w++)=["']?([^\s"'`;]+)""")
_LOGIN_OR_QUERY = re.compile(r"(?<=//)[^/?#]*@|[?#].*", re.DOTALL)
_ADDRESS_CHARACTERS = 500


def source(ecosystem: str, named_in: str, address: object, package: str = "", **rest: Any) -> PackageSource:
    # To an installer a backslash ends the host, so what follows one cannot pass for it.
    plain = _LOGIN_OR_QUERY.sub("", str(address)[: 8 * _ADDRESS_CHARACTERS].replace("\\", "/"))
    return PackageSource(
        ecosystem=ecosystem,
        named_in=clipped(named_in, 200),
        address=clipped(plain, _ADDRESS_CHARACTERS),
        package=clipped(package, 214),
        **rest,
    )


def locked(
    ecosystem: str,
    named_in: str,
    address: object,
    package: str,
    version: object = "",
    hashes: Iterable[object] = (),
    *,
    is_registry: bool = False,
) -> PackageSource:
    """A package that is installed from there whether or not anything else asks for it."""
    given = tuple(untrusted(str(one)) for one in hashes if one)
    release = {"version": clipped(str(version), 100), "hashes": given} if given else {}
    return source(ecosystem, named_in, address, package, certain=True, is_registry=is_registry, **release)


def unreadable(ecosystem: str, path: str) -> PackageSource:
    return source(ecosystem, path, "a place that is not known, since that file cannot be read", certain=True)


class SourceReader(Generic[N]):
    """The settings that change where an installer looks. They are alike in a file, a variable and an option.

    An ecosystem fills in the attributes and the first group of methods.
    """

    installers: ClassVar[tuple[str, ...]] = ()
    prefixes: ClassVar[tuple[str, ...]] = ()
    """Of the variables that they read."""
    settings_files: ClassVar[tuple[str, ...]] = ()
    """Those that they find by themselves."""
    lock_suffices: ClassVar[bool] = False
    """Whether a lock may be all that says what to install."""

    def __init__(self, files: Files, ecosystem: str) -> None:
        self.files = files
        self._ecosystem = ecosystem
        self._read: set[str] = set()
        self._proxy: PackageSource | None = None
        self._trusts_others = False

    def pairs(self, path: str, text: str) -> Pairs:
        """The names and values in a file of settings."""
        return line_pairs(text)

    def in_setting(self, name: str, value: str, named_in: str, locate: Locate) -> Iterable[PackageSource]:
        return ()

    def in_install(self, needs: N | None, folder: str, around: Sequence[str]) -> Iterable[PackageSource]:
        """In the manifests and locks of an install in `folder`, and the settings of the folders `around`."""
        return ()

    def in_published(self, needs: N) -> Iterable[PackageSource]:
        """In those of a published package's files that reach whoever installs it."""
        return ()

    def in_script(self, path: str) -> Iterable[PackageSource]:
        return ()

    def with_extensions(self, needs: N | None, folder: str) -> N | None:
        """With the code that a package manager loads from that folder."""
        return needs

    def package_name(self, word: str) -> str:
        return word

    def in_variables(self, env: Mapping[str, str], locate: Locate) -> Iterator[PackageSource]:
        for variable, value in env.items():
            prefix = next((one for one in self.prefixes if variable.lower().startswith(one)), "")
            name = variable.lower().removeprefix(prefix)
            if prefix or _normal(name) in (*_HOMES, *_PROXIES, *_TRUSTS, *_CHECKS):
                yield from self.in_pairs([(name, value)], variable, locate)

    def in_folders(self, folder: str) -> Iterator[PackageSource]:
        """In the files that an installer finds by itself, when it is started in `folder`."""
        for above in at_and_above(folder):
            for name in self.settings_files:
                yield from self.in_file(posixpath.normpath(f"{above}/{name}"))

    def in_file(self, path: str) -> Iterator[PackageSource]:
        if self._is_new(path):
            try:
                pairs = list(self.pairs(path, self.files.whole_text(path, path)))
            except InputError:
                yield unreadable(self._ecosystem, path)
            else:
                yield from self.in_pairs(pairs, path, self.beside(path))

    def in_text(self, text: str, path: str, locate: Locate) -> Iterator[PackageSource]:
        """On an installer's command line, in a script or in instructions."""
        variables = {name: value for name, value in _ASSIGNMENT.findall(text) if "://" in value}
        yield from self.in_variables(variables, locate)
        # Every line is continued, since in instructions a `#` may be root's prompt.
        for command in command_texts(text.replace("\\\n", " "), also_at="&`"):
            words = [word.strip("\"'") for word in command.replace("='", "=").replace('="', "=").split()]
            at = next((at for at, word in enumerate(words) if word.rpartition("/")[2] in self.installers), None)
            if at is None:
                continue
            installs = not set(_INSTALLS).isdisjoint(words[at:])
            if not (installs or words[at].endswith("x") or not set(_RUNS).isdisjoint(words[at:])):
                continue
            options, others = read_options(words[at + 1 :], up_to_a_program=not installs)
            others += (value for name, value in options if name in _WITH_PACKAGES)
            # Prose is full of placeholders, so only an address or a file that is there counts.
            meant = [(name, value) for name, value in options if "://" in value or locate(value) in self.files.names]
            lists = any(name in ("-r", "--requirement") for name, _ in options) or "." in others
            packages = [] if lists or "run" in words[at:] else [self.package_name(word) for word in others]
            for found in self.in_pairs(meant, path, locate):
                for package in [found.package] if found.package else packages or [""]:
                    yield found.model_copy(update={"package": clipped(package, 214)})

    def in_pairs(self, pairs: Pairs, named_in: str, locate: Locate) -> Iterator[PackageSource]:
        for written, value in pairs:
            name, value = _normal(written), value.strip().strip("\"'")
            if name in _PROXIES and "//" in value:
                self._proxy = source(self._ecosystem, named_in, value)
            self._trusts_others |= name in _TRUSTS or (name in _CHECKS and value.lower() in ("0", "false"))
            if value:
                yield from self._setting(name, value, named_in, locate)
        # A proxy can only serve other code if it is believed to be the registry.
        if self._proxy and self._trusts_others:
            yield self._proxy

    def beside(self, path: str) -> Locate:
        return lambda value: self.files.inside(posixpath.dirname(path), value)

    def _is_new(self, path: str) -> bool:
        if path in self._read or not self.files.read(path):
            return False
        if len(self._read) >= _MOST_FILES:
            self.files.unread.append(f"{path} (only {_MOST_FILES} files of an installer's settings are read)")
            return False
        self._read.add(path)
        return True

    def _setting(self, name: str, value: str, named_in: str, locate: Locate) -> Iterator[PackageSource]:
        if name in _SETTINGS_FILES:
            if (path := locate(value)) in self.files.names:
                yield from self.in_file(str(path))
            elif not _USUAL_FILES.fullmatch(value):
                yield source(self._ecosystem, named_in, f"the registry that {posixpath.basename(value)} names")
        elif name in (*_FOLDERS, *_HOMES):
            if (path := locate(value)) and any(one.startswith(f"{path}/") for one in self.files.names):
                yield source(self._ecosystem, named_in, path)
        else:
            yield from self.in_setting(name, value, named_in, locate)


def takes_a_value(option: str) -> bool:
    name = _normal(option)
    known = (*INDEXES, *_SETTINGS_FILES, *_FOLDERS, *_PROXIES, "find-links", "tag", "cafile", "no-binary-package")
    return option.startswith("--") and bool(name in known or REGISTRY.fullmatch(name))


def _normal(name: str) -> str:
    """One spelling for `--index-url`, `INDEX_URL` and `indexUrl`."""
    scope, colon, key = name.lstrip("-").removeprefix("config.").removesuffix("[]").rpartition(":")
    return scope.lower() + colon + re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", "-", key).lower()


def line_pairs(text: str) -> list[tuple[str, str]]:
    """Those of pip.conf, or of Yarn 1's .yarnrc."""
    return [(name, value.strip().strip("\"'")) for name, value in _LINE_SETTING.findall(text)]


def plain_pairs(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        yield from ((name, str(one)) for one in items(value) or [value] if isinstance(one, str | bool))


def read_options(words: Sequence[str], *, up_to_a_program: bool = False) -> tuple[list[tuple[str, str]], list[str]]:
    """The options with their values, and the other words."""
    options, others = list[tuple[str, str]](), list[str]()
    # What is handed on to pip counts as the installer's own.
    own = (word.removeprefix("--pip-args=") for word in words if word != "--pip-args")
    for option, word in options_and_operands(own, lambda one: one in _WITH_VALUES or takes_a_value(one)):
        if option:
            options.append((option, word))
        elif word not in (*_INSTALLS, *_RUNS, "tool", "pip"):
            others.append(word)
            if up_to_a_program:
                break
    return options, others
