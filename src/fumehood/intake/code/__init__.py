"""What an artifact's source code says: what it tests for, could do and registers, and where its statements lie."""
