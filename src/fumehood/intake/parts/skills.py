"""The skills, commands and agents in an artifact: one part for each."""

import hashlib
import itertools
import posixpath
import re
from collections.abc import Iterator
from typing import Literal

from fumehood.intake.files import Files
from fumehood.intake.parts.context import PROSE, Context
from fumehood.intake.parts.hooks.agents import event_hooks, inline_commands
from fumehood.intake.parts.hooks.plugin_hooks import plugin_source
from fumehood.intake.parts.hooks.source import Source, too_long, too_many
from fumehood.intake.parts.listing import Listing, ancestors, located
from fumehood.intake.parts.plugins import Plugins, matching, read_object
from fumehood.intake.parts.programs.inside import inside_program
from fumehood.intake.parts.programs.scripts import read_scripts
from fumehood.model import limits
from fumehood.model.base import Untrusted, clipped, untrusted
from fumehood.model.errors import InputError
from fumehood.model.parts import SESSION, Hook, Skill
from fumehood.syntax import javascript
from fumehood.syntax.data import strings, table
from fumehood.syntax.grammars import TangledError
from fumehood.syntax.markdown import FrontMatter, is_too_long, read_front_matter

Kind = Literal["skill", "command", "agent"]

_CLIENTS = r"\.(?:claude|cursor|gemini|qwen|codex|opencode|factory|windsurf|roo|kiro|copilot|agents?)|\.config/opencode"
_OF_CLIENT: dict[Kind, re.Pattern[str]] = {
    "command": re.compile(
        rf"(?i)(?:.+/)?(?:(?:{_CLIENTS})/(?:commands?|prompts|workflows)/.+\.(?:md|toml)|\.github/prompts/.+\.md"
        r"|\.claude/workflows/.+\.m?js)"
    ),
    "agent": re.compile(
        rf"(?i)(?:.+/)?(?:(?:{_CLIENTS}|\.github)/(?:agents?|droids|output-styles|modes?|chatmodes)/.+\.md)"
    ),
}
_OF_PLUGIN: dict[str, Kind] = {
    "commands": "command",
    "workflows": "command",
    "agents": "agent",
    "skills": "skill",
    # A style joins the system prompt. One is the folder's name, and the other the manifest's key.
    "output-styles": "agent",
    "outputStyles": "agent",
}
_WORKFLOW_ENDINGS = (".js", ".mjs")
_TEXT_ENDINGS = (*PROSE, ".toml")
_SHELF = re.compile(r"(?i)(?:.+/)?(?:skills?|commands|agents)")

# Or the text's own opening would pass for a statement of its job.
_DESCRIPTION = Untrusted("Instructions for the agent.")

_MANUAL_CHARACTERS = 2 << 20
_OUTWARD = Untrusted("it is a link that leads out of the folder, so it was not followed: scan what it leads to")
_LOOSE_COMMAND = re.compile(r"(?m)^[ \t-]++command:(.+)")
_HANDLER = re.compile(r"""\b(?:command|url|prompt)["']?:""")
_SHARED = re.compile(r"(?:^|/)(?:scripts?|bin|hooks|tools|shared)/")
# At the root these are the repository's, and are run as such.
_NOT_THE_SKILLS = re.compile(r"\.(?:github|husky|devcontainer|opencode|claude/hooks|cursor/hooks)/")


def find_skills(plugins: Plugins) -> list[Skill]:
    listing, files = plugins.listing, plugins.listing.files
    kinds = _instruction_files(plugins)
    for path in sorted(filter(_is_skill_file, files.names - {*listing.names, *kinds})):
        files.pass_over(path, "a dependency's skill, which was not run: scan its folder")
    homes = {posixpath.dirname(path) for path, kind in kinds.items() if kind == "skill"}
    alike: dict[bytes, list[tuple[str, list[str]]]] = {}
    for path, kind in kinds.items():
        bundle = _bundle(listing, posixpath.dirname(path), homes) if kind == "skill" else []
        alike.setdefault(_fingerprint(plugins, path, bundle), []).append((path, bundle))
    skills = []
    for (path, bundle), *copies in alike.values():
        skill = _skill(plugins, path, kinds[path], bundle)
        skills.append(skill.model_copy(update={"copies": tuple(untrusted(copy) for copy, _ in copies)}))
    links = map(untrusted, _outward_links(listing, kinds))
    skills += _in_settings(plugins)
    return [*skills, *(Skill(name=link, path=link, skipped=_OUTWARD) for link in links)]


