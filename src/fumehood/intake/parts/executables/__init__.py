"""Single executables: what their headers say, and how each kind is started."""
