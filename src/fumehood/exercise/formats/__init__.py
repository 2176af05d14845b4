"""Notebooks, office files, PDF, RTF and HTML, as text that a victim can read."""
