"""Frozen types that cross layers."""
