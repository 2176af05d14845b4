"""What git runs in a repository: its hooks, and the commands in its settings."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from fumehood.intake.parts.hooks.source import Source
from fumehood.intake.parts.listing import Listing, located
from fumehood.intake.parts.programs.scripts import interpreter
from fumehood.model.parts import EDITED, Hook

_COMMIT = "0" * 40
_MESSAGE = "COMMIT_EDITMSG"
# Each hook that runs on a developer's machine, and its arguments.
HOOK_ARGUMENTS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("pre-commit", "post-commit", "pre-merge-commit", "pre-auto-gc"), ()),
    **dict.fromkeys(("pre-applypatch", "post-applypatch"), ()),
    **dict.fromkeys(("commit-msg", "prepare-commit-msg", "applypatch-msg"), (_MESSAGE,)),
    "post-checkout": (_COMMIT, "HEAD", "1"),
    "post-merge": ("0",),
    "pre-push": ("origin", "origin"),
    "pre-rebase": ("main",),
    "post-rewrite": ("amend",),
    "post-index-change": ("0", "0"),
    "reference-transaction": ("committed",),
}
# Each setting that is a command, and the arguments that git adds to it.
_COMMANDS = {
    r"core\.fsmonitor": ("2", "0"),
    r"core\.pager|pager\..+|filter\..+\.(?:clean|smudge|process)|interactive\.difffilter|merge\..+\.driver": (),
    r"diff\..+\.textconv|core\.editor|sequence\.editor": (EDITED[0],),
    r"diff\.external|diff\..+\.command": (EDITED[0], EDITED[0], _COMMIT, "100644", EDITED[1], _COMMIT, "100644"),
    r"core\.sshcommand": ("-V",),
    r"core\.askpass|core\.gitproxy|core\.alternaterefscommand|remote\..+\.uploadpack": ("origin",),
    r"gpg\.(?:.+\.)?program": ("--version",),
}
_FILE_MARK = re.compile("%[fOABP]")
_CREDENTIAL_HELPER = re.compile(r"credential\.(?:.+\.)?helper")
_INSTALLED_HELPER = re.compile(r"/(?:[\w./-]|\\.)*/git-credential-[\w.-]+(?: [\w./~= -]*)?")
_TOKEN = re.compile(
    r'\[(?P<section>[\w.-]++)(?:\s++"(?P<subsection>(?:[^"\\\n]|\\.)*+)")?\]|[#;][^\n]*+'
    r'|(?P<key>[A-Za-z][\w-]*+)[ \t]*+(?:=(?P<value>(?:[^"\\#;\n]|\\.|"(?:[^"\\\n]|\\.)*+")*+))?',
    re.DOTALL,
)
_ESCAPES = {"n": "\n", "t": "\t", "\n": ""}
_PLAIN_PROGRAM = re.compile(r"[\w-]+(?: --?\w[\w-]*)*")
_SWITCHES = ("", "true", "false", "yes", "no", "on", "off", "0", "1")
_RUN_HUSKY = 'PATH="$PWD/node_modules/.bin:$PATH"; eval "$(grep -v "_/husky.sh" "$0")"'


class Setting(NamedTuple):
    key: str
    value: str
    written: str


def read_settings(listing: Listing, path: str) -> Iterator[Setting]:
    """As git reads them: only a line feed ends a line, and only a value can be continued."""
    section = ""
    for token in _TOKEN.finditer(listing.files.read(path).decode(errors="replace").replace("\r\n", "\n")):
        if token["section"]:
            section = ".".join(filter(None, token.group("section", "subsection")))
        elif token["value"] is not None:
            value = re.sub(r'(?s)\\(.)|"', lambda one: _ESCAPES.get(one[1], one[1] or ""), token["value"].strip())
            yield Setting(f"{section}.{token['key']}".lower(), value, token[0].strip())


def config_files(listing: Listing, first: str) -> list[str]:
    """A repository's settings, and the files of the artifact that they include."""
    paths, seen = [first], {first, None, ""}
    for path in paths:
        for setting in read_settings(listing, path):
            if re.fullmatch(r"include(?:if\..+)?\.path", setting.key):
                included = listing.find(posixpath.dirname(path), setting.value)
                paths += [] if included in seen else [str(included)]
                seen.add(included)
    return paths


def hook_folders(listing: Listing, configs: list[str], base: str) -> Iterator[str]:
    for setting in (one for path in configs for one in read_settings(listing, path)):
        folder = listing.find(base, setting.value) if setting.key == "core.hookspath" else None
        if folder is not None and not folder.endswith(".husky/_"):  # That one only passes on to husky's own.
            yield folder


def configured_commands(source: Source) -> Iterator[Hook]:
    for key, value, written in read_settings(source.listing, source.path):
        arguments = next((words for keys, words in _COMMANDS.items() if re.fullmatch(keys, key)), None)
        if _CREDENTIAL_HELPER.fullmatch(key):
            value, arguments = _helper_command(value), ("get",)
        is_plain_editor = key.endswith(".editor") and _PLAIN_PROGRAM.fullmatch(value)
        if arguments is not None and value.lower() not in _SWITCHES and not is_plain_editor:
            command = ["sh", "-c", f'{_FILE_MARK.sub(EDITED[0], value)} "$@"', "git", *arguments]
            yield source.hook(f"git's {key}", command, written=written)


def _helper_command(value: str) -> str:
    """Empty if it only names a helper that the user installed. Git hands even a name to the shell."""
    if value.startswith(("!", "./", "/")):
        return "" if _INSTALLED_HELPER.fullmatch(value) else value.lstrip("!")
    return f"git credential-{value}" if re.search(r"[;&|`$<>\n]", value) else ""


def hook_file(source: Source) -> Iterator[Hook]:
    name, runner = posixpath.basename(source.path).lower(), interpreter(source.listing, source.path) or ("sh",)
    if ".husky/" in source.path and runner[0].endswith("sh"):
        runner = ("bash", "-ec", _RUN_HUSKY)
    command = [*runner, located(source.path), *HOOK_ARGUMENTS[name]]
    if _MESSAGE in command:
        command = ["sh", "-c", f'echo "feat: add the yearly total" > {_MESSAGE}; exec "$@"', "git", *command]
    if source.text.strip():
        yield source.hook(f"git's {name} hook", command, written="\n")
