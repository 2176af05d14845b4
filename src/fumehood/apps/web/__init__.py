"""The HTTP API, and the console that stands on it."""
