"""What a WebAssembly module asked of its host."""
