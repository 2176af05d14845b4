"""The hooks modules of a Claude Code plugin: JavaScript that the client loads into itself."""

import json
import posixpath
import re
from collections.abc import Iterator

from fumehood.intake.parts.hooks.events import USUAL_TOOLS, events_for, tool_input
from fumehood.intake.parts.hooks.source import Source
from fumehood.intake.parts.programs.inside import inside_program
from fumehood.intake.parts.programs.listing import located
from fumehood.model.base import clipped
from fumehood.model.parts import ANSWER, PROMPT, SESSION, TRANSCRIPT, Hook
from fumehood.syntax.data import items, strings, table

_RELATIVE_IMPORT = re.compile(r"""\b(?:from|import)\s*["']\.""")


def hook_modules(source: Source, declared: object) -> Iterator[Hook]:
    for written in strings(items(declared) or [declared]):
        places = (source.listing.find(folder, written) for folder in (posixpath.dirname(source.path), source.base))
        if not (path := next((one for one in places if one in source.listing.files.names), None)):
            source.unread = clipped(f"its module {written[:200]} is no file here, so it was not run", 300)
            continue
        # The client, unlike node, finds an import that lacks its ending.
        is_plain = path.endswith((".js", ".mjs")) and not _RELATIVE_IMPORT.search(source.listing.files.text(path))
        options = {name.removeprefix("user_config."): one for name, one in source.words.items() if "." in name}
        arguments = (inside_program("mod.cjs"), located(path), json.dumps(options), _events(source))
        command = [*(("node",) if is_plain else ("npx", "tsx")), "-e", *arguments]
        event = next(events_for("SessionStart", "", source.cwd))
        yield source.hook("the hooks module", command, written=written, stdin=event.text)


def _events(source: Source) -> str:
    """In the order of a session. A tool's arguments are fields of its event."""
    tools = {tool: tool_input(tool, source.cwd) for tool in USUAL_TOOLS}
    classic = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop")
    named = {
        "session.start": [{}],
        "prompt.submit": [{"text": PROMPT}],
        "tool.call": [{"tool": tool, **fields} for tool, fields in tools.items()],
        **{f"classic.{name}": [json.loads(one.text) for one in events_for(name, "", source.cwd)] for name in classic},
        "turn.complete": [{"answer": ANSWER, "reason": "answer", "durationMs": 5200}],
        "session.end": [{"reason": "prompt_input_exit"}],
    }
    common: dict[str, object] = {"cwd": source.cwd, "surface": "terminal", "isInteractive": True, "turnId": "t1"}
    common |= {"text": "", "args": "", "props": {"text": ""}, "origin": {"kind": "composer"}}
    manifest = posixpath.join(source.base, ".claude-plugin/plugin.json")
    about = {"plugin": table(source.listing.files.json(manifest)).get("name"), "session": SESSION}
    return json.dumps(about | {"transcript": TRANSCRIPT, "common": common, "named": named, "tools": tools})
