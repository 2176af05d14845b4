"""The host's side of a chamber: drivers, the containment profile and the relay."""
