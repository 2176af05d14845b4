"""What must not go in, or come out: the user's real secrets."""