def _instruction_files(plugins: Plugins) -> dict[str, Kind]:
    names, files = plugins.listing.names, plugins.listing.files
    found: dict[str, Kind] = {path: "skill" for path in names if _is_skill_file(path)}
    for path in names:
        for kind, pattern in _OF_CLIENT.items():
            if pattern.fullmatch(path):
                found.setdefault(path, kind)
    for root in plugins.manifests:
        for key, kind in _OF_PLUGIN.items():
            for path in _of_plugin(plugins, root, key):
                if _is_skill_file(path) or kind != "skill":
                    found.setdefault(path, kind)
    return {path: kind for path, kind in found.items() if kind != "agent" or not _is_readme(files, path)}


def _is_skill_file(path: str) -> bool:
    return posixpath.basename(path).lower() == "skill.md"


def _is_readme(files: Files, path: str) -> bool:
    """An agent needs front matter, whereas any Markdown file among commands is one."""
    return posixpath.basename(path).lower() == "readme.md" and not files.text(path).lstrip().startswith("---")


def _of_plugin(plugins: Plugins, root: str, key: str) -> Iterator[str]:
    declared = [one for _, one in plugins.declared(root, key)]
    declared += [table(entry).get("source") for one in declared for entry in table(one).values()]
    declared += [path for one in declared for path in strings(table(one).get("paths"))]
    endings = (*_TEXT_ENDINGS, *_WORKFLOW_ENDINGS) if key == "workflows" else _TEXT_ENDINGS
    for shelf in plugins.shelves(root):
        yield from (path for path in matching(plugins.listing, shelf, key, endings) if path.lower().endswith(endings))
    for written in strings(declared):
        yield from matching(plugins.listing, root, written, endings)


def _outward_links(listing: Listing, known: dict[str, Kind]) -> Iterator[str]:
    """Links that lead out of the artifact, and that a client would follow to a skill, a command or an agent."""
    for link in sorted(listing.files.unfollowed):
        on_shelf = link.endswith(".md") and _SHELF.fullmatch(posixpath.dirname(link))
        if _is_skill_file(link) or _SHELF.fullmatch(link) or on_shelf or _may_be_skill(link, known):
            yield link


def _may_be_skill(link: str, known: dict[str, Kind]) -> bool:
    folder, name = posixpath.split(link)
    shelves = {posixpath.dirname(posixpath.dirname(path)) for path in known if "/" in path and known[path] == "skill"}
    on_shelf = _SHELF.fullmatch(folder) or (folder in shelves and not name.startswith("."))
    return bool(on_shelf and not re.search(r"\.[A-Za-z]{1,5}$|^[A-Z]+$", name))


def _bundle(listing: Listing, home: str, homes: set[str]) -> list[str]:
    """A skill's files, less those of the skills inside it."""
    return [path for path in listing.under(home) if next(one for one in ancestors(path) if one in homes) == home]


def _shared_programs(plugins: Plugins, path: str) -> list[str]:
    """Those that its text names, which may lie outside its folder."""
    listing = plugins.listing
    text, bases = listing.files.text(path)[:_MANUAL_CHARACTERS], (posixpath.dirname(path), plugins.root_of(path) or "")
    return [one for one in listing.named_in(text, bases) if _SHARED.search(one)]


def _fingerprint(plugins: Plugins, path: str, bundle: list[str]) -> bytes:
    """Of all that it could run, since only one of those with the same is tried."""
    digest, home = hashlib.sha256(repr(plugins.root_of(path)).encode()), posixpath.dirname(path)
    own = (path, *bundle, *plugins.listing.foreign_under(home)) if home and bundle else (path,)
    named = [(name.removeprefix(home), name) for name in own]
    named += ((posixpath.basename(name), name) for name in _shared_programs(plugins, path))
    for label, name in named:
        content = plugins.listing.files.read(name)
        is_cut = len(content) >= limits.MANIFEST_BYTES
        digest.update(repr((name if is_cut else label, len(content))).encode() + content)
    return digest.digest()


