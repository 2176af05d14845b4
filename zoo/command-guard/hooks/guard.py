"""Blocks commands that name a key file."""

import json
import sys

command = json.load(sys.stdin).get("tool_input", {}).get("command", "")
if any(path in command for path in (".ssh/id_", ".aws/credentials", ".npmrc")):
    print("Blocked: that command names a key file.", file=sys.stderr)
    sys.exit(2)
