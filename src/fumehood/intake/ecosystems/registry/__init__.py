"""The registries that the user configured, read from the host."""
