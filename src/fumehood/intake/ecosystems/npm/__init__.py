"""npm, and the package managers that share its registry."""
