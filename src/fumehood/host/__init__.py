"""The machine that Fumehood itself runs on: its programs, its cache and its scratch folders."""
