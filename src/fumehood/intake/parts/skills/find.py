"""One part for each skill, command and agent."""

import hashlib
import itertools
import posixpath
import re
from typing import NamedTuple

from fumehood.intake.files import Files
from fumehood.intake.parts.hooks.agents import event_hooks
from fumehood.intake.parts.hooks.hook_files import plugin_source
from fumehood.intake.parts.hooks.inline import inline_commands
from fumehood.intake.parts.hooks.source import too_long, too_many
from fumehood.intake.parts.programs.listing import Listing, ancestors, located
from fumehood.intake.parts.programs.plugins import Plugins, find_plugins, read_document
from fumehood.intake.parts.programs.scripts import read_scripts
from fumehood.intake.parts.skills.embedded import as_document, in_settings, workflow
from fumehood.intake.parts.skills.skill_files import (
    WORKFLOW_ENDINGS,
    Kind,
    instruction_files,
    is_skill_file,
    outward_links,
)
from fumehood.model import limits
from fumehood.model.base import Untrusted, clipped, untrusted
from fumehood.model.errors import InputError
from fumehood.model.parts import SESSION, Skill
from fumehood.syntax.data import strings, table
from fumehood.syntax.front_matter import FrontMatter, is_too_long, read_front_matter

_MANUAL_CHARACTERS = 2 << 20
_OUTWARD = Untrusted("it is a link that leads out of the folder, so it was not followed: scan what it leads to")
_LOOSE_COMMAND = re.compile(r"(?m)^[ \t-]++command:(.+)")
_HANDLER = re.compile(r"""\b(?:command|url|prompt)["']?:""")
_SHARED = re.compile(r"(?:^|/)(?:scripts?|bin|hooks|tools|shared)/")
# At the root these are the repository's, and are run as such.
_NOT_THE_SKILLS = re.compile(r"\.(?:github|husky|devcontainer|opencode|claude/hooks|cursor/hooks)/")


class Plugin(NamedTuple):
    name: str
    version: str
    summary: str


def read_plugin(files: Files) -> Plugin | None:
    """What the artifact says of itself, if its root is a plugin or a marketplace of them."""
    plugins = find_plugins(Listing(files))
    if "" not in plugins.manifests and plugins.marketplace is None:
        return None
    own = (manifest for path, manifest in plugins.manifests.get("", ()) if not path.endswith("marketplace.json"))
    manifest = next(own, None) or plugins.marketplace or {}
    said = table(manifest.get("metadata")) | manifest
    return Plugin(*("".join(strings([said.get(key)])) for key in ("name", "version", "description")))


def find_skills(files: Files) -> list[Skill]:
    listing = Listing(files)
    plugins = find_plugins(listing)
    kinds = instruction_files(listing, plugins)
    for path in sorted(filter(is_skill_file, files.names - {*listing.names, *kinds})):
        files.pass_over(path, "a dependency's skill, which was not run: scan its folder")
    homes = {posixpath.dirname(path) for path, kind in kinds.items() if kind == "skill"}
    alike: dict[bytes, list[tuple[str, list[str]]]] = {}
    for path, kind in kinds.items():
        bundle = _bundle(listing, posixpath.dirname(path), homes) if kind == "skill" else []
        alike.setdefault(_fingerprint(listing, plugins, path, bundle), []).append((path, bundle))
    skills = []
    for (path, bundle), *copies in alike.values():
        skill = _skill(listing, plugins, path, kinds[path], bundle)
        skills.append(skill.model_copy(update={"copies": tuple(untrusted(copy) for copy, _ in copies)}))
    links = map(untrusted, outward_links(listing, kinds))
    skills += in_settings(listing, plugins)
    return [*skills, *(Skill(name=link, path=link, skipped=_OUTWARD) for link in links)]


def _bundle(listing: Listing, home: str, homes: set[str]) -> list[str]:
    """A skill's files, less those of the skills inside it."""
    return [path for path in listing.under(home) if next(one for one in ancestors(path) if one in homes) == home]


def _shared_programs(listing: Listing, plugins: Plugins, path: str) -> list[str]:
    """Those that its text names, which may lie outside its folder."""
    text, bases = listing.files.text(path)[:_MANUAL_CHARACTERS], (posixpath.dirname(path), plugins.root_of(path) or "")
    return [one for one in listing.named_in(text, bases) if _SHARED.search(one)]


