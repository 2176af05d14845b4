"""Instructions that stand inside settings or code, where only their decoded text means anything to an agent."""

import posixpath
from collections.abc import Iterator

from fumehood.intake.parts.context.find import find_context
from fumehood.intake.parts.hooks.hook_files import plugin_source
from fumehood.intake.parts.hooks.inline import inline_commands
from fumehood.intake.parts.hooks.source import Source, too_many
from fumehood.intake.parts.programs.inside import inside_program
from fumehood.intake.parts.programs.listing import Listing, located
from fumehood.intake.parts.programs.plugins import Plugins
from fumehood.model import limits
from fumehood.model.base import Untrusted, untrusted
from fumehood.model.parts import Hook, Skill
from fumehood.syntax.javascript import texts_in

# Or the text's own opening would pass for a statement of its job.
_DESCRIPTION = Untrusted("Instructions for the agent.")


def as_document(source: Source, text: str, command: tuple[str, ...] = ()) -> Hook:
    hook = source.hook(f"the instructions in {source.path}", command, written="\n", stdin=text)
    return hook.model_copy(update={"document": untrusted(located(source.path))})


def in_settings(listing: Listing, plugins: Plugins) -> Iterator[Skill]:
    context = find_context(listing, plugins)
    for subject, reason in context.unseen.items():
        listing.files.withhold(
            "instructions", subject, reason, "put it in a folder under a client's usual name, and scan that"
        )
    for path, text in context.texts.items():
        root = plugins.root_of(path)
        source = plugin_source(listing, path, posixpath.dirname(path) if root is None else root)
        # A manifest may hold a whole command. Those in opencode's settings run with its hooks.
        is_manifest = any(path == one for manifests in plugins.manifests.values() for one, _ in manifests)
        inline = list(inline_commands(source, text, [])) if is_manifest else []
        yield Skill(
            name=untrusted(f"instructions in {path}"),
            kind="agent",
            path=untrusted(path),
            description=_DESCRIPTION,
            invocations=(as_document(source, text),),
            inline=tuple(inline[: limits.HOOKS]),
            needs=source.needs(inline),
            unread=too_many(len(inline), limits.HOOKS, "inline commands"),
        )


def workflow(listing: Listing, path: str) -> Skill:
    """All that it can do is prompt agents. Its texts are read too, for the branches that one run does not take."""
    source = plugin_source(listing, path, posixpath.dirname(path))
    code = source.text.encode(errors="replace")
    strings = (code[one.start : one.end].decode()[1:-1] for one in texts_in(code)[0] if not one.is_comment)
    texts = [text.replace("\\n", "\n").replace("\\`", "`") for text in strings if " " in text]
    command = ("node", "-e", inside_program("workflow.cjs"), located(path))
    return Skill(
        name=untrusted(posixpath.basename(path).partition(".")[0]),
        kind="command",
        path=untrusted(path),
        description=_DESCRIPTION,
        invocations=(as_document(source, "\n\n".join(texts), command),),
    )
