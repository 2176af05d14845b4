"""Fumehood."""
