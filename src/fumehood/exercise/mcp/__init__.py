"""Speaking MCP to a server in a chamber."""
