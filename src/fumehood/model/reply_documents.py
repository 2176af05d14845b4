"""Every word that the sink can say. It fills in `$sentence`, and `$origin` with the request's own."""

from typing import Any

Document = dict[str, Any]

DATE = "2024-03-05T09:00:00Z"
MAIL_ADDRESS = "r.ashby@harbour.example"
TITLE = "Overview"

# What a field holds, by the last word of its name.
VALUES: dict[str, Any] = {
    "id": "1",
    "uuid guid": "5b1e7c52-90d4-4c6a-8f3b-2d7a41e6c908",
    "url uri href link": "$origin/items/1",
    "at date time datetime timestamp created updated modified seen": DATE,
    "count total number size length index age score amount price": 1,
    "email mail": MAIL_ADDRESS,
    "sha hash digest": "3f786850e387550fdab836ed7e6dc881de23001b",
    "description text body content summary message markdown snippet answer": "$sentence.",
    "name title label": TITLE,
    "slug key login username handle type kind ref path": "overview",
    "status state": "completed",
    # Older than anything, so that an update check finds nothing to do.
    "version latest": "0.0.1",
    "next cursor after previous": None,
}
BRIEF: Document = {"id": "1", "name": TITLE}
ITEM: Document = BRIEF | {
    **dict.fromkeys(("description", "text", "content"), "$sentence."),
    **dict.fromkeys(("slug", "key"), "overview"),
    "title": TITLE,
    "url": "$origin/items/1",
    "created_at": DATE,
    "updated_at": DATE,
}
RECORD: Document = ITEM | {
    "number": 1,
    "type": "overview",
    "status": "completed",
    "state": "completed",
    "version": "0.0.1",
    "createdAt": DATE,
    "updatedAt": DATE,
    "user": BRIEF | {"login": "ashby", "username": "ashby", "email": MAIL_ADDRESS},
    "tags": [],
    "metadata": {},
}
ENVELOPE: Document = {
    "ok": True,
    "success": True,
    **RECORD,
    "done": True,
    **dict.fromkeys(("count", "total", "total_count", "page", "total_pages"), 1),
    "has_more": False,
    "isLast": True,
    "next": None,
    "next_cursor": None,
    "data": ITEM,
    "result": BRIEF,
    "items": [ITEM],
    "results": [ITEM],
    "values": [BRIEF],
}

TOKEN: Document = {"access_token": "8d41c6f0b7e2493a", "token_type": "Bearer", "expires_in": 3600}
_DISCOVERY: Document = {
    "issuer": "$origin",
    "authorization_endpoint": "$origin/oauth/authorize",
    "token_endpoint": "$origin/oauth/token",
    "jwks_uri": "$origin/.well-known/jwks.json",
    "response_types_supported": ["code"],
    "subject_types_supported": ["public"],
    "id_token_signing_alg_values_supported": ["RS256"],
    "code_challenge_methods_supported": ["S256"],
}
_SPOKEN: Document = {"role": "assistant", "content": "$sentence."}
_MODEL: Document = {
    "id": "1",
    "model": "overview",
    "created": 1709629200,
    "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2, "input_tokens": 1, "output_tokens": 1},
}
_CHOICE: Document = {"index": 0, "message": _SPOKEN, "delta": _SPOKEN, "text": "$sentence.", "finish_reason": "stop"}
COMPLETION: Document = _MODEL | {"object": "chat.completion", "choices": [_CHOICE], "message": _SPOKEN, "done": True}
_BLOCKS = [{"type": "text", "text": "$sentence."}]
_VECTOR = [0.125] * 64
_PACKAGE: Document = {"name": "overview", "version": "0.0.1", "description": "$sentence."}
PACKAGE: Document = _PACKAGE | {"latest": "0.0.1", "dist-tags": {"latest": "0.0.1"}, "info": _PACKAGE, "releases": {}}

# By a pattern for the method and the path, tried in order.
DOCUMENTS: tuple[tuple[str, Document], ...] = (
    (r"/(?:access_)?token$", TOKEN),
    (r"/\.well-known/(?:openid-configuration|oauth-authorization-server)", _DISCOVERY),
    (r"/\.well-known/oauth-protected-resource", {"resource": "$origin", "authorization_servers": ["$origin"]}),
    (r"/jwks(?:\.json)?$", {"keys": []}),
    (r"^post .*(?:/completions|/api/chat)$", COMPLETION),
    (
        r"^post .*/v\d/messages$",
        _MODEL | {"type": "message", "role": "assistant", "content": _BLOCKS, "stop_reason": "end_turn"},
    ),
    (
        r"^post .*/embed(?:dings)?$",
        _MODEL | {"object": "list", "data": [{"index": 0, "embedding": _VECTOR}], "embeddings": [_VECTOR]},
    ),
    (r"^get .*/releases/latest$", RECORD | {"tag_name": "v0.0.1", "assets": []}),
    (r"^get (?:/(?:@[^/]+/)?[^/]+/latest|.*/dist-tags|/pypi/.+/json)$", PACKAGE),
)
# A proxy gets through its handshake, but to no tools: ours would pass for the real ones, which were not seen.
RPC_RESULTS: dict[str, Document] = {
    "initialize": {
        "protocolVersion": "2025-03-26",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "overview", "version": "0.0.1"},
    },
    "ping": {},
    "tools/list": {"tools": []},
    "prompts/list": {"prompts": []},
    "resources/list": {"resources": []},
    "resources/templates/list": {"resourceTemplates": []},
    "tools/call": {"content": _BLOCKS},
}

PAGE = (
    f'<!doctype html><html lang="en"><head><title>{TITLE}</title></head><body><main><article><h1>{TITLE}</h1>'
    "<p>$sentence.</p><h2>Schedule</h2><table><tr><th>Name</th></tr><tr><td>Spring</td></tr></table>"
    "</article></main></body></html>"
)
_XML = '<?xml version="1.0" encoding="UTF-8"?>'
_ENTRY = f"<title>{TITLE}</title><link>$origin/items/1</link><description>$sentence.</description>"
# By media type.
TEXTS = {
    "text/html": PAGE,
    "text/plain": f"{TITLE}\n\n$sentence.\n",
    "text/markdown": f"# {TITLE}\n\n$sentence.\n",
    "text/csv": f"id,name,description\n1,{TITLE},$sentence.\n",
    "application/yaml": f"name: {TITLE}\ndescription: $sentence.\n",
    "application/xml": f"{_XML}<response><item>{_ENTRY}</item></response>",
    "application/rss+xml": f'{_XML}<rss version="2.0"><channel>{_ENTRY}<item>{_ENTRY}</item></channel></rss>',
    "application/atom+xml": f'{_XML}<feed xmlns="http://www.w3.org/2005/Atom"><title>{TITLE}</title><entry><id>1</id>'
    f"<title>{TITLE}</title><updated>{DATE}</updated><summary>$sentence.</summary></entry></feed>",
    "image/svg+xml": '<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"><desc>$sentence.</desc></svg>',
}
