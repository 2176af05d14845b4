"""Paths in the chamber are fresh for each scan, so intake writes these marks in their place."""

HOME = "@@home@@"
FOLDER = "@@folder@@"
"""The root of the artifact's files."""
PROJECT = "@@project@@"
"""The decoy repository."""
MADE_UP_HOST = "service.internal.test"
"""The answer to a manifest that asks for an address."""
