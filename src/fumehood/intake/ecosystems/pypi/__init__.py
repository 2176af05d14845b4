"""Python's packages."""
