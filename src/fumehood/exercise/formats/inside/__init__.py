"""The converter. It is copied into a chamber of its own, so it imports nothing else of Fumehood's."""
