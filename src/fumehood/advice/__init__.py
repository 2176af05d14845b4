"""Shown beside the verdict, and never an input to it: the analyst and web intel."""
