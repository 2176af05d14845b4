"""What an artifact's source code says: what it tests for, which tools it registers, and where its statements lie."""
