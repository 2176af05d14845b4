"""A chamber that the supervisor makes for itself, out of namespaces, an overlay and bubblewrap."""