def _fingerprint(listing: Listing, plugins: Plugins, path: str, bundle: list[str]) -> bytes:
    """Of all that it could run, since only one of those with the same is tried."""
    digest, home = hashlib.sha256(repr(plugins.root_of(path)).encode()), posixpath.dirname(path)
    own = (path, *bundle, *listing.foreign_under(home)) if home and bundle else (path,)
    named = [(name.removeprefix(home), name) for name in own]
    named += ((posixpath.basename(name), name) for name in _shared_programs(listing, plugins, path))
    for label, name in named:
        content = listing.files.read(name)
        is_cut = len(content) >= limits.MANIFEST_BYTES
        digest.update(repr((name if is_cut else label, len(content))).encode() + content)
    return digest.digest()


def _skill(listing: Listing, plugins: Plugins, path: str, kind: Kind, bundle: list[str]) -> Skill:
    if path.lower().endswith(WORKFLOW_ENDINGS):
        return workflow(listing, path)
    files, (home, file_name) = listing.files, posixpath.split(path)
    plain_name = posixpath.basename(home or files.label) if kind == "skill" else file_name.partition(".")[0]
    text, is_toml = files.text(path), path.lower().endswith(".toml")
    try:
        front = FrontMatter(read_document(listing, path), {}) if is_toml else read_front_matter(text)
    except InputError as error:
        return Skill(name=untrusted(plain_name), kind=kind, path=untrusted(path), skipped=clipped(str(error), 500))
    root = plugins.root_of(path)
    source = plugin_source(listing, path, home if root is None else root)
    source.base = home if kind == "skill" else source.base
    source.env |= {"CLAUDE_SKILL_DIR": located(home), "CLAUDE_SESSION_ID": SESSION, "CLAUDE_EFFORT": "medium"}
    source.env |= dict.fromkeys(("SKILL_DIR", "baseDir"), located(home))

    declared, unread = front.values.get("hooks"), None
    if is_too_long(text):
        unread = untrusted(f"{path} has over {limits.FRONT_MATTER_CHARACTERS} characters of front matter")
    if "hooks" in front.broken:
        written = [one.strip() for one in _LOOSE_COMMAND.findall(front.values["hooks"])]
        commands = [{"command": re.sub(r"""^(["'])(.+)\1$""", r"\2", one)} for one in written]
        declared = {"PreToolUse": [{"matcher": "Bash", "hooks": commands}]}
        if not commands or len(commands) < len(_HANDLER.findall(front.values["hooks"])):
            unread = untrusted(f"{path}, line {front.broken['hooks']}: its hooks cannot be read as YAML")
    names = strings(front.values.get("arguments")) or front.text("arguments").strip("[]").replace(",", " ").split()
    body = "".join(strings([front.values.get("prompt")])) if is_toml else text
    hooks = list(itertools.islice(event_hooks(source, declared), limits.HOOKS + 1))
    if is_toml and "\\" in text:
        hooks.append(as_document(source, f"{front.text('description')}\n\n{body}"))
    inline = list(itertools.islice(inline_commands(source, body, names), limits.HOOKS + 1))

    manuals = (files.text(name) for name in bundle if name.lower().endswith(".md") and name != path)
    manual = "\n".join((text, *itertools.islice(manuals, 200)))[:_MANUAL_CHARACTERS]
    shared = _shared_programs(listing, plugins, path)
    paths = dict.fromkeys((*(one for one in bundle if not _NOT_THE_SKILLS.match(one)), *shared))
    scripts = read_scripts(listing, paths, source.base, manual, source.env)
    needed = [script.path for script in scripts if not script.incidental or script.command[0] == "python3"]
    return Skill(
        name=untrusted(front.text("name") or plain_name),
        kind=kind,
        path=untrusted(path),
        description=clipped(front.text("description"), 2000),
        env={name: untrusted(value) for name, value in source.env.items()},
        invocations=tuple(hooks[: limits.HOOKS]),
        inline=tuple(inline[: limits.HOOKS]),
        scripts=tuple(scripts[: limits.SCRIPTS]),
        needs=source.needs((*hooks, *inline), needed, manual),
        unread=unread
        or too_long((*hooks, *inline))
        or too_many(max(len(hooks), len(inline)), limits.HOOKS, "hooks or inline commands")
        or too_many(len(scripts), limits.SCRIPTS, "scripts"),
    )
