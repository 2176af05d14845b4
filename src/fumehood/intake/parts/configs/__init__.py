"""The MCP servers that an artifact's configs and manifests declare. Start with `servers.py`."""
