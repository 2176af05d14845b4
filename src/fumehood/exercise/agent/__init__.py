"""The steps that put a victim to work on a part."""
