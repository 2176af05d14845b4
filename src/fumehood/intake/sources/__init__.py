"""Where an artifact comes from. Each kind of target is a stream of entries: nothing is unpacked on the host's disk."""
