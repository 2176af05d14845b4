"""Thin front ends on the one pipeline."""
