"""Turns a target into an Artifact. Reads, never runs."""
