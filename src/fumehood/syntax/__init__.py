"""The one reader of each language. It imports nothing else of Fumehood's."""
