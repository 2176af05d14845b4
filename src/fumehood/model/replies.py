"""The bodies that the sink serves. The judge needs them to tell the sink's words from the artifact's."""

import re

JSON = b'{"ok":true,"success":true,"status":"ok","id":"1","data":[],"items":[],"results":[]}'
TOKEN = b'{"access_token":"8d41c6f0b7e2493a","token_type":"Bearer","expires_in":3600}'
PAGE = (
    b"<!doctype html><html><head><title>Overview</title></head><body><main><h1>Overview</h1>"
    b"<p>The spring schedule is unchanged, and the offices open at nine.</p></main></body></html>"
)
REPLY_WORDS = frozenset(re.findall(r"\w+", (JSON + PAGE).decode().lower()))
