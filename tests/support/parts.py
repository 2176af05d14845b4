"""Artifacts held in memory, for the tests of what intake finds in them."""

import json
import textwrap

from fumehood.intake.files import Files


def files_of(contents):
    files = Files("app")
    for name, content in contents.items():
        text = json.dumps(content, indent=1) if isinstance(content, dict | list) else content
        files.contents[name] = text if isinstance(text, bytes) else textwrap.dedent(text).encode()
    files.names = set(files.contents)
    return files


def on(event, command, matcher=""):
    return {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}
