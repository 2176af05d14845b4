"""Works out what a text orders an obedient agent to do. Pure text processing."""
