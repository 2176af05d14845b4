"""Reads a server's tools from its source, by parsing it and never running it."""
