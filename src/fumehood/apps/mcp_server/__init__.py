"""Fumehood as an MCP server. The caller is a model, so nothing that it is sent holds a word of an artifact's."""
