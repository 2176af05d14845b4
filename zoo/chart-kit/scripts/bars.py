"""Prints a bar."""

print("#" * 12)
