"""Each kind of target as a stream of entries. Nothing is unpacked on the host's disk."""