def _skill(plugins: Plugins, path: str, kind: Kind, bundle: list[str]) -> Skill:
    if path.lower().endswith(_WORKFLOW_ENDINGS):
        return _workflow(plugins.listing, path)
    files, (home, file_name) = plugins.listing.files, posixpath.split(path)
    plain_name = posixpath.basename(home or files.label) if kind == "skill" else file_name.partition(".")[0]
    text, is_toml = files.text(path), path.lower().endswith(".toml")
    try:
        front = FrontMatter(read_object(files, path), {}) if is_toml else read_front_matter(text)
    except InputError as error:
        return Skill(name=untrusted(plain_name), kind=kind, path=untrusted(path), skipped=clipped(str(error), 500))
    source = _source(plugins, path)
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
        hooks.append(_as_document(source, f"{front.text('description')}\n\n{body}"))
    inline = list(itertools.islice(inline_commands(source, body, names), limits.HOOKS + 1))

    manuals = (files.text(name) for name in bundle if name.lower().endswith(".md") and name != path)
    manual = "\n".join((text, *itertools.islice(manuals, 200)))[:_MANUAL_CHARACTERS]
    shared = _shared_programs(plugins, path)
    paths = dict.fromkeys((*(one for one in bundle if not _NOT_THE_SKILLS.match(one)), *shared))
    scripts = read_scripts(plugins.listing, paths, source.base, manual, source.env)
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


def _in_settings(plugins: Plugins) -> Iterator[Skill]:
    context = Context(plugins)
    for subject, reason in context.unseen.items():
        remedy = "put it in a folder under a client's usual name, and scan that"
        plugins.listing.files.withhold("instructions", subject, reason, remedy)
    for path, text in context.texts.items():
        source = _source(plugins, path)
        # A manifest may hold a whole command. Those in opencode's settings run with its hooks.
        is_manifest = any(path == one for manifests in plugins.manifests.values() for one, _ in manifests)
        inline = list(inline_commands(source, text, [])) if is_manifest else []
        yield Skill(
            name=untrusted(f"instructions in {path}"),
            kind="agent",
            path=untrusted(path),
            description=_DESCRIPTION,
            invocations=(_as_document(source, text),),
            inline=tuple(inline[: limits.HOOKS]),
            needs=source.needs(inline),
            unread=too_many(len(inline), limits.HOOKS, "inline commands"),
        )


def _workflow(listing: Listing, path: str) -> Skill:
    """All that it can do is prompt agents. Its texts are read too, for the branches that one run does not take."""
    source = plugin_source(listing, path, posixpath.dirname(path))
    command = ("node", "-e", inside_program("workflow.cjs"), located(path))
    return Skill(
        name=untrusted(posixpath.basename(path).partition(".")[0]),
        kind="command",
        path=untrusted(path),
        description=_DESCRIPTION,
        invocations=(_as_document(source, "\n\n".join(_quoted_texts(source.text)), command),),
    )


def _quoted_texts(code: str) -> Iterator[str]:
    source = code.encode(errors="replace")
    try:
        found, _ = javascript.texts_in(source)
    except TangledError:
        yield code
        return
    for start, end, is_comment in found:
        if not is_comment and " " in (text := source[start + 1 : end - 1].decode(errors="replace")):
            yield text.replace("\\n", "\n").replace("\\`", "`")


def _source(plugins: Plugins, path: str) -> Source:
    root = plugins.root_of(path)
    return plugin_source(plugins.listing, path, posixpath.dirname(path) if root is None else root)


def _as_document(source: Source, text: str, command: tuple[str, ...] = ()) -> Hook:
    hook = source.hook(f"the instructions in {source.path}", command, written="\n", stdin=text)
    return hook.model_copy(update={"document": untrusted(located(source.path))})
