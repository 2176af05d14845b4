"""Clients of outside services. They run on the host, and no key of theirs enters a chamber."""
